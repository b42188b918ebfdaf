"""Pictures of a chosen brightness, and the contract's measurements in NumPy."""

import colorsys
from pathlib import Path

import numpy as np
import pngs
import pytest
from PIL import Image


def scene(seed, gain=1.0, size=(64, 48)):
    """Smooth, with grain and a few highlights. `gain` scales its light."""
    coarse = Image.fromarray(pngs.noise(seed, 5, 6).astype("u1")).resize(size, Image.BICUBIC)
    grain = np.random.default_rng(seed).integers(0, 12, (size[1], size[0], 3), np.uint8)
    return pngs.adjusted(np.asarray(coarse) // 2 + grain, 8, exposure=np.log2(gain))


def save(path, samples, **options):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(samples).save(path, **options)


def load(path):
    return np.asarray(Image.open(path))


def visible(samples):
    pixels = samples.reshape(-1, samples.shape[-1] if samples.ndim == 3 else 1)
    return pixels[pixels[:, -1] > 0, :-1] if pixels.shape[1] in (2, 4) else pixels


def assert_measured(found, samples, depth=8, rel=1e-9):
    """`found` is a report's `before` or `after`."""
    steps = visible(samples) * (255 / (2**depth - 1))
    expected = measured(samples, depth) | {"mean": steps.mean(axis=0), "std": steps.std(axis=0)}
    assert found.keys() == expected.keys()
    for key, value in expected.items():
        assert found[key] == pytest.approx(value, rel=rel), key


def measured(samples, depth=8):
    top = 2**depth - 1
    pixels = visible(samples)
    weights = [0.299, 0.587, 0.114] if pixels.shape[1] == 3 else [1]
    ranked = np.sort(pixels, axis=None)
    shares = {"p1": 1, "median": 50, "p99": 99}
    return {
        "brightness": pixels.mean(axis=0) @ weights * 255 / top,
        **{k: int(ranked[-(-v * ranked.size // 100) - 1]) * 255 / top for k, v in shares.items()},
        "black": np.mean(pixels == 0),
        "white": np.mean(pixels == top),
    }


def brightness(path):
    return measured(load(path))["brightness"]


def as_options(adjustment):
    return " ".join(f"--{name} {value}" for name, value in adjustment.items())


def backlit(width=240, height=160):
    """A dim, textured room, with a bright window in its right half."""
    samples = scene(2, 0.12, (width, height))
    samples[height // 5 : -height // 5, width // 2 :] = (205, 222, 240)
    return samples


def hue(pixel):
    """In degrees."""
    return 360 * colorsys.rgb_to_hsv(*map(float, pixel))[0]
