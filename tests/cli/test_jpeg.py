"""JPEG: the coding, the metadata and whatever follows the image are kept."""

import io
import struct
from pathlib import Path

import numpy as np
import pngs
import pytest
from harness import cudakit, refused, report
from PIL import Image


def picture(mode="RGB", size=(97, 61), seed=1):
    return (
        Image.fromarray(pngs.noise(seed, 6, 8).astype("u1"))
        .resize(size, Image.BICUBIC)
        .convert(mode)
    )


def encoded(image, format="JPEG", **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def segment(marker, data):
    return struct.pack(">BBH", 0xFF, marker, len(data) + 2) + data


def with_segments(file, *segments):
    return file[:2] + b"".join(segments) + file[2:]


def brightened(file, options=""):
    return cudakit("brighten-image - -o - " + options, stdin=file).raw


def assert_only_brightened(before, after, tolerance=3):
    old, new = Image.open(io.BytesIO(before)), Image.open(io.BytesIO(after))
    assert (new.mode, new.size, new.applist, new.layer) == (
        old.mode,
        old.size,
        old.applist,
        old.layer,
    )
    assert (new.quantization, new.info) == (old.quantization, old.info)
    expected = pngs.adjusted(np.array(old), 8, factor=1.2)
    assert np.abs(np.array(new, float) - expected).mean() < tolerance


@pytest.mark.parametrize(
    "mode,options",
    [("RGB", {"subsampling": k}) for k in range(3)]
    + [("RGB", {"progressive": True}), ("L", {"optimize": True})],
)
def test_the_coding_and_every_segment_are_kept(mode, options):
    exif = Image.Exif()
    exif[0x0112] = 6
    file = encoded(picture(mode), quality=92, exif=exif, icc_profile=b"icc" * 30_000, **options)
    xmp = segment(0xE1, b"http://ns.adobe.com/xap/1.0/\0<x/>")
    file = with_segments(file, xmp, segment(0xED, b"iptc\xff\xd9"), segment(0xFE, b"comment"))
    result = brightened(file)
    assert_only_brightened(file, result)
    assert Image.open(io.BytesIO(result)).getexif()[0x0112] == 6


@pytest.mark.parametrize("mode", ["RGB", "L"])
def test_a_large_image_coded_in_bands(mode):
    file = encoded(picture(mode, (4001, 2203)), quality=90)
    in_bands, whole = brightened(file), brightened(file, "--compression small")
    assert_only_brightened(file, in_bands)
    assert b"\xff\xd2" in in_bands and len(whole) < len(in_bands)
    assert np.array_equal(Image.open(io.BytesIO(in_bands)), Image.open(io.BytesIO(whole)))


def test_quality_replaces_the_tables():
    result = brightened(encoded(picture(), quality=95), "--quality 40")
    expected = Image.open(io.BytesIO(encoded(picture(), quality=40))).quantization
    assert Image.open(io.BytesIO(result)).quantization == expected


def test_a_quantisation_step_of_zero_is_taken_as_one():
    file = encoded(picture())
    last_step = file.index(b"\xff\xdb") + 68
    result = brightened(file[:last_step] + b"\0" + file[last_step + 1 :])
    assert Image.open(io.BytesIO(result)).quantization[0][63] == 1


def test_the_loss_is_mentioned_once():
    for name in ["a.jpg", "b.JPEG"]:
        picture().save(name)
    assert cudakit("brighten-image . --out-dir out").log.count("loses a little quality") == 1


def test_a_motion_photos_video_stays_at_the_end():
    video = b"\0\0\0\x18ftypmp42" + b"\xff\xd9\xff\xd8" * 50
    Path("a.jpg").write_bytes(encoded(picture()) + video)
    cudakit("brighten-image a.jpg --in-place")
    assert Path("a.jpg").read_bytes().endswith(b"\xff\xd9" + video)


def with_gain_map(order, shift=0):
    first, second = encoded(picture(), optimize=True), encoded(picture("L", (20, 10)))

    def index(size):
        fields = struct.pack(
            order + "H" + "HHII" * 2 + "I", 2, 0xB001, 4, 1, 2, 0xB002, 7, 32, 38, 0
        )
        entries = struct.pack(
            order + "8I", 0x30000, size, 0, 0, 0, len(second), size - 10 + shift, 0
        )
        tiff = (b"II" if order == "<" else b"MM") + struct.pack(order + "HI", 42, 8)
        return segment(0xE2, b"MPF\0" + tiff + fields + entries)

    return with_segments(first, index(len(first) + len(index(10)))) + second, second


@pytest.mark.parametrize("order", "<>")
def test_the_index_still_finds_a_gain_map(order):
    file, second = with_gain_map(order)
    result = brightened(file)
    assert len(result) != len(file) and result.endswith(second)
    first, gain_map = Image.open(io.BytesIO(result)).mpinfo[0xB002]
    assert first["Size"] == len(result) - len(second)
    assert result[result.index(b"MPF\0") + 4 + gain_map["DataOffset"] :] == second


@pytest.mark.parametrize(
    "file",
    [
        with_gain_map("<", shift=100_000)[0],
        with_segments(encoded(picture()), segment(0xE1, b"Exif\0\0II*\0")) + encoded(picture()),
    ],
    ids=["damaged index", "private preview"],
)
def test_offsets_that_cannot_be_kept_warn_and_refuse_in_place(file):
    Path("a.jpg").write_bytes(file)
    assert "offsets to it may be wrong" in cudakit("brighten-image a.jpg -o b.jpg").log
    assert "use --out-dir" in cudakit("brighten-image a.jpg --in-place", code=1).log
    assert Path("a.jpg").read_bytes() == file


def damaged_files():
    good = encoded(picture())
    in_scans = encoded(picture(), progressive=True)
    size_at = good.index(b"\xff\xc0") + 5
    return {
        "cut short": good[:-300],
        "premature end": good[:-300] + b"\xff\xd9",
        "extraneous": good[:-2] + b"\1" * 100 + b"\xff\xd9",
        "cannot hold": good[:size_at] + b"\x70\0\x70\0" + good[size_at + 4 :],
        "scans are missing": in_scans[: in_scans.rindex(b"\xff\xda")] + b"\xff\xd9",
        "CMYK": encoded(picture("CMYK")),
    }


@pytest.mark.parametrize("cause,file", damaged_files().items(), ids=list(damaged_files()))
def test_refusals(cause, file):
    Path("a.jpg").write_bytes(file)
    refused("brighten-image a.jpg -o b.jpg", code=1, naming=cause)


def test_public_files(data):
    files = report("brighten-image --out-dir out", data / "jpeg", code=1)["files"]
    assert len(files) == 6
    for file in files:
        if "cmyk" in file["input"]:
            assert "CMYK" in file["error"]
        else:
            assert_only_brightened(
                Path(file["input"]).read_bytes(), Path(file["output"]).read_bytes(), 6
            )
