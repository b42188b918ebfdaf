"""Every picture in a file is brightened with it, and several files in one are refused."""

import io
import struct
from pathlib import Path

import numpy as np
import pytest
from harness import cudakit, refused
from PIL import Image


def grey(value=50, side=16, mode="RGB"):
    return Image.new(mode, (side, side), (value,) * len(mode))


def encoded(image, kind="JPEG", **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def value(image):
    return image.convert("RGB").getpixel((0, 0))[0]


def last_jpeg_in(data):
    return Image.open(io.BytesIO(data[data.rindex(b"\xff\xd8\xff") :]))


def exif_with_thumbnail(*fields, data):
    """The second directory has these fields; a value of None stands for where the data is."""
    start = 14 + 2 + 12 * len(fields) + 4
    entries = [struct.pack("<HHII", tag, 4, 1, start if n is None else n) for tag, n in fields]
    head = b"Exif\0\0II*\0" + struct.pack("<IHIH", 8, 0, 14, len(fields))
    return head + b"".join(entries) + bytes(4) + data


def test_every_view_of_a_multi_picture_file(device):
    """Its index lists a stereo pair, a gain map in grey and a preview."""
    parts = [encoded(image) for image in (grey(70), grey(80, 8, "L"), grey(90, 8))]
    first = encoded(grey())
    sizes = [len(first) + 4 + 4 + 8 + 30 + 64, *map(len, parts)]
    starts = [0, *(sum(sizes[:k]) - 10 for k in (1, 2, 3))]
    entries = zip([0x30000, 0x20002, 0, 0x10001], sizes, starts)
    index = b"MPF\0II*\0" + struct.pack("<IHHHIIHHIII", 8, 2, 0xB001, 4, 1, 4, 0xB002, 7, 64, 38, 0)
    index += b"".join(struct.pack("<4I", *entry, 0) for entry in entries)
    segment = b"\xff\xe2" + struct.pack(">H", len(index) + 2) + index
    Path("a.jpg").write_bytes(first[:2] + segment + first[2:] + b"".join(parts))
    cudakit(f"brighten-image a.jpg --in-place --factor 2 --quality 98 {device}")
    file = Path("a.jpg").read_bytes()
    entries = Image.open("a.jpg").mpinfo[0xB002]
    images = [file] + [file[10 + entry["DataOffset"] :][: entry["Size"]] for entry in entries[1:]]
    assert [value(Image.open(io.BytesIO(each))) for each in images] == [100, 140, 80, 180]
    sizes = [entry["Size"] for entry in entries]
    assert sum(sizes) == Path("a.jpg").stat().st_size


def test_a_gain_map_in_colour_is_left_alone():
    file = encoded(grey(), "MPO", save_all=True, append_images=[grey(70)])
    at = file.rindex(b"\xff\xd8\xff")
    file = file[: at + 2] + b"\xff\xfe\0\x0ehdr-gain-map" + file[at + 2 :]
    assert cudakit("brighten-image - -o - --factor 2", stdin=file).raw.endswith(file[at:])


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
def test_the_exif_thumbnail(kind, device):
    small = encoded(grey(side=8))
    exif = exif_with_thumbnail((0x201, None), (0x202, len(small)), data=small)
    file = encoded(grey(), kind, exif=exif)
    result = cudakit(f"brighten-image - -o - --factor 2 {device}", stdin=file).raw
    assert value(last_jpeg_in(Image.open(io.BytesIO(result)).info["exif"])) == 100


def test_an_uncompressed_thumbnail():
    exif = exif_with_thumbnail((0x103, 1), (0x106, 2), (0x111, None), (0x117, 12), data=b"2" * 12)
    result = cudakit("brighten-image - -o - --factor 2", stdin=encoded(grey(), exif=exif)).raw
    assert Image.open(io.BytesIO(result)).info["exif"].endswith(bytes([100]) * 12)


def photoshop_resources():
    small = encoded(grey(side=8), comment=b"") + bytes(8)
    return b"8BIM\x04\x0c\0\0" + struct.pack(">I", 28 + len(small)) + bytes(28) + small


def test_photoshops_thumbnail_in_a_jpeg(device):
    data = b"Photoshop 3.0\0" + photoshop_resources()
    file = encoded(grey())
    file = file[:2] + b"\xff\xed" + struct.pack(">H", 2 + len(data)) + data + file[2:]
    result = Image.open(
        io.BytesIO(cudakit(f"brighten-image - -o - --factor 2 {device}", stdin=file).raw)
    )
    assert value(last_jpeg_in(result.info["photoshop"][0x040C])) == 100


@pytest.mark.parametrize("compression", [None, "zlib"])
def test_photoshops_thumbnail_and_the_greatest_sample_in_a_tiff(compression):
    tifffile = pytest.importorskip("tifffile")
    resources = photoshop_resources()
    tags = [(34377, "B", len(resources), resources, True), (281, "H", 1, 50, True)]
    tifffile.imwrite("a.tif", np.full((8, 8), 50, "u1"), compression=compression, extratags=tags)
    cudakit("brighten-image a.tif --in-place --factor 2")
    assert value(last_jpeg_in(Path("a.tif").read_bytes())) == 100
    assert Image.open("a.tif").tag_v2[281] == (100,)


@pytest.mark.parametrize(
    "kinds", ["PNG PNG", "JPEG JPEG", "BMP BMP", "WEBP WEBP", "TIFF TIFF", "JPEG PNG", "PNG PPM"]
)
def test_joined_files_are_refused(kinds):
    exif = Image.Exif()
    exif[0x010F] = "a maker"
    film = b"".join(encoded(grey(), kind, exif=exif.tobytes()) for kind in kinds.split())
    Path("film").write_bytes(film)
    refused("brighten-image film -o -", code=1, naming="a second image")
