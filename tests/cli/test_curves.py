"""A stop doubles the light by the file's own curve, and a conversion keeps that curve."""

import io
import struct
import zlib
from pathlib import Path

import numpy as np
import pngs
import pytest
from harness import cudakit, refused, report
from PIL import Image, ImageCms

SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
RAMP = np.arange(256, dtype="u1").reshape(16, 16, 1).repeat(3, 2)


def profile(curve):
    """sRGB's, with that curve for all three colours."""
    data = bytearray(SRGB + bytes(-len(SRGB) % 4))
    for name in b"rTRC", b"gTRC", b"bTRC":
        struct.pack_into(">II", data, data.index(name, 128) + 4, len(data), len(curve))
    struct.pack_into(">I", data, 0, len(data) + len(curve))
    return bytes(data) + curve


def table(*entries):
    return profile(struct.pack(f">4s4xI{len(entries)}H", b"curv", len(entries), *entries))


def iccp(data):
    return b"iCCP", b"name\0\0" + zlib.compress(data)


def gama(value):
    return b"gAMA", struct.pack(">I", value)


def cicp(transfer, primaries=1, full=1):
    return b"cICP", bytes([primaries, transfer, 0, full])


def power(gamma):
    return lambda v: v**gamma


def srgb(v):
    return np.where(v <= 0.04045, v / 12.92, ((v + 0.055) / 1.055) ** 2.4)


def pq(v):
    root = v ** (1 / 78.84375)
    return (np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)) ** (1 / 0.1593017578)


def exposed(samples, light, stops, top=255):
    signals = np.linspace(0, 1, 200_001)
    return np.interp(light(samples / top) * 2.0**stops, light(signals), signals) * top


CURVES = [
    ([gama(100_000)], power(1)),
    ([gama(55_556)], power(1.8)),
    ([gama(45_455)], power(2.2)),
    ([gama(0)], srgb),
    ([gama(100_000), (b"sRGB", b"\0")], srgb),
    ([gama(100_000), iccp(SRGB)], srgb),
    ([iccp(b"no profile at all")], srgb),
    ([iccp(SRGB), cicp(16, 9)], pq),
    ([iccp(table()), cicp(13)], srgb),
    ([cicp(8)], power(1)),
    ([iccp(table())], power(1)),
    ([iccp(table(461))], power(461 / 256)),
    ([iccp(table(*np.rint(np.linspace(0, 1, 1024) ** 1.5 * 65535).astype(int)))], power(1.5)),
    ([iccp(profile(struct.pack(">4s8xI", b"para", int(2.6 * 65536))))], power(2.6)),
]


@pytest.mark.parametrize("stops", [1, -1.5])
def test_each_file_of_a_batch_has_its_own_curve(stops, device):
    Path("in").mkdir()
    for k, (chunks, _) in enumerate(CURVES):
        Path(f"in/{k}.png").write_bytes(pngs.build(RAMP, before=chunks))
    cudakit(f"brighten-image in --out-dir out --exposure {stops} --verify {device}")
    for k, (_, light) in enumerate(CURVES):
        found = pngs.decode(Path(f"out/{k}.png").read_bytes())
        assert np.abs(found - exposed(RAMP, light, stops)).max() < 0.6, k


def test_linear_samples_of_16_bits_are_halved_exactly():
    samples = np.arange(65536, dtype="u2").reshape(256, 256, 1)
    file = pngs.build(samples, 16, 0, before=[gama(100_000)])
    halved = pngs.decode(cudakit("brighten-image - -o - --exposure -1", stdin=file).raw)
    assert np.array_equal(halved, (samples.astype(int) + 1) // 2)


@pytest.mark.parametrize("name", ["a.jpg", "a.tif", "a.webp"])
def test_a_profile_counts_in_every_format(name):
    Image.new("RGB", (16, 16), (50,) * 3).save(name, icc_profile=table(), lossless=True)
    cudakit(f"brighten-image {name} -o b.png --exposure 1")
    assert Image.open("b.png").getpixel((0, 0)) == (100,) * 3


def test_what_is_chosen_is_in_the_files_own_stops():
    Path("a.png").write_bytes(pngs.build(RAMP // 8 + 25, before=[gama(100_000)]))
    (file,) = report("brighten-image a.png -o b.png --target 81")["files"]
    assert file["adjustment"]["exposure"] == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize("output", ["b.jpg", "b.tif", "b.webp"])
@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("chunk", [gama(100_000), cicp(8, 12), iccp(table())])
def test_a_conversion_carries_the_curve_as_a_profile(chunk, channels, output):
    grey = np.full((16, 16, channels), 50, "u1")
    Path("a.png").write_bytes(pngs.build(grey, 8, channels - 1, before=[chunk]))
    assert "drops" not in cudakit(f"brighten-image a.png -o {output} --factor 1").log
    with Image.open(output) as image:
        own = ImageCms.ImageCmsProfile(io.BytesIO(image.info["icc_profile"]))
        shown = ImageCms.profileToProfile(image, own, ImageCms.createProfile("sRGB"), 0, "RGB")
    assert shown.getpixel((0, 0)) == pytest.approx((122,) * 3, abs=1)


@pytest.mark.parametrize("chunk", [cicp(99), cicp(1, full=0)])
def test_a_curve_that_is_not_known_is_refused_where_it_matters(chunk):
    Path("a.png").write_bytes(pngs.build(RAMP, before=[chunk]))
    refused("brighten-image a.png -o b.png --lift 1", code=1, naming="transfer function")
    refused("brighten-image a.png -o b.tif", code=1, naming="transfer function")
    cudakit("brighten-image a.png -o b.png --factor 2")
