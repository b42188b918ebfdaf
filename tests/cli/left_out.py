"""For a build with no optional format. scripts/test-ports makes one, and runs these."""

import gzip
from pathlib import Path

import numpy as np
import pytest
from harness import cudakit, refused
from PIL import Image


def test_the_version_lists_what_is_in():
    *_, included, missing = cudakit("--version").out.splitlines()
    assert "JPEG" in included and "TIFF" not in included
    assert all(
        name in missing for name in ["TIFF (libtiff 4.5)", "WebP", "HEIC", ".npz", "gzip", "zstd"]
    )


@pytest.mark.parametrize("suffix,name", [("tif", "TIFF"), ("webp", "WebP")])
def test_an_image_is_refused_by_name(suffix, name):
    for path in "a.png", f"a.{suffix}":
        Image.new("RGB", (9, 9)).save(path)
    refused(f"brighten-image a.{suffix} -o b.png", code=1, naming=f"built without {name}")
    refused(f"brighten-image a.png -o b.{suffix}", code=1, naming=f"built without {name}")


@pytest.mark.parametrize("brands", [b"heic\0\0\0\0mif1heic", b"avif\0\0\0\0avifmif1"])
def test_so_is_a_phones_photo(brands):
    Path("a.heic").write_bytes(b"\0\0\0\x18ftyp" + brands + bytes(100))
    refused("brighten-image a.heic -o b.png", code=1, naming="built without HEIC and AVIF")


def test_so_is_a_vector():
    np.savez("a.npz", np.ones(3))
    Path("a.csv.gz").write_bytes(gzip.compress(b"1\n"))
    refused("reduce a.npz", code=1, naming="built without .npz")
    refused("reduce a.csv.gz", code=1, naming="built without gzip")
    refused("add --n 3 -o b.npy.zst", code=1, naming="built without zstd")


def test_a_large_png_needs_no_isal():
    Image.new("RGB", (900, 900), (100, 100, 100)).save("a.png")
    cudakit("brighten-image a.png -o b.png --threads 2")
    assert Image.open("b.png").getpixel((899, 899)) == (120, 120, 120)
