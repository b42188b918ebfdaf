"""JPEG through the GPU's codec: the CPU's bytes and verdicts."""

import io
import os
import random
import re
from pathlib import Path

import numpy as np
import pngs
import pytest
from harness import cudakit, files_here, report
from PIL import Image

pytestmark = pytest.mark.usefixtures("gpu")


def photo(seed, size, **options):
    coarse = Image.fromarray(pngs.noise(seed, 9, 12).astype("u1")).resize(size, Image.BICUBIC)
    grain = np.random.default_rng(seed).integers(0, 16, (size[1], size[0], 3), np.uint8)
    image = Image.fromarray(np.asarray(coarse) // 2 + grain)
    image.convert("L" if seed % 7 == 0 else "RGB").save(file := io.BytesIO(), "JPEG", **options)
    return file.getvalue()


def fill(count, change=lambda file, chance: file, progressive=False):
    os.mkdir("in")
    for seed in range(count):
        chance = random.Random(seed)
        size = chance.randint(1, 300), chance.randint(1, 300)
        options = {"subsampling": seed % 3, "optimize": seed % 2 == 0, "progressive": progressive}
        file = photo(seed, size, quality=chance.randint(30, 98), **options)
        Path(f"in/{seed}.jpg").write_bytes(change(file, chance))


def on_both(*job, code=0):
    """Returns the files that the GPU's codec did."""
    cpu = report(*job, "--out-dir", "cpu", "--device", "cpu", code=code)
    gpu = report(*job, "--out-dir", "gpu", "--device", "gpu", "-v", "--log-file", "log", code=code)
    for ours, theirs in zip(gpu["files"], cpu["files"], strict=True):
        assert ours | {"output": ""} == theirs | {"output": ""}
    assert gpu["result"]["clipped"] == cpu["result"]["clipped"]
    return {
        Path(name).name for name in re.findall(r"\] gpu +(\S+)$", Path("log").read_text(), re.M)
    }


@pytest.mark.parametrize("options", ["", "--quality 70 --exposure 0.7 --verify", "--factor 1"])
def test_generated_files_get_the_cpus_bytes(options):
    fill(300)
    assert len(on_both(f"brighten-image in {options}")) == 300
    assert files_here("gpu") == files_here("cpu")


def test_public_files_get_the_cpus_bytes(data):
    done = on_both("brighten-image", data / "jpeg", code=1)
    whole = {path.name: Image.open(path) for path in (data / "jpeg").glob("*.jpg")}
    assert done == {name for name, image in whole.items() if image.mode != "CMYK"}
    for name in done:
        assert np.array_equal(Image.open(f"gpu/{name}"), Image.open(f"cpu/{name}"))
        if "progressive" not in whole[name].info:
            assert Path("gpu", name).read_bytes() == Path("cpu", name).read_bytes()


@pytest.mark.parametrize("options", ["", "--auto --verify"])
def test_progressive_files_stay_progressive_with_the_cpus_pixels(options):
    fill(100, progressive=True)
    assert len(on_both(f"brighten-image in {options}")) == 100
    for name in os.listdir("in"):
        assert Image.open(f"gpu/{name}").info["progressive"]
        assert np.array_equal(Image.open(f"gpu/{name}"), Image.open(f"cpu/{name}"))
    size = {side: sum(map(len, files_here(side).values())) for side in ("cpu", "gpu")}
    assert size["gpu"] <= 1.01 * size["cpu"]


@pytest.mark.parametrize("options", ["", "--auto --verify"])
@pytest.mark.parametrize("target", ["png", "jpeg"])
def test_every_format_converts_to_the_cpus_pixels(target, options):
    fill(6)
    image = Image.open(io.BytesIO(photo(1, (211, 97))))
    exif = Image.Exif()
    exif[0x0112] = 6
    for ending in "png", "tif", "webp", "bmp", "ppm", "tga":
        image.save(f"in/{ending}.{ending}")
    image.save("in/turned.jpg", exif=exif, dpi=(300, 300), progressive=True)
    for mode in "L", "LA", "P", "RGBA":
        image.convert(mode).save(f"in/{mode}.png", exif=exif)
    done = on_both(f"brighten-image in --out-format {target} {options}")
    assert done >= {"0.jpg", "turned.jpg"}
    assert "in/tif.tif, decoded on the CPU" in Path("log").read_text()
    for name in os.listdir("cpu"):
        ours, theirs = Image.open(f"gpu/{name}"), Image.open(f"cpu/{name}")
        assert np.array_equal(ours, theirs) and ours.info == theirs.info, name


def test_optimal_tables_keep_the_pixels_and_save_bytes():
    fill(60)
    assert len(on_both("brighten-image in --compression small")) == 60
    for name in os.listdir("in"):
        assert np.array_equal(Image.open(f"gpu/{name}"), Image.open(f"cpu/{name}"))
    size = {side: sum(map(len, files_here(side).values())) for side in ("cpu", "gpu")}
    assert size["gpu"] <= 1.01 * size["cpu"]


def test_damaged_files_get_the_cpus_verdicts():
    def damage(file, chance):
        at = chance.randrange(2, len(file))
        return file[:at] + chance.randbytes(chance.randrange(3)) + file[at + chance.randint(1, 9) :]

    fill(1000, damage)
    assert 0 < len(on_both("brighten-image in", code=1)) < 1000
    assert files_here("gpu") == files_here("cpu")


def test_a_mixed_folder_is_one_run_and_the_log_says_why():
    fill(4)
    Path("in/large.jpg").write_bytes(photo(1, (4000, 3000), quality=92) + b"a trailer")
    Path("in/progressive.jpg").write_bytes(photo(1, (90, 70), progressive=True))
    Path("in/a.png").write_bytes(pngs.build(pngs.noise(1)))
    Path("in/a.pgm").write_bytes(b"P5 1 1 255\n\x64")
    assert on_both("brighten-image in") >= {"0.jpg", "3.jpg", "large.jpg", "progressive.jpg"}
    log = Path("log").read_text()
    assert "in/a.pgm: the GPU has no codec for PNM" in log
    assert "gpu      in/a.png" in log
    assert Path("gpu/large.jpg").read_bytes() == Path("cpu/large.jpg").read_bytes()


def test_one_file_goes_through_the_codec_if_the_gpu_is_asked_for():
    Path("a.jpg").write_bytes(photo(1, (640, 480)))
    assert report("brighten-image a.jpg -o gpu.jpg --device gpu")["codec_ms"]["decode"] > 0
    assert report("brighten-image a.jpg -o cpu.jpg")["device"]["kind"] == "cpu"
    assert Path("gpu.jpg").read_bytes() == Path("cpu.jpg").read_bytes()


def test_auto_takes_the_gpu_for_a_folder_of_photos():
    os.mkdir("in")
    file = photo(1, (2000, 1500), quality=90)
    for k in range(100):
        Path(f"in/{k}.jpg").write_bytes(file)
    assert report("brighten-image in --out-dir out --threads 2")["device"]["kind"] == "gpu"


def test_cuda_that_starts_while_many_files_are_planned_changes_no_outcome():
    os.mkdir("in")
    file = photo(1, (640, 480), quality=90)
    for k in range(1100):
        Path(f"in/{k}.jpg").write_bytes(file)
    done = report("brighten-image in --out-dir gpu --threads 1")
    assert done["device"]["kind"] == "gpu"
    assert 10 < done["timing_ms"]["startup"] < done["timing_ms"]["total"]
    report("brighten-image in/0.jpg -o cpu.jpg")
    assert {path.read_bytes() for path in Path("gpu").iterdir()} == {Path("cpu.jpg").read_bytes()}
    cudakit("brighten-image in --out-dir in --device gpu", code=2)
    cudakit("brighten-image in --out-dir none --device gpu:99", code=3)
