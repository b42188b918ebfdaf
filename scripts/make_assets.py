#!/usr/bin/env python3
"""Generates the small files in assets/ that the README's examples use."""

from pathlib import Path

import numpy as np
from PIL import Image

ASSETS = Path(__file__).resolve().parents[1] / "assets"


def dusk(width: int, height: int) -> Image.Image:
    """A dim sky, a low sun and two ridges."""
    y, x = np.mgrid[0:height, 0:width] / height
    glow = np.exp(-5 * np.hypot(x - 1.0, y - 0.55))
    pixels = np.dstack(
        [30 + 70 * y + 130 * glow, 30 + 30 * y + 100 * glow, 80 - 20 * y + 20 * glow]
    )
    pixels[y > 0.62 + 0.06 * np.sin(5 * x) + 0.02 * np.sin(17 * x)] = (28, 30, 48)
    pixels[y > 0.80 + 0.05 * np.cos(4 * x)] = (12, 20, 24)
    return Image.fromarray(pixels.astype(np.uint8))


def main() -> None:
    ASSETS.mkdir(exist_ok=True)
    dusk(240, 160).save(ASSETS / "dusk.png", optimize=True)
    np.save(ASSETS / "a.npy", np.arange(1, 9, dtype=np.float32) / 2)
    np.save(ASSETS / "b.npy", np.arange(1, 9, dtype=np.float32) * 10)


if __name__ == "__main__":
    main()
