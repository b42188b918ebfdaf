"""Real sweeps. They check verdicts and physical limits, never a speed."""

import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from harness import command, cudakit, report
from learners import KERNELS

pytestmark = pytest.mark.usefixtures("gpu")
needs_nvcc = pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")


def in_parallel(check, items):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(check, items))


def test_every_rung_is_right_and_under_the_peak_or_marked():
    for job in ["add --n 1e3,2^22,2^26", "scale --dtype i16", "reduce", "brighten-image"]:
        rows = report(f"sweep {job} --kernels all --blocks 33,256 --max-time 0.1")["rows"]
        assert {row["status"] for row in rows} == {"ok"} and any(row["best"] for row in rows)
        assert all(row["percent_of_peak"] < 100 or row["cache_warm"] for row in rows)


@pytest.mark.parametrize("op", ["mean", "min,max", "argmin --dtype i8", "sum,max,argmax"])
def test_every_reduction_is_checked_and_timed(op):
    rows = report(f"sweep reduce --op {op} --n 1e3,1e7 --blocks 33,256 --max-time 0.1")["rows"]
    assert [row["status"] for row in rows] == ["ok"] * 4 and all(row["median_ms"] for row in rows)


@pytest.mark.parametrize("stage", ["shadows", "denoise", "resize"])
def test_a_pixel_stage_is_checked_and_timed(stage):
    rows = report(f"sweep {stage} --blocks 33,256,1024 --max-time 0.1")["rows"]
    assert [row["status"] for row in rows] == ["ok"] * 3 and all(row["median_ms"] for row in rows)


def test_a_problem_too_large_is_invalid():
    rows = report("sweep add --n 1e12,1e6 --blocks 256")["rows"]
    assert [row["status"] for row in rows] == ["invalid", "ok"] and "memory" in rows[0]["reason"]


def test_a_saved_winner_is_used_and_a_damaged_file_stops_nothing():
    jobs = [
        subprocess.Popen(command(f"sweep {op} --n 1e6 --blocks 96 --save -q"))
        for op in ["add", "reduce"]
    ]
    assert [job.wait() for job in jobs] == [0, 0]
    for job, block in [("add --n 2e6", 96), ("reduce --n 1e6", 96), ("add --n 1e3", 256)]:
        assert report(job)["launch"]["block"][0] == block
    (Path(os.environ["XDG_CACHE_HOME"]) / "cudakit/winners.tsv").write_text("\0?")
    outcome = cudakit("add --n 1e6")
    assert "warning" in outcome.log and "block 256" in outcome.log


@needs_nvcc
def test_learners_kernels_sweep_as_they_are():
    def check(name):
        source, options, call = KERNELS[name]
        Path(f"{name}.cu").write_text(source)
        found = report(f"sweep {options} --max-time 0.2", f"{name}.cu")
        assert call in found["call"]
        assert all(row["status"] == "ok" and row["median_ms"] > 0 for row in found["rows"]), name

    in_parallel(check, KERNELS)
    assert not os.path.exists("main ran")
