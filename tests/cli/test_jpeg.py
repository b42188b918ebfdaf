"""JPEG: the coding, the metadata and whatever follows the image are kept."""

import io
import struct
from pathlib import Path

import numpy as np
import pngs
import pytest
from harness import cudakit, files_here, refused, report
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
    assert (new.mode, new.size, new.layer) == (old.mode, old.size, old.layer)
    assert new.quantization == old.quantization
    if b"\xff\xd8\xff" in old.info.get("exif", b""):  # A thumbnail is brightened too.
        assert dict(new.getexif()) == dict(old.getexif())
        for image in old, new:
            image.applist.remove(("APP1", image.info.pop("exif")))
    if 0x040C in old.info.get("photoshop", {}):  # So is Photoshop's.
        for image in old, new:
            del image.info["photoshop"][0x040C]
            image.applist = [(n, len(data) if n == "APP13" else data) for n, data in image.applist]
    assert (new.applist, new.info) == (old.applist, old.info)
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


def test_a_table_after_the_only_scan_changes_nothing():
    file = encoded(picture())
    table = b"\xff\xdb\x00\x43\x01" + bytes([99] * 64)
    results = {
        cudakit(f"brighten-image - -o - --threads {threads}", stdin=each).raw
        for each in (file, file[:-2] + table + file[-2:])
        for threads in (1, 4)
    }
    assert len(results) == 1


def test_one_file_logs_three_lines_and_no_warning():
    picture().save("a.jpg")
    lines = cudakit("brighten-image a.jpg -o b.jpg --lift 0.5").log.splitlines()
    assert [line[:8].strip() for line in lines] == ["device", "pixels", "time ms"]
    assert "1 done" in cudakit("brighten-image a.jpg -o b.jpg -v").log


@pytest.mark.parametrize("options", ["", "--lift 1", "--max-size 900"])
def test_the_bytes_are_the_same_on_any_number_of_threads(options):
    noise = np.random.default_rng(1).integers(0, 200, (150, 200, 3), np.uint8)
    Image.fromarray(noise).resize((1501, 1003)).save("a.jpg")
    results = set()
    for threads in 1, 2, 16:
        cudakit(f"brighten-image a.jpg -o b.jpg --device cpu --threads {threads} {options}")
        results.add(Path("b.jpg").read_bytes())
    assert len(results) == 1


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
    assert "dropped the way to" in cudakit("brighten-image a.jpg -o b.jpg").log
    assert "use --out-dir" in cudakit("brighten-image a.jpg --in-place", code=1).log
    assert Path("a.jpg").read_bytes() == file


def with_restarts(size=(96, 64), units=3):
    """Each interval is coded as an image of its own, since an older Pillow writes no restarts."""
    image, step = picture(size=size), 16 * units
    tiles = [
        encoded(image.crop((x, y, x + step, y + 16)), quality=92)
        for y in range(0, size[1], 16)
        for x in range(0, size[0], step)
    ]
    whole = encoded(image, quality=92)
    scan = whole.index(b"\xff\xda")
    coded = b"".join(tile[scan + 14 : -1] + bytes([0xD0 + k % 8]) for k, tile in enumerate(tiles))
    interval = segment(0xDD, struct.pack(">H", units))
    return whole[:scan] + interval + whole[scan : scan + 14] + coded[:-1] + b"\xd9"


@pytest.mark.parametrize("size,units", [((96, 64), 3), ((4032, 2208), 28)], ids=["whole", "bands"])
def test_the_restart_interval_is_kept(size, units):
    file = with_restarts(size, units)
    result = brightened(file)
    assert segment(0xDD, struct.pack(">H", units)) in result
    assert_only_brightened(file, result)
    assert "warns" not in cudakit("brighten-image - -o b.ppm", stdin=result).log


def test_an_adjustment_that_changes_no_sample_keeps_the_bytes():
    file, white = encoded(picture(), optimize=True), encoded(
        Image.new("L", (9, 9), 255), optimize=True
    )
    for source, options in [(file, "--factor 1"), (file, "--offset 0.3 --codec stb"), (white, "")]:
        result = cudakit("brighten-image - -o - " + options, stdin=source)
        assert result.raw == source
    assert brightened(file, "--factor 1 --quality 50") != file
    assert brightened(file, "--factor 1 --compression small") != file
    refused("brighten-image - -o - --factor 1", stdin=file[:-99], code=1, naming="cut short")


def flawed_files():
    good, in_scans = with_restarts(), encoded(picture(size=(96, 64)), quality=92, progressive=True)
    return {
        "stray bytes follow its last block": good[:-2] + b"\1" * 100 + good[-2:],
        "before marker 0xc0": good.replace(b"\xff\xc0", b"pad\xff\xc0", 1),
        "Premature end": good[:-2],
        "end of JPEG file": in_scans[:-2] + bytes(512),
        "JFIF revision": good.replace(b"JFIF\0\1", b"JFIF\0\7"),
        "Adobe": with_segments(good[:2] + good[20:], segment(0xEE, b"Adobe\0d\0\0\0\0\x09")),
        "Invalid SOS": good.replace(b"\x11\0\x3f\0", b"\x11\0\0\0", 1),
        "instead of RST1": good.replace(b"\xff\xd1", b"\xff\xd5", 1),
    }


@pytest.mark.parametrize("flaw,file", flawed_files().items(), ids=list(flawed_files()))
def test_a_flaw_that_costs_no_pixel_gets_a_warning(flaw, file):
    result = cudakit("brighten-image - -o -", stdin=file)
    assert flaw in result.log
    expected = Image.open(io.BytesIO(brightened(with_restarts())))
    assert np.array_equal(Image.open(io.BytesIO(result.raw)), expected)


def test_progressive_scans_may_leave_out_the_last_bits():
    file = encoded(picture(), progressive=True)
    file = file[: file.rindex(b"\xff\xc4")] + b"\xff\xd9"
    assert_only_brightened(file, brightened(file))


def test_stb_is_not_trusted_with_a_file_that_has_no_end():
    cut = encoded(picture())[:-300]
    refused("brighten-image - -o - --codec stb", stdin=cut, code=1, naming="--codec auto")


def damaged_files():
    good = encoded(picture())
    in_scans = encoded(picture(), progressive=True)
    size_at = good.index(b"\xff\xc0") + 5
    return {
        "cut short": good[:-300],
        "premature end": good[:-300] + b"\xff\xd9",
        "it ends before": good[:-300] + bytes(5000),
        "instead of RST": with_restarts().replace(b"\xff\xd1", b"\xff\xd2", 1),
        "cannot hold": good[:size_at] + b"\x70\0\x70\0" + good[size_at + 4 :],
        "before the end of the image": in_scans[: in_scans.rindex(b"\xff\xc4")],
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


@pytest.mark.parametrize("options", ["", "--compression small", "--quality 60", "--factor 1"])
def test_a_batch_in_strips_gives_the_bytes_of_whole_images(options):
    Path("in").mkdir()
    for k, size in enumerate([(97, 61), (33, 16), (5, 1), (64, 170)]):
        file = encoded(
            picture("L" if k == 1 else "RGB", size), subsampling=k % 3, progressive=k == 3
        )
        Path(f"in/{k}.jpg").write_bytes(file)
    strips = report(f"brighten-image in --out-dir strips --threads 1 {options}")
    whole = report(f"brighten-image in --out-dir whole --threads 8 {options}")
    assert files_here("strips") == files_here("whole") and strips["result"] == whole["result"]


@pytest.mark.parametrize("lost", [2048, None])
def test_zeros_in_the_place_of_image_data_are_no_padding(lost):
    file = bytearray(encoded(Image.fromarray(pngs.noise(1, 200, 200).astype("u1")), quality=90))
    middle = len(file) // 2
    end = middle + lost if lost else len(file) - 2
    file[middle:end] = bytes(end - middle)
    Path("a.jpg").write_bytes(file)
    refused("brighten-image a.jpg --in-place", code=1, naming="JPEG")


def test_data_after_a_missing_end_marker_is_not_lost_in_place():
    Path("a.jpg").write_bytes(encoded(picture())[:-2] + b"precious" * 50)
    refused("brighten-image a.jpg --in-place", code=1, naming="use --out-dir")
    assert "dropped the data after" in str(report("brighten-image a.jpg --out-dir out")["warnings"])
