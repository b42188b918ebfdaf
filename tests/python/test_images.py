import os
import signal
from pathlib import Path

import cudakit
import numpy as np
import pytest
from PIL import Image
from test_arrays import refused


def picture(seed=1, size=(203, 117)):
    coarse = np.random.default_rng(seed).integers(0, 70, (9, 12, 3), np.uint8)
    return Image.fromarray(coarse).resize(size, Image.BICUBIC)


def save_files():
    picture().save("a.jpg")
    picture(2).save("b.jpg", progressive=True)
    picture(3).convert("L").save("c.jpg")
    picture(4).convert("RGBA").save("d.png")
    picture(5).save("e.tif")
    picture(6).save("f.webp", lossless=True)
    Image.fromarray(np.arange(6000, dtype="u2").reshape(60, 100)).save("g.png")
    picture(7).convert("P").save("h.png")
    return sorted(Path().iterdir())


def pixels_of(path):
    image = Image.open(path)
    return np.atleast_3d(image.convert("RGB") if image.mode == "P" else image)


def test_decoding_gives_pillows_pixels():
    paths = save_files()
    for given in paths, [path.read_bytes() for path in paths]:
        for path, found in zip(paths, cudakit.decode(given, device="cpu"), strict=True):
            np.testing.assert_array_equal(np.from_dlpack(found), pixels_of(path), strict=True)
    assert found.shape == (117, 203, 3) and cudakit.decode([], device="cpu") == []


def test_gpu_decoding_gives_them_too(library):
    module, to_gpu, fetch = library
    paths = save_files() * 20
    for path, found in zip(paths, cudakit.decode(paths), strict=True):
        assert found.device == "cuda:0"
        np.testing.assert_array_equal(fetch(module.from_dlpack(found)), pixels_of(path))
    refused(lambda: cudakit.decode([paths[0], paths[0].read_bytes()[:900]]), "image 1")
    image = np.array(picture())
    assert (
        fetch(cudakit.brighten(to_gpu(image), auto=True)) == cudakit.brighten(image, auto=True)
    ).all()


def test_a_bad_file_is_named():
    picture().save("a.png")
    Path("cut.png").write_bytes(Path("a.png").read_bytes()[:500])
    refused(lambda: cudakit.decode(["a.png", "cut.png"], device="cpu"), "cut.png: .*cut short")
    refused(lambda: cudakit.decode("absent.png", device="cpu"), "absent.png")
    refused(lambda: cudakit.decode("a.png", device="cpu", max_pixels=9), "raise `max_pixels`")
    refused(lambda: cudakit.decode([3], device="cpu"), "int")
    with pytest.raises(cudakit.Error, match="cut.png") as caught:
        cudakit.brighten(".", out_dir="out")
    assert [file["status"] for file in caught.value.report["files"]] == ["ok", "failed"]


@pytest.mark.parametrize("options", [{}, {"auto": True}, {"lift": 1, "denoise": 3}, {"target": 90}])
def test_an_array_is_brightened_as_its_file_is(options):
    picture().save("a.png")
    report = cudakit.brighten(Path("a.png"), out_dir="out", **options)
    assert report["files"][0]["output"] == "out/a.png"
    found = cudakit.brighten(np.array(picture()), out_dir=None, **options)
    assert (found == pixels_of("out/a.png")).all() and found.mean() > np.mean(picture())


def test_a_preview_is_the_same_with_statistics_as_without():
    picture().save("a.png")
    cudakit.brighten("a.png", preview="alone.png")
    assert cudakit.brighten("a.png", preview="both.png", stats=True)["files"][0]["before"]
    assert Path("alone.png").read_bytes() == Path("both.png").read_bytes()


def test_keywords_are_the_commands_options():
    os.mkdir("shoot")
    for name in "a.jpg", "b.jpg", os.fsdecode(b"\xff.jpg"):
        picture().save(f"shoot/{name}")
    options = {"max_size": 50, "exclude": ["b.*", "c.*"], "out_format": "png", "recursive": False}
    cudakit.brighten(["shoot"], out_dir="out", factor="120%", **options)
    assert sorted(os.listdir(b"out")) == [b"a.png", b"\xff.png"]
    assert Image.open("out/a.png").size == (50, 29)
    assert cudakit.brighten("shoot", stats=True)["files"][0]["before"]["brightness"] < 70
    refused(lambda: cudakit.brighten("shoot", out_dir="o", max_size=0), "max_size=0")
    refused(lambda: cudakit.brighten("shoot", auto=True, lift=1), "^auto and lift exclude")
    refused(lambda: cudakit.brighten("shoot", auto="no"), "True or False")
    refused(lambda: cudakit.brighten("shoot", backup="old", out_dir="o"), "without in_place")
    refused(lambda: cudakit.brighten("shoot"), "out_dir")
    refused(lambda: cudakit.brighten(np.ones((4, 4, 3))), "u8 or u16")
    refused(lambda: cudakit.brighten(np.ones((3, 9, 9), "u1")), "1 to 4 channels")
    refused(lambda: cudakit.brighten(np.ones((9, 9), "u1"), max_size=3), "no such option here")


def test_an_interrupt_stops_a_batch():
    picture(size=(2000, 1500)).save("0.jpg")
    for k in range(1, 500):
        os.link("0.jpg", f"{k}.jpg")
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_REAL, 0.1)
    with pytest.raises(KeyboardInterrupt):
        cudakit.brighten(".", out_dir="out", device="cpu", threads=1)
    signal.signal(signal.SIGALRM, previous)
    assert len(list(Path().glob("out/*"))) < 500
