"""Making a picture ready to send: --max-size and --background."""

import io
import json
import struct
from pathlib import Path

import numpy as np
import pictures
import pngs
import pytest
from harness import cudakit, files_here, refused, report
from PIL import Image, ImageOps
from scenes import load, save, scene
from test_embedded_images import encoded, exif_with_thumbnail, grey, last_jpeg_in

ONLY = "--factor 1"


def lanczos(image, size):
    return np.asarray(image.resize(size, Image.LANCZOS))


@pytest.mark.parametrize(
    "most, size", [(100, (100, 67)), (299, (299, 199)), (7, (7, 5)), (1, (1, 1))]
)
def test_shrinking_is_lanczos(most, size, device):
    save("a.png", scene(1, 1, (300, 200)))
    cudakit(f"brighten-image a.png -o b.png {ONLY} --max-size {most} --verify {device}")
    assert np.abs(load("b.png") - lanczos(Image.open("a.png"), size).astype(int)).max() <= 2


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".webp", ".tif"])
def test_what_is_small_enough_keeps_its_bytes(suffix, device):
    save(f"a{suffix}", scene(1))
    cudakit(
        f"brighten-image a{suffix} -o b{suffix} {ONLY} --max-size 64 --background white {device}"
    )
    assert Path(f"a{suffix}").read_bytes() == Path(f"b{suffix}").read_bytes()


@pytest.mark.parametrize("colour, depth", pngs.KINDS)
def test_every_kind_of_png_shrinks(colour, depth, device):
    stored = pngs.noise(depth, 40, 60, pngs.CHANNELS[colour], depth)
    palette = (
        [(b"PLTE", pngs.noise(1, 1, 2**depth).astype("u1").tobytes())] if colour == 3 else []
    )
    Path("a.png").write_bytes(pngs.build(stored, depth, colour, True, before=palette))
    cudakit(f"brighten-image a.png -o b.png {ONLY} --max-size 30 --verify {device}")
    shrunk = pngs.decode(Path("b.png").read_bytes())
    assert shrunk.shape == (20, 30, 3 if colour == 3 else stored.shape[2])
    assert shrunk.mean() == pytest.approx(2 ** max(depth, 8) / 2, rel=0.5 if colour == 3 else 0.06)


def test_a_transparent_edge_gets_no_fringe(device):
    samples = np.full((90, 90, 4), (0, 255, 0, 0), "u1")
    samples[20:71, 20:71] = (200, 30, 30, 255)
    save("a.png", samples)
    cudakit(f"brighten-image a.png -o b.png {ONLY} --max-size 37 {device}")
    shrunk = load("b.png")
    assert np.abs(shrunk[shrunk[..., 3] > 0][:, :3] - np.array([200, 30, 30])).max() <= 1


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".tif"])
@pytest.mark.parametrize("target", ["", ".jpg", ".png"])
def test_the_result_is_upright_and_says_its_size(suffix, target, device):
    image = Image.fromarray(pictures.scene())
    Path("in").mkdir()
    for orientation in range(1, 9):
        exif = pictures.camera_exif(orientation)
        exif[0x8769] |= {0xA002: 96, 0xA003: 64}
        options = {"quality": 95} if suffix != ".tif" else {}
        image.save(f"in/{orientation}{suffix}", exif=exif.tobytes(), **options)
    converting = f"--out-format {target[1:]}" if target else ""
    job = f"brighten-image in --out-dir out {ONLY} --max-size 48 --verify {converting} {device}"
    for orientation, file in enumerate(report(job)["files"], 1):
        image.getexif()[0x0112] = orientation
        size = (32, 48) if orientation > 4 else (48, 32)
        result = Image.open(file["output"])
        exif = result.getexif()
        assert (exif[0x010F], exif.get(0x0112, 1)) == ("Maker", 1)
        assert (exif.get_ifd(0x8769)[0xA002], exif.get_ifd(0x8769)[0xA003]) == size
        assert pictures.distance(result, lanczos(ImageOps.exif_transpose(image), size)) < 3


@pytest.mark.parametrize("suffix", [".bmp", ".tga", ".ppm"])
def test_the_plain_formats_shrink(suffix):
    save(f"a{suffix}", pictures.scene())
    cudakit(f"brighten-image a{suffix} --in-place {ONLY} --max-size 48 --yes")
    assert (
        pictures.distance(load(f"a{suffix}"), lanczos(Image.fromarray(pictures.scene()), (48, 32)))
        < 0.5
    )


def test_each_page_and_each_frame_shrinks():
    pages = [Image.fromarray(scene(k, 1, (64, 48))) for k in range(3)]
    for name in "a.tif", "a.png", "a.webp":
        pages[0].save(name, save_all=True, append_images=pages[1:], lossless=True)
        cudakit(f"brighten-image {name} -o b{name} {ONLY} --max-size 32")
        result = Image.open(f"b{name}")
        for k, page in enumerate(pages):
            result.seek(k)
            assert pictures.distance(result.convert("RGB"), lanczos(page, (32, 24))) < 0.5


def test_a_thumbnail_turns_with_its_image(device):
    small = encoded(Image.fromarray(pictures.scene(3, 16, 24)))
    head = b"Exif\0\0II*\0" + struct.pack("<IHHHIII", 8, 1, 0x112, 3, 1, 6, 26)
    exif = head + struct.pack("<HHHIIHHIII", 2, 0x201, 4, 1, 56, 0x202, 4, 1, len(small), 0) + small
    save("a.jpg", pictures.scene(), exif=exif)
    cudakit(f"brighten-image a.jpg -o b.jpg --shadows 2 --max-size 48 {device}")
    result = Image.open("b.jpg")
    assert pictures.distance(last_jpeg_in(result.info["exif"]), lanczos(result, (16, 24))) < 5


def test_xmp_says_the_new_size():
    xmp = (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-'
        'syntax-ns#"><rdf:Description xmlns:exif="http://ns.adobe.com/exif/1.0/" '
        'exif:PixelXDimension="200"><exif:PixelYDimension>100</exif:PixelYDimension>'
        "</rdf:Description></rdf:RDF></x:xmpmeta>"
    )
    label = b"http://ns.adobe.com/xap/1.0/\0"
    file = encoded(Image.new("RGB", (200, 100)), exif=label + xmp.encode())
    Path("a.jpg").write_bytes(file)
    cudakit("brighten-image a.jpg -o b.jpg --max-size 50")
    (tags,) = json.loads(pictures.tool("exiftool -j -XMP:all b.jpg"))
    assert (tags["ExifImageWidth"], tags["ExifImageHeight"]) == (50, 25)


def test_a_gain_map_is_dropped_and_named(device):
    file = encoded(grey(side=64), "MPO", save_all=True, append_images=[grey(70)])
    at = file.rindex(b"\xff\xd8\xff")
    Path("a.jpg").write_bytes(file[: at + 2] + b"\xff\xfe\0\x0ehdr-gain-map" + file[at + 2 :])
    assert "gain map" in cudakit(f"brighten-image a.jpg -o b.jpg --max-size 32 {device}").log
    result = Path("b.jpg").read_bytes()
    assert result.count(b"\xff\xd8\xff") == 1 and b"MPF\0" not in result
    refused("brighten-image a.jpg --in-place --max-size 32 -q", code=1, naming="--yes")


@pytest.mark.parametrize("colour, rgb", [("white", 255), ("BLACK", 0), ("#20A0ff", (32, 160, 255))])
@pytest.mark.parametrize("mode", ["RGBA", "LA"])
def test_transparency_is_flattened_after_the_adjustment(colour, rgb, mode, device):
    Image.fromarray(pictures.samples(4)).convert(mode).save("a.png")
    cudakit(f"brighten-image a.png -o b.png --factor 0.5 --background {colour} --verify {device}")
    source = pngs.adjusted(np.asarray(Image.open("a.png").convert("RGBA")), 8, factor=0.5)
    alpha = source[..., 3:] / 255
    assert "A" not in Image.open("b.png").mode
    found = np.asarray(Image.open("b.png").convert("RGB"))
    assert np.abs(found - (source[..., :3] * alpha + np.array(rgb) * (1 - alpha))).max() <= 0.51


def test_a_transparent_image_becomes_a_jpeg_only_on_a_background(device):
    save("a.png", np.zeros((16, 16, 4), "u1"))
    refused("brighten-image a.png -o b.jpg -q", code=1, naming="--background")
    cudakit(f"brighten-image a.png -o b.jpg --background white {device}")
    assert load("b.jpg").min() == 255


def test_a_rehearsal_writes_nothing_and_shards_agree():
    for k in range(4):
        small = encoded(grey(side=8))
        exif = exif_with_thumbnail((0x201, None), (0x202, len(small)), data=small)
        save(f"in/{k}.jpg", scene(k, 0.2), exif=exif)
    job = "brighten-image in --auto --max-size 40 --strip gps"
    before = files_here()
    assert cudakit(f"{job} --out-dir whole --dry-run").out.count("whole") == 4
    assert files_here() == before
    cudakit(f"{job} --out-dir whole")
    for k in 1, 2:
        cudakit(f"{job} --out-dir parts --shard {k}/2 --journal j")
    assert files_here("parts") == files_here("whole")
    assert Image.open(io.BytesIO(files_here("whole")["0.jpg"])).size == (40, 30)
