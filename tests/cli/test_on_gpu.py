"""The real binary on a GPU: the same bits as the CPU, and an honest report."""

from pathlib import Path

import numpy as np
import pytest
from harness import cudakit, refused, report
from PIL import Image

pytestmark = pytest.mark.usefixtures("gpu")


def test_the_report_describes_the_launch():
    found = report("add --n 1000000 --block 256")
    assert (found["device"]["kind"], found["verified"]) == ("gpu", True)
    launch = found["launch"]
    assert (launch["grid"], launch["block"], launch["count"]) == ([977, 1, 1], [256, 1, 1], 1)
    assert launch["registers"] > 0 and 0 < launch["occupancy"] <= 1
    assert {"startup", "upload", "kernel", "download", "total"} <= set(found["timing_ms"])


def test_a_wasteful_block_gets_advice():
    log = cudakit("scale --n 1e5 --factor 2 --block 33").log
    assert "advice" in log and "occupancy" in log and "peak" in log


@pytest.mark.parametrize("job", ["add --n 100003 --seed 5", "scale a.npy --factor 2.5"])
def test_vectors_have_the_cpus_bytes(job):
    np.save("a.npy", np.random.default_rng(1).standard_normal(100_003))
    cudakit(job + " -o cpu.npy --device cpu")
    cudakit(job + " -o gpu.npy --device gpu --block 1000")
    assert Path("cpu.npy").read_bytes() == Path("gpu.npy").read_bytes()


def test_reductions_have_the_cpus_digits():
    job = "reduce --n 3000017 --dtype f64 --op sum,mean,min,max"
    expected = cudakit(job + " --device cpu").out
    for launch in ["--block 33", "--block 1024 --grid 3"]:
        assert cudakit(f"{job} --device gpu {launch}").out == expected


def test_generated_input_takes_one_launch_unless_it_is_to_be_streamed():
    assert report("add --n 3e7 --dtype i16")["launch"]["count"] == 1
    found = report("add --n 2^22 --streams 3 --chunk 1Mi --host-memory pageable")
    assert found["verified"] is True and found["launch"]["count"] == 16
    stream = found["stream"]
    assert (stream["chunks"], stream["streams"], stream["host_memory"]) == (16, 3, "pageable")
    assert found["timing_ms"]["upload"] > 0 and 0 < stream["overlap"] <= 3


def test_an_overflow_in_generated_input_is_named():
    refused("add --n 1000 --dtype i8 --fill iota", code=1, naming="index 64 overflows i8")


@pytest.mark.parametrize("kernel", ["interleaved", "sequential", "shuffle"])
def test_an_inexact_sum_reports_its_error(kernel):
    found = report("reduce --n 1e7 --kernel", kernel)
    assert found["verified"] is True
    assert 0 < found["result"]["sum_error"] <= found["result"]["sum_error_bound"] < 100


def test_a_two_dimensional_block_selects_the_pixel_kernel():
    Image.fromarray(np.random.default_rng(2).integers(0, 256, (75, 101, 4), np.uint8)).save("a.png")
    launch = report("brighten-image a.png -o gpu.png --block 16x16")["launch"]
    assert (launch["kernel"], launch["grid"]) == ("pixel", [7, 5, 1])
    cudakit("brighten-image a.png -o cpu.png --device cpu")
    assert np.array_equal(Image.open("gpu.png"), Image.open("cpu.png"))


def test_limits_are_clear_errors():
    refused("add --n 5 --device gpu:99", code=3, naming="gpu:99")
    refused("add --n 1e15", code=1, naming="memory")
