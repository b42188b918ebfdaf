"""BMP, TGA and PNM, --codec stb, and conversions."""

import struct
from pathlib import Path

import numpy as np
import pngs
import pytest
from harness import cudakit, refused
from PIL import Image


def saved(name, channels=3, **options):
    samples = pngs.noise(1, channels=channels).astype("u1").squeeze()
    Image.fromarray(samples).save(name, **options)
    return pngs.adjusted(samples, 8, factor=1.2)


@pytest.mark.parametrize(
    "name,channels,options",
    [
        ("a.bmp", 3, {}),
        ("a.tga", 4, {}),
        ("a.tga", 1, {"rle": True}),
        ("a.ppm", 3, {}),
        ("a.pgm", 1, {}),
    ],
)
def test_simple_formats_whole_and_cut(name, channels, options):
    expected = saved(name, channels, **options)
    whole, format = Path(name).read_bytes(), Image.open(name).format
    cudakit("brighten-image . --out-dir out")
    result = Image.open(Path("out", name))
    assert result.format == format and np.array_equal(result, expected)
    Path(name).write_bytes(whole[:-40])
    refused("brighten-image --in-place", name, code=1, naming="cut short")


def bmp(header, palette, pixels):
    start = 14 + len(header) + len(palette)
    return b"BM" + struct.pack("<III", start + len(pixels), 0, start) + header + palette + pixels


def tga(kind, bits, descriptor, body):
    return struct.pack("<3B5x4H2B", 0, 0, kind, 0, 0, 2, 1, bits, descriptor) + body


def windows_header(bits):
    return struct.pack("<IiiHH6I", 40, 1, -1, 1, bits, 0, 0, 2835, 2835, 0, 0)


@pytest.mark.parametrize(
    "make",
    [
        lambda rgb: bmp(struct.pack("<I4H", 12, 1, 1, 1, 1), rgb * 2, b"\x80\0\0\0"),
        lambda rgb: bmp(windows_header(32), b"", rgb + b"\x07"),
        lambda rgb: bmp(windows_header(24), b"a gap", rgb + b"\x07"),
        lambda rgb: tga(2, 32, 0x10, (rgb + b"\x07") * 2 + b"a footer"),
        lambda rgb: tga(10, 24, 0x20, b"\x81" + rgb),
    ],
    ids=["OS/2 palette", "unused byte", "gap", "right to left", "run-length"],
)
def test_in_bmp_and_tga_only_the_colour_bytes_change(make):
    result = cudakit("brighten-image - -o - --factor 2", stdin=make(b"\x01\x02\x90"))
    assert result.raw == make(b"\x02\x04\xff")


@pytest.mark.parametrize(
    "file,naming",
    [
        (tga(2, 16, 1, bytes(4)), "16-bit colours"),
        (tga(2, 24, 0x40, bytes(6)), "interleaved"),
        (b"P5 1 1 255\na\n" * 2, "several images"),
        (b"P5 1 1 255#c\n\0", "does not end"),
    ],
)
def test_what_would_be_misread_is_refused(file, naming):
    refused("brighten-image - -o b.png", stdin=file, code=1, naming=naming)


def test_a_pnm_of_several_images_is_refused():
    Path("a.pgm").write_bytes(b"P5 1 1 255\na\n" * 2)
    refused("brighten-image a.pgm -o -", code=1, naming="several images")


def test_pnm_keeps_its_depth_and_comments():
    header = b"P5\n# from a sensor\n2 1\n4095\n"
    Path("a.pgm").write_bytes(header + b"\x01\x01\x0f\x00")
    assert cudakit("brighten-image a.pgm -o - --factor 2").raw == header + b"\x02\x02\x0f\xff"
    cudakit("brighten-image a.pgm -o b.png --factor 2")
    assert pngs.decode(Path("b.png").read_bytes()).tolist() == [[[8226], [65535]]]


def test_the_bytes_choose_the_decoder_not_the_name():
    expected = saved("a.jpg", format="PNG")
    cudakit("brighten-image . --out-dir out")
    assert np.array_equal(Image.open("out/a.jpg"), expected)


@pytest.mark.parametrize(
    "name,start",
    [
        ("JPEG XL", b"\xff\x0a"),
        ("JPEG 2000", b"\0\0\0\x0cjP  \r\n\x87\n"),
        ("GIF", b"GIF89a"),
        ("Canon raw", b"\0\0\0\x18ftypcrx \0\0\0\1crx isom"),
        ("MP4 or QuickTime video", b"\0\0\0\x10ftypisom\0\0\0\0avif"),
        ("ICO", b"\0\0\1\0\1\0"),
        ("SVG", b'<?xml version="1.0"?>\n<svg>'),
        ("HTML", b"<!DOCTYPE html><html><svg>"),
    ],
)
def test_a_format_that_cannot_be_read_is_named(name, start):
    refused("brighten-image - -o b.png", stdin=start + bytes(200), code=1, naming=f"is {name},")


@pytest.mark.parametrize("text", [b"P1,P2,P3\n", b"BMI,age,height,weight\n"])
def test_text_that_starts_like_an_image_is_none(text):
    refused("brighten-image - -o b.png", stdin=text * 9, code=1, naming="not an image")


def test_stb_warns_of_what_it_drops():
    expected = saved("a.png", 4, dpi=(300, 300))
    assert "keeps no metadata" in cudakit("brighten-image a.png -o b.png --codec stb").log
    assert np.array_equal(Image.open("b.png"), expected) and Image.open("b.png").info == {}


@pytest.mark.parametrize(
    "extension,format", [("bmp", "BMP"), ("TGA", "TGA"), ("ppm", "PPM"), ("new", "PNG")]
)
def test_the_outputs_extension_converts(extension, format):
    expected = saved("a.png")
    cudakit(f"brighten-image a.png -o b.{extension}")
    result = Image.open(f"b.{extension}")
    assert result.format == format and np.array_equal(result, expected)


def test_converting_keeps_orientation_and_profile():
    exif = Image.Exif()
    exif[0x0112] = 6
    saved("a.jpg", exif=exif, icc_profile=b"profile" * 10_000)
    cudakit("brighten-image a.jpg -o b.png")
    cudakit("brighten-image b.png -o c.jpg")
    for image, format in [(Image.open("b.png"), "PNG"), (Image.open("c.jpg"), "JPEG")]:
        assert (image.format, image.getexif()[0x0112]) == (format, 6)
        assert image.info["icc_profile"] == b"profile" * 10_000


def test_converting_expands_a_palette_with_its_alpha():
    extras = [(b"PLTE", bytes([10, 20, 30, 40, 50, 60])), (b"tRNS", b"\x80")]
    Path("a.png").write_bytes(pngs.build(np.array([[[0], [1]]]), 1, 3, before=extras))
    cudakit("brighten-image a.png -o b.tga --factor 2")
    assert np.array(Image.open("b.tga")).tolist() == [[[20, 40, 60, 128], [80, 100, 120, 255]]]


def test_a_conversion_that_would_lose_content_is_refused():
    saved("a.png", 4)
    refused("brighten-image a.png -o b.jpg", code=1, naming="transparency")
    refused("brighten-image a.png -o b.gif", code=2, naming="cannot write that format")
    saved("moving.png", save_all=True, append_images=[Image.new("RGB", (11, 9))])
    refused("brighten-image moving.png -o b.bmp", code=1, naming="animated")
    refused("brighten-image moving.png --in-place --codec stb", code=1, naming="animated")
