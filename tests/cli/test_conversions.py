"""A conversion shows the same picture, keeps what it can, and names what it drops."""

import struct
from pathlib import Path

import numpy as np
import pngs
import pytest
from harness import cudakit, refused, report
from PIL import Image, ImageOps


def converted(source, output, options="--factor 1"):
    """The file's warnings, as one string."""
    if isinstance(source, bytes):
        Path("input").write_bytes(source)
        source = "input"
    entry = report(f"brighten-image {source} -o {output} {options}")["files"][0]
    return "\n".join(entry.get("warnings", []))


def picture(channels=3):
    return Image.fromarray(pngs.noise(1, channels=channels).astype("u1").squeeze())


def exif_with(orientation, order="<"):
    start = (b"II" if order == "<" else b"MM") + struct.pack(order + "HI", 42, 8)
    return start + struct.pack(order + "HHHIHHI", 1, 0x0112, 3, 1, orientation, 0, 0)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize(
    "source,order,output",
    [("a.jpg", ">", "b.ppm"), ("a.png", "<", "b.bmp"), ("a.png", ">", "b.png --codec stb")],
)
def test_with_no_tag_to_say_it_the_pixels_are_turned(orientation, source, order, output):
    picture().save(source, exif=b"Exif\0\0" + exif_with(orientation, order))
    said = converted(source, output, "--factor 1.2")
    assert "EXIF" in said and ("upright" in said) == (orientation > 1)
    expected = pngs.adjusted(np.array(ImageOps.exif_transpose(Image.open(source))), 8, factor=1.2)
    assert np.array_equal(Image.open(output.split()[0]), expected)


@pytest.mark.parametrize("size,fits", [(65527, True), (65528, False)])
def test_exif_that_is_too_large_for_a_jpeg(size, fits):
    exif = exif_with(6).ljust(size, b"\0")
    said = converted(pngs.build(pngs.noise(1), before=[(b"eXIf", exif)]), "b.jpg")
    assert (exif in Path("b.jpg").read_bytes()) == fits == ("drops EXIF" not in said)
    assert Image.open("b.jpg").size == ((11, 9) if fits else (9, 11))


def test_a_profile_that_cannot_be_carried_is_named():
    picture().save("a.png", icc_profile=bytes(255 * 65519 + 1))
    assert "drops the ICC profile (16707346 bytes" in converted("a.png", "b.jpg")
    damaged = pngs.build(pngs.noise(1), before=[(b"iCCP", b"name\0\0no stream")])
    assert "drops the ICC profile (damaged" in converted(damaged, "b.jpg")


def test_only_what_was_there_is_said_to_be_dropped():
    picture().save("plain.jpg", icc_profile=b"profile")
    assert converted("plain.jpg", "b.png") == ""
    assert converted("plain.jpg", "b.tga").endswith("drops the ICC profile")
    picture().save("a.jpg", comment="hello", dpi=(300, 300))
    assert converted("a.jpg", "b.png").endswith("drops the comments")
    assert converted("a.jpg", "b.ppm").endswith("drops the resolution, the comments")
    picture().convert("RGBA").save("a.png", dpi=(300, 300))
    said = converted("a.png", "b.jpg")
    assert "alpha channel" in said and "pHYs" not in said
    assert Image.open("b.jpg").info["dpi"] == (300, 300)


@pytest.mark.parametrize("options", ["", "--codec stb"])
def test_grey_keeps_its_alpha_in_a_bmp(options):
    picture(2).save("a.png")
    converted("a.png", "b.bmp", "--factor 1 " + options)
    converted("b.bmp", "c.png")
    for name in ["b.bmp", "c.png"]:
        assert np.array_equal(Image.open(name), picture(2).convert("RGBA"))


def test_a_pgm_is_grey():
    assert "colour is dropped" in converted(b"P6 2 1 255\n\xff\0\0\0\xc8\0", "b.pgm")
    assert Path("b.pgm").read_bytes() == b"P5\n2 1\n255\n" + bytes([76, 117])
    assert converted(b"P6 1 1 255\nddd", "b.pgm") == ""
    assert Path("b.pgm").read_bytes() == b"P5\n1 1\n255\nd"


def bmp(bits, method, pixels, between=b"", size=40, masks=(), shape=(2, 1)):
    header = struct.pack("<IiiHHII16x", size, *shape, 1, bits, method, len(pixels))
    header = (header + struct.pack(f"<{len(masks)}I", *masks)).ljust(size, b"\0") + between
    return b"BM" + struct.pack("<III", 0, 0, 14 + len(header)) + header + pixels


def tga(kind, descriptor, body, bits=8, colour_map=(0, 0, 0), shape=(2, 2)):
    fields = (1, colour_map[1] > 0, kind, *colour_map, *shape, bits, descriptor)
    return struct.pack("<3B2HB4x2H2B", *fields) + b"i" + body


BGR = (0xFF0000, 0xFF00, 0xFF)
EIGHT = bytes(range(1, 9))
OPAQUE = [[[3, 2, 1], [7, 6, 5]]]
GREYS = b"".join(bytes([10 * k] * 3 + [0]) for k in range(4))
READINGS = {
    "unused byte": (bmp(32, 0, EIGHT), OPAQUE),
    "three masks": (bmp(32, 3, EIGHT, masks=BGR), OPAQUE),
    "red first": (bmp(32, 3, EIGHT, size=52, masks=BGR[::-1]), [[[1, 2, 3], [5, 6, 7]]]),
    "56 bytes": (bmp(32, 3, EIGHT, size=56, masks=(*BGR, 0)), OPAQUE),
    "alpha": (bmp(32, 3, EIGHT, size=56, masks=(*BGR, 0xFF << 24)), [[[3, 2, 1, 4], [7, 6, 5, 8]]]),
    "gap": (bmp(24, 0, EIGHT, b"gap", shape=(1, -2)), [[[3, 2, 1]], [[7, 6, 5]]]),
    "two bits": (bmp(2, 0, b"\x70\0\0\0", GREYS), [[10, 30]]),
    "RLE8": (
        bmp(8, 1, b"\0\3\1\2\3\0\0\0" b"\0\2\1\0\2\3\0\1", GREYS, shape=(3, 2)),
        [[0, 30, 30], [10, 20, 30]],
    ),
    "RLE4": (bmp(4, 2, b"\3\x12\0\3\x32\x10\0\1", GREYS, shape=(6, 1)), [[10, 20, 10, 30, 20, 10]]),
    "map from 5": (
        tga(1, 0x20, GREYS[4:7] + GREYS[8:11] + b"\5\6\6\5", 8, (5, 2, 24)),
        [[10, 20], [20, 10]],
    ),
    "wide indices": (tga(9, 0, b"ddd\x83\0\1", 16, (256, 1, 24)), [[100, 100], [100, 100]]),
    "right to left": (tga(11, 0x10, b"\x01\1\2\x81\3"), [[3, 3], [2, 1]]),
    "no alpha bits": (tga(2, 0, b"\1\2\3\0\5\6\7\0", 32, shape=(2, 1)), OPAQUE),
}


@pytest.mark.parametrize("file,expected", READINGS.values(), ids=list(READINGS))
def test_bmp_and_tga_of_every_layout(file, expected):
    converted(file, "b.png")
    result = Image.open("b.png")
    assert np.array(result.convert("L") if np.ndim(expected) == 2 else result).tolist() == expected


@pytest.mark.parametrize("mode", ["1", "L", "P", "RGB"])
@pytest.mark.parametrize("name", ["a.bmp", "a.tga"])
def test_bmp_and_tga_as_pillow_writes_them(mode, name):
    image = picture().convert("RGBA" if (mode, name) == ("1", "a.tga") else mode)
    image.save(name, rle=True)
    assert converted(name, "b.png") == ""
    assert np.array_equal(Image.open("b.png").convert("RGBA"), image.convert("RGBA"))


def test_a_fourth_byte_that_may_have_been_alpha_is_mentioned():
    assert "fourth byte" in converted(bmp(32, 0, EIGHT), "b.png")
    assert converted(bmp(32, 0, b"abc\0def\0"), "b.png") == ""


@pytest.mark.parametrize(
    "file,naming",
    [
        (bmp(8, 1, b"\1\1", GREYS), "cut short"),
        (bmp(8, 1, b"\2\4", GREYS), "not in the palette"),
        (bmp(8, 1, b"\0\1", GREYS, shape=(9000, 9000)), "cannot hold"),
        (tga(1, 0, b"ddd\5\5\5\4", 8, (5, 1, 24)), "not in the colour map"),
    ],
    ids=range(4),
)
def test_missing_pixels_are_refused(file, naming):
    refused("brighten-image - -o b.png", stdin=file, code=1, naming=naming)


def test_a_bmps_profile_is_kept():
    file = bytearray(bmp(24, 0, EIGHT, size=124) + b"profile")
    file[70:74], file[126:134] = b"DEBM", struct.pack("<II", 124 + 8, 7)
    cudakit("brighten-image - -o b.png", stdin=file)
    assert Image.open("b.png").info["icc_profile"] == b"profile"


@pytest.mark.parametrize("source", ["a.png", "a.jpg", "a.tif", "a.bmp"])
@pytest.mark.parametrize("output", ["b.png", "b.jpg", "b.tif", "b.webp"])
def test_a_conversion_keeps_the_resolution(source, output):
    picture().save(source, dpi=(600, 300))
    assert converted(source, output) == ""
    with Image.open(output) as image:
        found = image.info.get("dpi") or (image.getexif()[282], image.getexif()[283])
    assert [round(float(side)) for side in found] == [600, 300]


def test_stb_drops_the_metadata_even_if_no_sample_changes():
    picture().save("a.jpg", comment="private")
    converted("a.jpg", "b.jpg", "--factor 1 --codec stb")
    assert b"private" not in Path("b.jpg").read_bytes()
