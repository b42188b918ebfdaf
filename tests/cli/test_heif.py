"""HEIC and AVIF, against libavif's decoder, libheif's converter and the encoders' input."""

import io
import struct
from pathlib import Path

import numpy as np
import pngs
import pytest
from harness import refused
from pictures import assert_camera_exif, brightened, camera_exif, distance, icc_profile, scene, tool
from PIL import Image, ImageCms


def encoded(name, options="", channels=3, **extras):
    Image.fromarray(scene(channels).squeeze()).save("source.png", **extras)
    if name.endswith("avif"):
        tool(f"avifenc --speed 10 --min 0 --max 4 {options} source.png {name}")
    else:
        tool(f"heif-enc -q 90 -p preset=ultrafast {options} source.png -o {name}")
    return name


def in_8_bits(name):
    file = Path(name).read_bytes()
    return pngs.decode(file) / (257 if file[24] == 16 else 1)


@pytest.mark.parametrize("channels", [3, 4])
def test_heic(channels):
    assert brightened(encoded("a.heic", channels=channels), "b.png") == ""
    assert distance(Image.open("b.png"), pngs.adjusted(scene(channels), 8, factor=1.2)) < 2
    tool("heif-convert a.heic c.png")
    expected = pngs.adjusted(np.array(Image.open("c.png")), 8, factor=1.2)
    assert distance(Image.open("b.png"), expected) < 0.5


@pytest.mark.parametrize("depth", [8, 10, 12])
@pytest.mark.parametrize(
    "channels,options",
    [(3, "-y 420"), (3, "-r limited"), (4, ""), (4, "--premultiply"), (3, "--cicp 1/13/1")],
)
def test_avif(depth, channels, options):
    assert (
        brightened(encoded("a.avif", f"-d {depth} {options}", channels), "b.png", "--factor 1")
        == ""
    )
    assert Path("b.png").read_bytes()[24] == (8 if depth == 8 else 16)
    tool("avifdec a.avif c.png")
    assert distance(in_8_bits("b.png"), in_8_bits("c.png")) < 1


@pytest.mark.parametrize("options", ["", "-r limited", "-r limited -d 10"])
def test_grey_stays_grey(options):
    brightened(encoded("a.avif", f"-y 400 {options}", 1), "b.png", "--factor 1")
    assert distance(in_8_bits("b.png"), scene(1)) < 1


def test_a_grid_of_tiles():
    pixels = scene(height=128, width=192)
    Image.fromarray(pixels).save("a.png")
    tool("avifenc --speed 10 --min 0 --max 4 --grid 3x2 a.png a.avif")
    brightened("a.avif", "b.png", "--factor 1 --threads 3")
    assert distance(Image.open("b.png"), pixels) < 1


@pytest.mark.parametrize("depth", [8, 10])
@pytest.mark.parametrize("turns,mirror", [(1, None), (2, None), (3, 0), (0, 1), (1, 1)])
def test_it_comes_out_upright_and_its_exif_says_so(depth, turns, mirror):
    Path("exif").write_bytes(camera_exif().tobytes()[6:])
    options = f"-d {depth} --exif exif --irot {turns}"
    encoded("a.avif", options + ("" if mirror is None else f" --imir {mirror}"))
    assert "upright" not in brightened("a.avif", "b.png", "--factor 1")
    expected = np.rot90(scene(), turns)
    assert (
        distance(in_8_bits("b.png"), expected if mirror is None else np.flip(expected, mirror)) < 1
    )
    assert_camera_exif("b.png", orientation=1)


def test_a_rotation_that_is_listed_before_the_size():
    file = bytearray(Path(encoded("a.avif", "--irot 1")).read_bytes())
    count = file.index(b"ipma") + 14
    properties = slice(count + 1, count + 1 + file[count])
    file[properties] = file[properties][::-1]
    Path("a.avif").write_bytes(file)
    brightened("a.avif", "b.png", "--factor 1")
    assert distance(Image.open("b.png"), np.rot90(scene())) < 1


def test_the_profile_is_carried_and_the_rest_is_named():
    profile = icc_profile()
    Path("icc").write_bytes(profile)
    Path("xmp").write_text("<x/>")
    said = brightened(encoded("a.avif", "--icc icc --xmp xmp"), "b.jpg")
    assert said.endswith("drops XMP") and Image.open("b.jpg").info["icc_profile"] == profile
    assert "1 thumbnail" in brightened(encoded("a.heic", "-t 32"), "b.png")


def test_display_p3_becomes_a_profile():
    assert brightened(encoded("a.avif", "--cicp 12/13/6"), "b.png") == ""
    profile = ImageCms.ImageCmsProfile(io.BytesIO(Image.open("b.png").info["icc_profile"]))
    # sRGB's red, and a grey, as Display P3 spells them.
    colours = Image.fromarray(np.array([[[234, 51, 35], [99, 99, 99]]], np.uint8))
    in_srgb = ImageCms.profileToProfile(colours, profile, ImageCms.createProfile("sRGB"))
    assert distance(in_srgb, [[[255, 0, 0], [99, 99, 99]]]) < 2
    assert "ICC profile" in brightened("a.avif", "b.bmp")


def test_hdr_keeps_its_codes_and_gets_a_warning():
    said = brightened(encoded("a.avif", "-d 10 --cicp 9/16/9"), "b.png", "--exposure 1")
    assert "HDR (PQ)" in said and "HDR highlights" in said
    assert b"cicp\0\0\0\0\x09\x10\0\1" in Image.open("b.png").info["icc_profile"]
    assert "colour codes" in brightened(encoded("a.avif", "--cicp 1/9/6"), "b.png")


@pytest.mark.parametrize("name", ["a.heic", "a.avif"])
def test_it_cannot_be_written(name):
    encoded(name)
    for options in "--in-place", "-o b", "-o b --codec stb":
        refused(f"brighten-image {name} {options}", code=1, naming="give --out-format")
    refused(f"brighten-image source.png -o b{name}", code=2, naming="cannot write that format")


def test_an_animation_is_refused():
    refused("brighten-image -o b.png", encoded("a.avif", "source.png"), code=1, naming="animated")


@pytest.mark.parametrize("name", ["a.heic", "a.avif"])
def test_damage_is_named(name):
    def is_refused(file, naming, options=""):
        refused(f"brighten-image - -o b.png {options}", stdin=file, code=1, naming=naming)

    whole = Path(encoded(name)).read_bytes()
    at = whole.index(b"ispe") + 8

    def claiming(width, height):
        return whole[:at] + struct.pack(">II", width, height) + whole[at + 8 :]

    is_refused(whole, "96x64 is over the limit", "--max-pixels 6000")
    is_refused(whole[:100], "cut short")
    is_refused(whole[:-10], "cut short")
    is_refused(whole.replace(b"iloc", b"free"), "is damaged")
    is_refused(claiming(60000, 60000), "over the limit")
    is_refused(claiming(30000, 30000), "is damaged")
    is_refused(claiming(8, 8), "is damaged")
