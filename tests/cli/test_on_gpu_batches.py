"""Batches through the GPU's codecs: the CPU's pixels, chunks and verdicts."""

import json
import os
import re
import shutil
import subprocess
import time
import zlib
from pathlib import Path

import numpy as np
import pngs
import pytest
from harness import command, cudakit, files_here, report
from PIL import Image

pytestmark = pytest.mark.usefixtures("gpu")


def assert_same_images(first, second):
    """A further pass on the CPU turns equal pixels and chunks into equal bytes."""
    for folder in (first, second):
        options = "--compression small --factor 1 --device cpu"
        cudakit(f"brighten-image {folder} --out-dir {folder}-again {options}")
    assert files_here(first + "-again") == files_here(second + "-again") != {}


@pytest.mark.parametrize("options", ["", "--block 16x16"])
@pytest.mark.parametrize("folder", ["pngsuite", "apng", "jpeg", "screenshots"])
def test_public_files(data, folder, options):
    job = [f"brighten-image --factor 1.4 --offset -9 --verify {options}", data / folder]
    code = int(folder in ("pngsuite", "jpeg"))
    cpu = report(*job, "--out-dir", "cpu", "--device", "cpu", code=code)
    gpu = report(*job, "--out-dir", "gpu", "--device", "gpu", code=code)
    assert gpu["device"]["kind"] == "gpu" and gpu["verified"] is True
    assert {**gpu["result"], "bytes_out": 0} == {**cpu["result"], "bytes_out": 0}
    assert [file.get("error") for file in gpu["files"]] == [
        file.get("error") for file in cpu["files"]
    ]
    assert_same_images("cpu", "gpu")
    for path in Path("gpu").glob("*.png"):
        zlib.decompress(
            b"".join(data for kind, data in pngs.chunks_of(path.read_bytes()) if kind == b"IDAT")
        )
        Image.open(path).load()


def test_the_log_says_which_file_went_where():
    samples = pngs.noise(1)
    Path("plain.png").write_bytes(pngs.build(samples))
    Path("woven.png").write_bytes(pngs.build(samples, interlaced=True))
    log = cudakit("brighten-image . --out-dir out --device gpu -v").log
    assert "gpu      ./plain.png" in log and "cpu      ./woven.png: it is interlaced" in log


def peak_memory(arguments):
    with subprocess.Popen(command(arguments + " -q")) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return usage.ru_maxrss << 10


def test_a_batch_ten_times_the_budget_keeps_to_it_and_to_its_bytes():
    budget = 64 << 20
    os.mkdir("in")
    image = pngs.build(pngs.noise(1, 700, 900) // 4)
    for k in range(10 * budget // len(image) + 1):
        Path(f"in/{k}.png").write_bytes(image)
    job = f"--device gpu --memory {budget} --out-dir"
    cuda_itself = peak_memory(f"brighten-image in/0.png in/1.png {job} two")
    assert peak_memory(f"brighten-image in {job} out") < cuda_itself + budget
    assert {path.read_bytes() for path in Path("out").iterdir()} == {Path("two/0.png").read_bytes()}


def test_the_gpu_itself_inflates():
    """The cores inflate what they can while CUDA starts, so there must be more than that."""
    os.mkdir("in")
    samples = pngs.noise(1, 300, 300) // 4
    for k in range(400):
        Path(f"in/{k}.png").write_bytes(
            pngs.build(samples) if k == 0 else Path("in/0.png").read_bytes()
        )
    log = cudakit("brighten-image in --out-dir out --device gpu --memory 32Mi -v").log
    inflated = re.findall(r"^gpu +in/(\d+\.png)$", log, re.MULTILINE)
    assert len(inflated) > 200
    assert np.array_equal(Image.open(f"out/{inflated[0]}"), pngs.adjusted(samples, 8, factor=1.2))


def test_an_image_larger_than_the_budget_goes_in_bands():
    samples = np.sort(pngs.noise(1, 3000, 2000).astype("u1"), axis=1)
    Image.fromarray(samples).save("a.png", compress_level=1)
    assert (
        report("brighten-image a.png -o b.png --device gpu --memory 8Mi")["codec_ms"]["deflate"] > 0
    )
    assert np.array_equal(Image.open("b.png"), pngs.adjusted(samples, 8, factor=1.2))


def test_in_place_with_a_journal():
    for k in range(5):
        Path(f"{k}.png").write_bytes(pngs.build(pngs.noise(k)))
    for expected in ["5 done", "5 skipped"]:
        assert expected in cudakit("brighten-image . --in-place --journal j --device gpu").log
    assert np.array_equal(Image.open("3.png"), pngs.adjusted(pngs.noise(3), 8, factor=1.2))


@pytest.mark.parametrize("device", ["--device gpu", ""])
def test_a_file_that_is_cut_short_during_a_batch_fails_alone(device):
    os.mkdir("in")
    samples = np.random.default_rng(1).integers(0, 200, (900, 900, 3), np.uint8)
    Image.fromarray(samples).save("whole.png", compress_level=1)
    for k in range(200):
        shutil.copy("whole.png", f"in/{k:03}.png")
    job = command(f"brighten-image in --out-dir out --json -q --memory 256Mi {device}")
    with subprocess.Popen(job, stdout=subprocess.PIPE) as process:
        # By then the first files are in hand, and waiting for CUDA to start.
        while not os.path.exists("out") and process.poll() is None:
            pass
        time.sleep(0.1)
        cut = [*range(0, 10, 2), 199]
        for k in cut:
            os.truncate(f"in/{k:03}.png", 1000)
        files = json.loads(process.communicate()[0])["files"]
    failed = {k for k, file in enumerate(files) if file["status"] != "ok"}
    assert process.returncode == 1 and 199 in failed and failed <= set(cut)
    expected = pngs.adjusted(samples, 8, factor=1.2)
    for k in set(range(12)) - failed:
        assert np.array_equal(Image.open(f"out/{k:03}.png"), expected)
