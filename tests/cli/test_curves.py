"""--exposure says when a file's samples are not on the sRGB curve that it takes them for."""

import struct
import zlib

import pngs
import pytest
from harness import cudakit
from PIL import Image, ImageCms

SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


def profile(curve):
    table = struct.pack(">I4sII", 1, b"gTRC", 144, len(curve))
    return (bytes(36) + b"acsp").ljust(128, b"\0") + table + curve


def table(*entries):
    return profile(struct.pack(f">4s4xI{len(entries)}H", b"curv", len(entries), *entries))


def iccp(data):
    return b"iCCP", b"name\0\0" + zlib.compress(data)


def gama(value):
    return b"gAMA", struct.pack(">I", value)


@pytest.mark.parametrize(
    "chunks,said",
    [
        ([gama(100_000)], "gAMA chunk says that they are linear"),
        ([gama(55_556)], "gamma of 1.8"),
        ([gama(45_455)], None),
        ([gama(100_000), (b"sRGB", b"\0")], None),
        ([gama(100_000), iccp(SRGB)], None),
        ([iccp(SRGB), (b"cICP", b"\x09\x10\0\1")], "PQ"),
        ([iccp(table())], "profile says that they are linear"),
        ([iccp(table(563))], None),
        ([iccp(table(0, 65535))], "linear"),
        ([iccp(profile(struct.pack(">4s8xI", b"para", int(2.6 * 65536))))], "gamma of 2.6"),
    ],
)
def test_what_a_png_says_of_its_samples(chunks, said):
    file = pngs.build(pngs.noise(1) // 2, before=chunks)
    log = cudakit("brighten-image - -o - --exposure 1", stdin=file).log
    assert said in log if said else "warning" not in log


def test_a_jpegs_profile_matters_only_to_exposure():
    Image.new("RGB", (8, 8), "gray").save("a.jpg", icc_profile=table(461))
    assert "gamma of 1.8" in cudakit("brighten-image a.jpg -o b.png --exposure 1").log
    assert "gamma of" not in cudakit("brighten-image a.jpg -o b.png --factor 2").log
