"""Real sweeps. They check verdicts and physical limits, never a speed."""

import csv
import json
import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

import pytest
from harness import command, cudakit, report
from learners import INDEX, KERNELS, TREE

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


FAULTS = {
    "no bounds check": ("", "a[i] += 1;", "wrong wrong wrong", "wrote past the end of a"),
    "a read past the end": (
        "",
        "atomicAdd(&b[a[i] % 64], 1);",
        "wrong wrong wrong",
        "reads past an end",
    ),
    "a write that changes nothing": (
        "",
        "a[i] = min(a[i], 70); if (i < n) b[i] += 1;",
        "wrong wrong wrong",
        "wrote past the end",
    ),
    "launch bounds": (
        "__launch_bounds__(256)",
        "if (i < n) a[i] += 1;",
        "ok ok invalid",
        "__launch_bounds__",
    ),
    "null": (
        "",
        "if (blockDim.x == 256) a = nullptr; if (i < n) a[i] += 1;",
        "ok wrong ok",
        "illegal",
    ),
    "endless": (
        "",
        "while (blockDim.x == 64 && *(volatile int*)a >= 0); if (i < n) a[i] += 1;",
        "invalid ok ok",
        "time limit",
    ),
    "differs": (
        "",
        "if (i < n) a[i] += i == 5000 && blockDim.x == 64 ? 2 : 1;",
        "wrong ok ok",
        "a[5000] differs",
    ),
    "registers": (
        "",
        "if (i >= n) return; int v[120];\n#pragma unroll\n"
        "for (int k = 0; k < 120; k++) v[k] = ((volatile int*)b)[(i + k) % n];"
        "\n#pragma unroll\nfor (int k = 119; k >= 0; k--) ((volatile int*)a)[i] = v[k];",
        "ok ok invalid",
        "registers",
    ),
}


@needs_nvcc
def test_a_fault_ends_only_its_row():
    def check(name):
        attribute, body, statuses, naming = FAULTS[name]
        Path(f"{name}.cu").write_text(
            f"__global__ void {attribute} k(int* a, int* b, int n) {{ {INDEX} {body} }}"
        )
        job = "sweep --blocks 64,256,1024 --n 2^20 --strict --timeout 2 --max-time 0.2"
        rows = report(job, f"{name}.cu", code=4 if "wrong" in statuses else 0)["rows"]
        assert [row["status"] for row in rows] == statuses.split(), rows
        for row in rows:
            assert row["status"] == "ok" or (
                naming in row["reason"] and not row["best"] and "median_ms" not in row
            ), row

    in_parallel(check, FAULTS)


@needs_nvcc
def test_a_tree_that_needs_a_power_of_two_is_found_out_and_names_stay_text():
    name = '=a,"<b>".cu'
    Path(name).write_text(
        f"__global__ void k(float* in, float* out, int n) {{ extern __shared__ float s[];"
        f" {INDEX} {TREE} if (threadIdx.x == 0) out[blockIdx.x] = s[0]; }}"
    )
    printed = cudakit(
        "sweep --blocks 64,96,128 --n 1e6 --json --csv a.csv --plot a.svg", name, code=4
    ).out
    assert [row["status"] for row in json.loads(printed)["rows"]] == ["ok", "wrong", "ok"]
    assert {row["subject"] for row in csv.DictReader(open("a.csv"))} == {"'" + name}
    assert ElementTree.parse("a.svg").getroot()[0].text.startswith(name)
