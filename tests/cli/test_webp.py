"""WebP, against Pillow and libwebp's own tools."""

import struct
from pathlib import Path

import numpy as np
import pngs
import pytest
from harness import refused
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
from PIL import Image, ImageOps, ImageSequence, features

pytestmark = pytest.mark.skipif(not features.check("webp"), reason="needs a Pillow with WebP")


def adjusted(image):
    return pngs.adjusted(np.array(image), 8, factor=1.2)


def chunks_of(name):
    file, at, found = Path(name).read_bytes(), 12, {}
    while at < 8 + struct.unpack_from("<I", file, 4)[0]:
        size = struct.unpack_from("<I", file, at + 4)[0]
        found[file[at : at + 4]] = file[at + 8 : at + 8 + size]
        at += 8 + size + size % 2
    return found


def write_chunks(name, chunks):
    parts = [k + struct.pack("<I", len(v)) + v + bytes(len(v) % 2) for k, v in chunks.items()]
    body = b"WEBP" + b"".join(parts)
    Path(name).write_bytes(b"RIFF" + struct.pack("<I", len(body)) + body)


def is_refused(naming, options=""):
    refused(f"brighten-image a.webp -o b.webp {options}", code=1, naming=naming)


@pytest.mark.parametrize("options", ["", "--compression small", "--quality 50"])
def test_lossless_stays_exact_even_under_transparent_pixels(options):
    pixels = samples(4)
    pixels[::2, :, 3] = 0
    Image.fromarray(pixels).save("a.png")
    tool("cwebp -lossless -exact a.png -o a.webp")
    assert brightened("a.webp", "b.webp", options) == ""
    tool("dwebp b.webp -o b.png")
    assert np.array_equal(Image.open("b.png"), adjusted(pixels))


@pytest.mark.parametrize("quality", [30, 75, 95])
def test_lossy_stays_near_its_quality(quality):
    Image.fromarray(scene() + samples(height=64, width=96) // 6).save("a.webp", quality=quality)
    brightened("a.webp", "b.webp")
    sizes = []
    for step in -4, 4:
        brightened("a.webp", "c.webp", f"--quality {quality + step}")
        sizes.append(Path("c.webp").stat().st_size)
    assert sizes[0] < Path("b.webp").stat().st_size < sizes[1]
    assert list(chunks_of("b.webp")) == [b"VP8 "]
    assert distance(Image.open("b.webp"), adjusted(Image.open("a.webp"))) < 4


@pytest.mark.parametrize("lossless", [False, True])
def test_every_other_chunk_is_kept(lossless):
    extras = dict(exif=camera_exif().tobytes(), icc_profile=icc_profile(), xmp=b"<x/>")
    Image.fromarray(scene(4)).save("a.webp", lossless=lossless, **extras)
    write_chunks("a.webp", chunks_of("a.webp") | {b"ODD ": b"odd"})
    Path("a.webp").write_bytes(Path("a.webp").read_bytes() + b"trailer")
    assert brightened("a.webp", "b.webp") == ""
    a, b = chunks_of("a.webp"), chunks_of("b.webp")
    assert list(a) == list(b) and Path("b.webp").read_bytes().endswith(b"trailer")
    assert [kind for kind in a if a[kind] != b[kind]] == [b"VP8L" if lossless else b"VP8 "]
    assert distance(Image.open("b.webp"), adjusted(Image.open("a.webp"))) < 2

    assert "drops XMP, the ODD  chunk, the data after the image" in brightened("a.webp", "b.png")
    assert np.array_equal(Image.open("b.png"), adjusted(Image.open("a.webp")))
    assert_camera_exif("b.png")


@pytest.mark.parametrize("lossless", [False, True])
def test_every_frame_is_brightened(lossless):
    frames = [scene(), scene(), scene()[::-1]]
    frames[1][10:30, 20:40] = 99
    first, *rest = map(Image.fromarray, frames)
    timing = dict(duration=[10, 20, 30], loop=3)
    first.save("a.webp", save_all=True, append_images=rest, lossless=lossless, **timing)
    brightened("a.webp", "b.webp")
    a, b = Image.open("a.webp"), Image.open("b.webp")
    assert b.n_frames == 3
    for old, new in zip(ImageSequence.Iterator(a), ImageSequence.Iterator(b)):
        assert distance(new, adjusted(old)) <= (0 if lossless else 2.5)
        assert new.info == old.info
    refused("brighten-image a.webp -o b.png", code=1, naming="lose its frames; write a .webp")


@pytest.mark.parametrize("lossless", [False, True])
def test_no_change_keeps_the_bytes(lossless):
    Image.fromarray(scene()).save("a.webp", lossless=lossless)
    brightened("a.webp", "b.webp", "--factor 1")
    assert Path("b.webp").read_bytes() == Path("a.webp").read_bytes()


@pytest.mark.parametrize(
    "source,channels,options,kind",
    [
        ("a.png", 1, "", b"VP8L"),
        ("a.png", 2, "", b"VP8L"),
        ("a.png", 4, "", b"VP8L"),
        ("a.png", 4, "--quality 90", b"VP8 "),
        ("a.jpg", 3, "", b"VP8 "),
    ],
)
def test_a_conversion_is_lossy_only_if_its_source_or_the_user_is(source, channels, options, kind):
    profile = icc_profile()
    image = Image.fromarray(scene(channels).squeeze())
    image.save(source, exif=camera_exif(1), icc_profile=profile)
    assert brightened(source, "b.webp", options) == ""
    assert kind in chunks_of("b.webp") and chunks_of("b.webp")[b"ICCP"] == profile
    assert_camera_exif("b.webp", orientation=1)
    found, expected = Image.open("b.webp").convert("RGBA"), Image.open(source).convert("RGBA")
    assert distance(found, adjusted(expected)) <= (0 if kind == b"VP8L" else 2)
    assert "No error detected" in tool("webpinfo b.webp")


@pytest.mark.parametrize("orientation", [3, 6, 7])
def test_a_conversion_turns_the_pixels_since_viewers_will_not(orientation):
    Image.fromarray(scene()).save("a.png", exif=camera_exif(orientation))
    brightened("a.png", "b.webp", "--factor 1")
    assert distance(Image.open("b.webp"), ImageOps.exif_transpose(Image.open("a.png"))) == 0
    assert_camera_exif("b.webp", orientation=1)


def test_a_damaged_grey_profile_is_not_carried():
    Image.new("L", (4, 4)).save("a.png", icc_profile=bytes(16) + b"GRAY")
    brightened("a.png", "b.webp")
    assert b"ICCP" not in chunks_of("b.webp")


def test_the_limits():
    Image.new("L", (16384, 1)).save("a.png")
    refused("brighten-image a.png -o b.webp", code=1, naming="at most 16383 pixels a side")
    Image.fromarray(scene()).save("a.webp")
    is_refused("96x64 is over the limit", "--max-pixels 6000")


@pytest.mark.parametrize("lossless", [False, True])
def test_damage_is_named(lossless):
    Image.fromarray(samples()).save("a.webp", lossless=lossless, xmp=b"<x/>")
    whole, chunks = Path("a.webp").read_bytes(), chunks_of("a.webp")
    kind = b"VP8L" if lossless else b"VP8 "
    Path("a.webp").write_bytes(whole[:-20])
    is_refused("cut short")
    for change, naming in [
        ({kind: chunks[kind][:500]}, "corrupt or cut short"),
        ({kind: bytes(30)}, "no valid header"),
        ({b"VP8X": bytes(10)}, "disagree on the size"),
        ({b"ANMF": bytes(30)}, "whether it is animated"),
    ]:
        write_chunks("a.webp", chunks | change)
        is_refused(naming)


def test_random_damage():
    frames = [Image.fromarray(samples(4, height=8, width=8, seed=seed)) for seed in range(3)]
    frames[0].save("a.webp", save_all=True, append_images=frames[1:], allow_mixed=True)
    damage_is_survived("a.webp")
