"""One job of each kind, held to NumPy. scripts/test-ports runs them on its own builds too."""

import math

import pytest
from harness import cudakit
from PIL import Image

np = pytest.importorskip("numpy", minversion="2")


@pytest.mark.parametrize("channels", [3, 4])
def test_an_image_is_brightened(channels):
    pixels = np.random.default_rng(1).integers(0, 256, (67, 131, channels), np.uint8)
    Image.fromarray(pixels).save("in.png")
    cudakit("brighten-image in.png -o out.png --factor 1.25")
    pixels[..., :3] = np.minimum(np.floor(pixels[..., :3] * 1.25 + 0.5), 255)
    assert np.array_equal(Image.open("out.png"), pixels)


def test_a_jpeg_is_brightened():
    Image.new("RGB", (67, 41), (40, 80, 120)).save("in.jpg", quality=95)
    cudakit("brighten-image in.jpg -o out.jpg --factor 1.5")
    assert np.abs(np.asarray(Image.open("out.jpg"), int) - (60, 120, 180)).max() <= 3


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "i1", "u8"])
def test_vectors_are_added_and_summed(dtype):
    a, b = np.random.default_rng(2).uniform(0, 60, (2, 5003)).astype(dtype)
    np.save("a.npy", a)
    np.save("b.npy", b)
    cudakit("add a.npy b.npy -o out.npy")
    assert np.load("out.npy").tobytes() == (a + b).tobytes()
    a.astype("f8").tofile("a.txt", "\n")
    assert float(cudakit("reduce a.txt").out) == math.fsum(a.tolist())
