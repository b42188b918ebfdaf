"""Where a BMP or a TGA ends, and what becomes of the data after it."""

import io
import struct
from pathlib import Path

import numpy as np
import pytest
from harness import cudakit, refused
from PIL import Image

NOTE = b"taken at Ultima Thule"
GREYS = b"".join(bytes([10 * k] * 3 + [0]) for k in range(4))
# Two rows of literals and repeats. The literals hold the bytes of the end marker.
RUNS_8 = b"\0\3\0\1\2\0\0\0" b"\0\2\1\0\2\3\0\1"
RUNS_4 = b"\0\6\0\1\x23\0\0\0" b"\6\x12\0\1"


def bmp(bits, method, width, pixels, palette=b"", profile=b"", size=None, pixel_size=None):
    """`size` and `pixel_size` are what the header says, if that is not the truth."""
    pixel_size = len(pixels) if pixel_size is None else pixel_size
    header = struct.pack("<iiHHII16x", width, 2, 1, bits, method, pixel_size)
    if profile:
        header += struct.pack("<16x4s52xII4x", b"DEBM", 124 + len(pixels), len(profile))
    body = struct.pack("<I", 4 + len(header)) + header + palette
    size = 14 + len(body + pixels + profile) if size is None else size
    return b"BM" + struct.pack("<III", size, 0, 14 + len(body)) + body + pixels + profile


BMPS = {
    "rows": lambda **sizes: bmp(24, 0, 3, b"abcdefghi\0\0\0" * 2, **sizes),
    "indices": lambda **sizes: bmp(8, 0, 3, b"\1\2\3\0" * 2, GREYS, **sizes),
    "RLE8": lambda **sizes: bmp(8, 1, 3, RUNS_8, GREYS, **sizes),
    "RLE4": lambda **sizes: bmp(4, 2, 6, RUNS_4, GREYS, **sizes),
    "profile": lambda **sizes: bmp(24, 0, 4, b"abcdefghijkl" * 2, profile=b"a profile", **sizes),
}
TGA = struct.pack("<3B5x4H2B", 0, 0, 10, 0, 0, 2, 1, 24, 0x20) + b"\x81abc"
FOOTER = bytes(8) + b"TRUEVISION-XFILE.\0"


def stripped(file, what):
    return cudakit(f"brighten-image - -o - --factor 1 --strip {what}", stdin=file).raw


@pytest.mark.parametrize("what", ["gps", "all"])
@pytest.mark.parametrize("pixel_size", [None, 0])
@pytest.mark.parametrize("make", BMPS.values(), ids=list(BMPS))
def test_a_bmp_that_understates_its_size_stays_whole(make, pixel_size, what):
    whole = len(make())
    for size in 0, whole - 14, whole - 5, whole - 1:
        file = make(size=size, pixel_size=pixel_size)
        assert stripped(file, what) == file


@pytest.mark.parametrize("what", ["gps", "all"])
@pytest.mark.parametrize("make", BMPS.values(), ids=list(BMPS))
def test_the_data_after_a_bmp_is_stripped_whatever_size_it_states(make, what):
    whole = len(make())
    for size in 0, whole - 5, whole, whole + len(NOTE), 1 << 30:
        assert stripped(make(size=size) + NOTE, what) == make()


def test_padding_that_a_bmp_counts_is_its_own():
    file = bmp(24, 0, 3, b"abcdefghi\0\0\0" * 2 + bytes(2))
    assert stripped(file, "all") == file


def test_a_bmp_whose_masks_are_its_pixels_is_refused():
    file = bmp(32, 3, 1, struct.pack("<3I", 0xFF0000, 0xFF00, 0xFF))
    refused("brighten-image - -o -", stdin=file, code=1, naming="corrupt")


@pytest.mark.parametrize("what", ["gps", "all"])
def test_a_tga_loses_the_data_after_it_and_keeps_its_footer(what):
    assert stripped(TGA + NOTE, what) == TGA
    assert stripped(TGA + FOOTER, what) == TGA + FOOTER


@pytest.mark.parametrize("file", [BMPS["rows"](size=0), TGA], ids=["BMP", "TGA"])
def test_a_second_image_is_refused(file):
    second = io.BytesIO()
    Image.fromarray(np.zeros((2, 2), "u1")).save(second, "PNG")
    refused("brighten-image - -o -", stdin=file + second.getvalue(), code=1, naming="a second")


@pytest.mark.parametrize("name,file", [("a.bmp", BMPS["rows"]()), ("a.tga", TGA)], ids=range(2))
def test_writing_anew_names_the_data_that_it_drops(name, file):
    Path(name).write_bytes(file + NOTE)
    assert "the data after the image" in cudakit(f"brighten-image {name} -o b.png").log
    refused(f"brighten-image {name} --in-place --shadows 1", code=1, naming="the data after")
    assert Path(name).read_bytes() == file + NOTE
    Path(name).write_bytes(file + bytes(3))
    assert "dropped" not in cudakit(f"brighten-image {name} -o c.png").log
