"""What the tests of TIFF, WebP and HEIF share."""

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from harness import command, report
from PIL import Image, ImageCms


def tool(line):
    """Runs another program, or skips the test if that is missing."""
    words = line.split()
    if not shutil.which(words[0]):
        pytest.skip(f"needs {words[0]}")
    return subprocess.run(words, capture_output=True, check=True).stdout.decode()


def brightened(source, output, options=""):
    """The file's warnings, as one string."""
    entry = report(f"brighten-image {source} -o {output} {options}")["files"][0]
    return "\n".join(entry.get("warnings", []))


def samples(channels=3, depth=8, height=37, width=45, seed=1):
    kind = np.uint16 if depth > 8 else np.uint8
    return np.random.default_rng(seed).integers(0, 2**depth, (height, width, channels), kind)


def scene(channels=3, height=64, width=96):
    """Smooth enough for a lossy codec, and different under every turn and mirror."""
    y, x = np.mgrid[0 : 1 : height * 1j, 0 : 1 : width * 1j]
    planes = [40 + 120 * x + 40 * y, 30 + 150 * y * x, 180 - 100 * y, 60 + 195 * x]
    return np.dstack(planes[:channels]).astype(np.uint8)


def distance(a, b):
    assert np.shape(a) == np.shape(b)
    return np.abs(np.asarray(a, float) - np.asarray(b, float)).mean()


def icc_profile():
    return ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


def camera_exif(orientation=6):
    exif = Image.Exif()
    exif.update({0x010F: "Maker", 0x0112: orientation, 0x8825: {1: "N"}})
    exif[0x8769] = {0x9003: "2020:01:02 03:04:05"}
    return exif


def assert_camera_exif(path, orientation=6):
    with Image.open(path) as image:
        exif = image.getexif()
        assert (exif[0x010F], exif[0x0112]) == ("Maker", orientation)
        assert exif.get_ifd(0x8769)[0x9003] == "2020:01:02 03:04:05"
        assert exif.get_ifd(0x8825)[1] == "N"


def damage_is_survived(name, within=None):
    """Every copy with a few wrong bytes is either done or refused, in cudakit's own words."""
    whole, rng = Path(name).read_bytes(), np.random.default_rng(1)
    names = [f"damaged{k}{Path(name).suffix}" for k in range(150)]
    for each in names:
        file = np.frombuffer(whole, np.uint8).copy()
        file[rng.integers(0, within or len(file), 2)] = rng.integers(0, 256, 2)
        Path(each).write_bytes(file.tobytes())
    line = command("brighten-image --out-dir out --max-pixels 100000 -q", *names)
    done = subprocess.run(line, capture_output=True, timeout=120, check=False)
    log = done.stderr.decode()
    assert done.returncode == 1 and all(re.match("cudakit", each) for each in log.splitlines()), log
    assert 0 < len(list(Path("out").iterdir())) < len(names)
