"""TIFF, against tifffile and Pillow."""

import io
import struct
from pathlib import Path

import numpy as np
import pngs
import pytest
from harness import BINARY, cudakit, refused, report
from pictures import (
    assert_camera_exif,
    brightened,
    camera_exif,
    damage_is_survived,
    distance,
    icc_profile,
    samples,
    scene,
    tool,
)
from PIL import Image, ImageSequence

LOCATIONS = {273, 279, 324, 325, 330}


@pytest.fixture
def tifffile():
    return pytest.importorskip("tifffile")


def adjusted(stored):
    return pngs.adjusted(stored, 8 * stored.itemsize, factor=1.2)


def tags_of(page):
    return {t.code: (t.dtype, repr(t.value)) for t in page.tags if t.code not in LOCATIONS}


def set_tag(name, tag, value):
    """In the first directory of a little-endian file."""
    file = bytearray(Path(name).read_bytes())
    start = struct.unpack_from("<I", file, 4)[0] + 2
    entries = range(start, start + 12 * struct.unpack_from("<H", file, start - 2)[0], 12)
    at = next(at for at in entries if struct.unpack_from("<H", file, at)[0] == tag)
    struct.pack_into("<HII", file, at + 2, 4, 1, value)
    Path(name).write_bytes(file)


def is_refused(naming, options=""):
    refused(f"brighten-image a.tif -o b.tif {options}", code=1, naming=naming)


@pytest.mark.parametrize("channels,depth", [(1, 8), (2, 16), (3, 8), (3, 16), (4, 8)])
@pytest.mark.parametrize(
    "layout",
    [
        dict(),
        dict(rowsperstrip=5, byteorder=">", planarconfig="separate"),
        dict(rowsperstrip=5, compression="zlib", predictor=True, byteorder=">"),
        dict(tile=(16, 32), compression="zlib", predictor=True, bigtiff=True),
        dict(tile=(32, 16), compression="lzma", planarconfig="separate"),
        dict(tile=(16, 16), bigtiff=True, byteorder=">"),
    ],
    ids=str,
)
def test_every_layout_keeps_its_tags_and_gets_exact_samples(tifffile, channels, depth, layout):
    def as_stored(pixels):
        planar = layout.get("planarconfig") == "separate"
        return (np.moveaxis(pixels, -1, 0) if planar else pixels).squeeze()

    pixels = samples(channels, depth)
    tifffile.imwrite(
        "a.tif",
        as_stored(pixels),
        photometric="rgb" if channels > 2 else "minisblack",
        extrasamples=["unassalpha"] * (1 - channels % 2),
        extratags=[
            (65001, "d", 2, (1.5, 2.5)),
            (34735, "H", 4, (1, 1, 0, 0)),
            (700, 1, 4, b"<x/>"),
        ],
        **{k: v for k, v in layout.items() if channels > 1 or k != "planarconfig"},
    )
    assert brightened("a.tif", "b.tif", "--verify") == ""
    with tifffile.TiffFile("a.tif") as a, tifffile.TiffFile("b.tif") as b:
        assert np.array_equal(b.asarray(), as_stored(adjusted(pixels)))
        assert (b.byteorder, b.is_bigtiff) == (a.byteorder, a.is_bigtiff)
        assert tags_of(b.pages[0]) == tags_of(a.pages[0])
        start = a.pages[0].dataoffsets[0]
    assert Path("a.tif").read_bytes()[start : start + 64] not in Path("b.tif").read_bytes()
    brightened("a.tif", "b.png")
    assert np.array_equal(pngs.decode(Path("b.png").read_bytes()), adjusted(pixels))


@pytest.mark.parametrize("how", ["lzw", "lzw:2 -f lsb2msb", "packbits -t", "zstd:2", "zip:2 -B"])
def test_compressions_on_several_threads(how):
    pixels = samples(height=700, width=1100) // 32 * 20
    Image.fromarray(pixels).save("plain.tif")
    tool(f"tiffcp -c {how} plain.tif a.tif")
    brightened("a.tif", "b.tif", "--threads 3")
    assert tool("tiffinfo a.tif").splitlines()[2:] == tool("tiffinfo b.tif").splitlines()[2:]
    tool("tiffcp -c none -s -f msb2lsb b.tif c.tif")
    assert np.array_equal(Image.open("c.tif"), adjusted(pixels))


@pytest.mark.parametrize("how", ["jpeg:90 -r 16", "jpeg:r:90 -r 24", "jpeg:90 -t -w 32 -l 48"])
def test_jpeg_keeps_its_quality_unless_one_is_given(how):
    Image.fromarray(scene()).save("plain.tif")
    tool(f"tiffcp -c {how} plain.tif a.tif")
    cudakit("brighten-image a.tif -o b.tif")
    brightened("a.tif", "c.tif", "--quality 30")
    a, b, c = (Image.open(io.BytesIO(Path(f"{name}.tif").read_bytes())) for name in "abc")
    assert b.tag_v2[347][:70] == a.tag_v2[347][:70] != c.tag_v2[347][:70]
    assert distance(b, adjusted(np.array(a))) < 1.5


def test_min_is_white_gets_brighter(tifffile):
    pixels = samples(1, 16)[..., 0]
    tifffile.imwrite("a.tif", ~pixels, photometric="miniswhite")
    brightened("a.tif", "b.tif")
    assert np.array_equal(~tifffile.imread("b.tif"), adjusted(pixels))


def test_premultiplied_colours_stay_within_their_alpha(tifffile):
    straight = samples(4, 16)
    alpha = straight[..., 3:] / 65535
    stored = np.dstack([np.round(straight[..., :3] * alpha), straight[..., 3]]).astype(np.uint16)
    tifffile.imwrite("a.tif", stored, photometric="rgb", extrasamples=["assocalpha"])
    brightened("a.tif", "b.tif")
    found = tifffile.imread("b.tif")
    assert np.abs(found[..., :3] - adjusted(straight)[..., :3] * alpha).max() < 2.5
    assert np.array_equal(found[..., 3], stored[..., 3]) and (found <= found[..., 3:]).all()
    brightened("a.tif", "b.png", "--factor 1")
    assert distance(pngs.decode(Path("b.png").read_bytes()), straight) < 4


def test_extra_channels_are_left_alone(tifffile):
    pixels = samples(5)
    tifffile.imwrite("a.tif", pixels, photometric="rgb", planarconfig=1, extrasamples=[0, 0])
    brightened("a.tif", "b.tif")
    expected = np.dstack([adjusted(pixels[..., :3]), pixels[..., 3:]])
    assert np.array_equal(tifffile.imread("b.tif"), expected)
    assert "2 extra channels" in brightened("a.tif", "b.png")


def test_only_the_palette_changes():
    Image.fromarray(samples()).quantize(50).save("a.tif", compression="tiff_lzw")
    brightened("a.tif", "b.tif")
    brightened("a.tif", "b.png")
    a, b = Image.open("a.tif"), Image.open("b.tif")
    assert np.array_equal(a, b)
    for found in b.convert("RGB"), Image.open("b.png"):
        assert np.array_equal(found, adjusted(np.array(a.convert("RGB"))))


@pytest.mark.parametrize("compression", ["raw", "tiff_lzw"])
def test_every_page_is_brightened_and_held_to_the_limit(compression):
    pages = [samples(3, height=5), samples(1, height=50)[..., 0], samples(4, height=9)]
    first, *rest = map(Image.fromarray, pages)
    first.save("a.tif", save_all=True, append_images=rest, compression=compression)
    brightened("a.tif", "b.tif")
    found = [np.array(page) for page in ImageSequence.Iterator(Image.open("b.tif"))]
    assert len(found) == 3 and all(map(np.array_equal, found, map(adjusted, pages)))
    is_refused("45x50 is over the limit", "--max-pixels 2000")
    refused("brighten-image a.tif -o b.png", code=1, naming="several pages")


def test_reduced_copies_follow_but_are_not_counted(tifffile):
    pixels = samples()
    with tifffile.TiffWriter("a.tif") as file:
        file.write(pixels, subifds=2, compression="zlib")
        for step in 2, 4:
            file.write(pixels[::step, ::step], subfiletype=1, compression="zlib")
    assert report("brighten-image a.tif -o b.tif")["result"]["pixels"] == 37 * 45
    with tifffile.TiffFile("b.tif") as file:
        for step, level in zip([1, 2, 4], file.series[0].levels, strict=True):
            assert np.array_equal(level.asarray(), adjusted(pixels[::step, ::step]))
    assert "2 reduced images" in brightened("a.tif", "b.png")


def test_exif_and_the_profile_go_in_stay_and_come_out():
    profile, exif, note = icc_profile(), camera_exif(), b"offsets that count from the header"
    exif[0x8769] |= {0x927C: note}
    Image.fromarray(scene()).save("a.png", exif=exif, icc_profile=profile)
    for source, output in ("a.png", "b.tif"), ("b.tif", "c.tif"), ("c.tif", "d.jpg"):
        assert brightened(source, output) == ""
        assert_camera_exif(output)
        assert Image.open(output).info["icc_profile"] == profile
    assert Path("c.tif").read_bytes().index(note) == exif.tobytes()[6:].index(note)


@pytest.mark.parametrize("channels,depth", [(1, 16), (2, 8), (3, 16), (4, 8)])
def test_a_conversion_is_exact(tifffile, channels, depth):
    pixels = samples(channels, depth, height=300, width=500)
    pytest.importorskip("png").from_array(
        pixels.reshape(300, -1), f"{['L', 'LA', 'RGB', 'RGBA'][channels - 1]};{depth}"
    ).save("a.png")
    assert brightened("a.png", "b.tiff") == ""
    assert np.array_equal(tifffile.imread("b.tiff"), adjusted(pixels).squeeze())


def test_a_library_that_cannot_be_loaded_is_named(monkeypatch):
    Image.fromarray(samples()).save("a.tif")
    Path("libtiff.so.6").write_text("no library")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(Path.cwd()))
    if "(RPATH)" in tool(f"readelf -d {BINARY}"):
        pytest.skip("a bundle finds its own libtiff first")
    is_refused("the package libtiff6")


def test_no_change_keeps_the_bytes():
    Image.fromarray(samples()).save("a.tif", compression="tiff_adobe_deflate")
    brightened("a.tif", "b.tif", "--factor 1")
    assert Path("b.tif").read_bytes() == Path("a.tif").read_bytes()


def test_what_is_dropped_is_named(tifffile):
    tifffile.imwrite("a.tif", samples(), compression="zlib", extratags=[(37724, 7, 9, b"L" * 9)])
    assert "Photoshop layers" in brightened("a.tif", "b.tif")
    assert b"L" * 9 not in Path("b.tif").read_bytes()
    refused("brighten-image a.tif --in-place", code=1, naming="would lose its Photoshop layers")

    tifffile.imwrite("a.tif", samples(), compression="zlib")
    Path("a.tif").write_bytes(Path("a.tif").read_bytes() + b"x" * 70000)
    said = brightened("a.tif", "b.tif")
    assert "dropped 70000 bytes" in said
    refused("brighten-image a.tif --in-place", code=1, naming="would lose 70000 bytes")


@pytest.mark.parametrize(
    "naming,dtype,channels,options",
    [
        ("floating-point", "f4", 3, dict(photometric="rgb")),
        ("signed", "i2", 1, {}),
        ("32 bits", "u4", 1, {}),
        ("black and white", "?", 1, {}),
        ("CMYK", "u1", 4, dict(photometric="separated")),
        ("Lab", "u1", 3, dict(photometric="cielab")),
        ("5 bands", "u1", 5, dict(photometric="minisblack", planarconfig="contig")),
        ("raw file (DNG)", "u1", 3, dict(extratags=[(50706, "B", 4, (1, 4, 0, 0))])),
        ("ImageJ stack", "u1", 1, dict(imagej=True, truncate=True)),
    ],
)
def test_other_kinds_are_refused_by_name(tifffile, naming, dtype, channels, options):
    pixels = samples(channels).astype(dtype).squeeze()
    tifffile.imwrite("a.tif", np.stack([pixels] * 3) if "imagej" in options else pixels, **options)
    is_refused(naming)


def test_a_raw_file_behind_a_preview_is_refused(tifffile):
    with tifffile.TiffWriter("a.tif") as file:
        file.write(samples(), subifds=1, subfiletype=1)
        file.write(samples(1, 16)[..., 0], photometric="cfa")
    is_refused("camera's raw file")


@pytest.mark.parametrize(
    "tags,naming",
    [
        ({256: 2**30}, "cannot fit in its data"),
        ({257: 2**30}, "too few strips"),
        ({256: 0}, "no valid width"),
        ({273: 2**31}, "past the end"),
        ({273: 20}, "is damaged"),
        ({279: 2000}, "is damaged"),
        ({259: 34712}, "JPEG 2000"),
    ],
)
def test_a_header_that_lies(tags, naming):
    Image.fromarray(samples()).save("a.tif", compression="tiff_adobe_deflate")
    for tag, value in tags.items():
        set_tag("a.tif", tag, value)
    is_refused(naming)


def test_a_tile_is_held_to_the_limit(tifffile):
    tifffile.imwrite("a.tif", samples(), tile=(512, 512), compression="zlib")
    is_refused("tile of 512x512 is over the limit", "--max-pixels 10000")


@pytest.mark.parametrize("compression", ["raw", "tiff_lzw"])
def test_a_file_that_is_cut_short(compression):
    Image.fromarray(samples()).save("a.tif", compression=compression)
    whole = Path("a.tif").read_bytes()
    for size in 6, 100, len(whole) // 2:
        Path("a.tif").write_bytes(whole[:size])
        is_refused("cut short")


def test_jpeg_data_that_ends_early():
    Image.fromarray(samples()).save("a.tif", compression="jpeg")
    set_tag("a.tif", 279, 200)
    is_refused("is damaged")


def test_pages_in_a_loop():
    Image.fromarray(samples()).save("a.tif")
    file = bytearray(Path("a.tif").read_bytes())
    struct.pack_into("<I", file, 10 + 12 * file[8], 8)
    Path("a.tif").write_bytes(file)
    is_refused("loop")


@pytest.mark.parametrize("compression", ["raw", "tiff_lzw", "packbits", "jpeg"])
def test_random_damage(compression):
    page = Image.fromarray(samples(height=8, width=8))
    page.save("a.tif", compression=compression, save_all=True, append_images=[page])
    damage_is_survived("a.tif")


def test_pages_are_measured_as_one_image_and_reduced_copies_are_not(tifffile):
    with tifffile.TiffWriter("a.tif") as file:
        file.write(np.full((8, 8), 250, np.uint8), subfiletype=1)
        file.write(np.full((8, 8), 40, np.uint8))
        file.write(np.full((8, 8, 3), 80 * 257, np.uint16))
    entry = report("brighten-image a.tif -o b.tif --target 100 --verify")["files"][0]
    assert entry["before"]["brightness"] == pytest.approx(60, abs=0.1)
    first, second = (tifffile.imread("b.tif", key=page).mean() for page in [1, 2])
    assert (first + second / 257) / 2 == pytest.approx(100, abs=1)


def test_a_target_that_premultiplying_spoils_gets_a_warning():
    tifffile = pytest.importorskip("tifffile")
    faint = np.full((8, 8, 4), (1, 1, 1, 8), "u1")
    tifffile.imwrite("a.tif", faint, photometric="rgb", extrasamples=["assocalpha"])
    assert (
        "rounds its brightness to 128.0"
        in cudakit("brighten-image a.tif -o b.tif --target 120").log
    )


@pytest.mark.parametrize("compression", [None, "zlib"])
@pytest.mark.parametrize(
    "no_data, factor, expected",
    [
        ("255", 1.2, [0, 12, 120, 254, 255]),
        ("100.0", 10, [0, 99, 100, 255, 255]),
        ("0", 0.01, [0, 1, 1, 2, 3]),
    ],
)
def test_no_data_stays_and_nothing_else_becomes_it(
    tifffile, no_data, factor, expected, compression
):
    row = np.array([[0, 10, 100, 230, 255]], "u1")
    tifffile.imwrite("a.tif", row, compression=compression, extratags=[(42113, "s", 0, no_data)])
    brightened("a.tif", "b.tif", f"--factor {factor}")
    assert tifffile.imread("b.tif").tolist() == [expected]


def test_no_data_is_not_measured(tifffile):
    tifffile.imwrite("a.tif", np.array([[0, 0, 0, 50]], "u1"), extratags=[(42113, "s", 0, "0")])
    brightened("a.tif", "b.tif", "--target 100")
    assert tifffile.imread("b.tif").tolist() == [[0, 0, 0, 100]]
