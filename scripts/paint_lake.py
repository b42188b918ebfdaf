#!/usr/bin/env python3
"""Paints assets/lake.jpg, the backlit landscape that the README brightens."""

from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image, ImageDraw

Field: TypeAlias = NDArray[np.float64]
WIDTH, HEIGHT, SHORE = 2400, 1600, 930  # Twice the final size, for smooth edges.
SKY_OVER_LAND = 12  # The camera exposed for the sky.
LARCH, SPRUCE = (210, 115, 12), (20, 48, 20)
RANDOM = np.random.default_rng(7)
LATTICE = RANDOM.uniform(-1, 1, (256, 256))


def noise(x: Field, y: Field, octaves: int, ridged: bool = False) -> Field:
    total = np.zeros(np.broadcast(x, y).shape)
    for octave in range(octaves):
        x, y = 1.6 * x - 1.2 * y + 17, 1.2 * x + 1.6 * y + 5
        i, j, u, v = np.floor(x).astype(int), np.floor(y).astype(int), ramp(x % 1), ramp(y % 1)
        a, b, c, d = (LATTICE[(i + k % 2) & 255, (j + k // 2) & 255] for k in range(4))
        value = (a + (b - a) * u) * (1 - v) + (c + (d - c) * u) * v
        total += (0.5 - 1.4 * abs(value) if ridged else value) * 0.5**octave
    return total


def ramp(value: Field) -> Field:
    held: Field = np.clip(value, 0, 1)
    return held * held * (3 - 2 * held)


def mix(under: ArrayLike, over: ArrayLike, amount: Field) -> Field:
    return np.asarray(under + np.subtract(over, under) * ramp(amount)[..., None])


def mountains(scene: Field) -> None:
    """A height field in perspective, with the first sun on its peaks."""
    z = np.geomspace(3, 11, 1500)[:, None]
    x = np.linspace(-0.6, 0.6, WIDTH) * z
    massif = np.exp(-(((z - 8) / 1.7) ** 2)) * (1.05 + 0.6 * np.exp(-((x - 0.7) ** 2) / 2))
    bulk = massif + 0.11 * x**2 * np.exp(-((z - 4.6) ** 2))
    height = (bulk + 0.3 * (bulk + 0.35) * noise(0.42 * x, 0.42 * z, 9, ridged=True)) * ramp(z - 3)
    north, east = (np.gradient(height, axis=k) / np.gradient((z, x)[k], axis=k) for k in (0, 1))
    steep, grain = np.hypot(east, north), noise(30 * x, 20 * z + 20 * height, 3)
    ground = mix((0.04, 0.09, 0.025), (0.2, 0.17, 0.16), 5 * height - 1.9 + 0.3 * grain + steep / 3)
    ground = mix(ground * (1 + 0.3 * grain[..., None]), 0.9, 4.5 * height - 1.4 - 1.5 * steep)
    facing = (0.8 * east + 0.2 * north + 0.2) / np.hypot(1, steep)
    sun = mix(0, (5.5, 2.2, 0.6), facing) * ramp(1.8 * height - 1.15)[..., None]
    lit = ground * (mix((0.1, 0.17, 0.34), (0.6, 0.65, 0.75), 0.3 + 0.8 * facing) + sun)
    lit = mix(lit, (0.25, 0.36, 0.58), 0.04 * (z - 2) + 0.3 * np.exp(-5 * height) * ramp(z - 5))
    skyline = np.maximum.accumulate(height / z * 2900)  # How far up the land reaches, so far.
    for column in range(WIDTH):
        seen = np.searchsorted(skyline[:, column], np.arange(min(skyline[-1, column], SHORE)))
        scene[::-1][: len(seen), column] = lit[seen, column]


def forest(scene: Field) -> Field:
    layer = Image.new("RGBA", (WIDTH, SHORE))
    pen = ImageDraw.Draw(layer)
    for near in np.linspace(0, 1, 1100):
        x = RANDOM.uniform(0, WIDTH)
        side = abs(2 * x / WIDTH - 1.12) ** 3
        tall = RANDOM.uniform(0.4, 1) * (45 + 300 * side)
        foot = SHORE - (1 - near) * (12 + 130 * side)
        leaf = np.array(LARCH if RANDOM.random() < 0.2 else SPRUCE)
        for down, out in RANDOM.uniform((0, -1), 1, (int(tall * 4), 2)):
            y, reach = foot - tall * (1 - down), out * (0.02 + down) * tall * 0.2
            shade = leaf * (0.65 - 0.35 * out) * (1.2 - 0.8 * down) * RANDOM.uniform(0.5, 1)
            bough = (x + 0.6 * reach, y - 2, x + reach, y + 0.3 * abs(reach))
            pen.line(bough, (*(int(level) for level in shade), 255), 2)
    trees = np.asarray(layer) / 255
    return mix(scene, 0.65 * trees[..., :3] + (0.002, 0.003, 0.005), trees[..., 3])


def with_lake(scene: Field) -> Field:
    down, x = np.mgrid[0 : HEIGHT - SHORE, 0:WIDTH].astype(float)
    ripple = noise((x - WIDTH / 2) / (down + 90), 9000 / (down + 90), 3)
    rows = np.clip(SHORE - 1 - 1.2 * down + ripple * (2 + down / 45), 0, SHORE - 1).astype(int)
    dim = np.where(scene.max(axis=2, keepdims=True) > 5, scene / 4, scene)  # Water reflects little.
    mirror = sum(dim[np.maximum(rows - blur, 0), x.astype(int)] for blur in range(8)) / 10
    water = mix(mirror, (0.005, 0.06, 0.08), 0.2 + down / 1900)
    water = mix(water, (0.2, 0.28, 0.36), np.exp(-down / 9) * (0.4 + 0.2 * ripple))  # A breeze.
    return np.vstack([scene, water])


if __name__ == "__main__":
    up, across = np.mgrid[:SHORE, :WIDTH][:, ::-1] / SHORE
    cloud = noise((across - 1.3) / (up + 0.25), 3 / (up + 0.25), 7)
    sky = mix((1.15, 0.86, 0.6), (0.11, 0.35, 0.88), 0.2 + 0.85 * up - 0.12 * across)
    sky = mix(sky, mix((2.0, 1.15, 0.75), (0.75, 0.6, 0.7), cloud - 0.2), 0.15 + 0.9 * cloud)
    sky *= SKY_OVER_LAND
    mountains(sky)
    light = np.clip(0.055 * with_lake(forest(sky)), 0, 1)
    image = Image.fromarray(np.rint(255 * light ** (1 / 2.2)).astype(np.uint8)).reduce(2)
    image.save(Path(__file__).resolve().parents[1] / "assets/lake.jpg", quality=90, optimize=True)
