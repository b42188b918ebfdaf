"""How quick a sweep is, how steady its answer, and how near its medians are to ncu's."""

import csv
import json
import shutil
import statistics
import subprocess
import time
from typing import Any

from processes import CUDAKIT, has_gpu


def sweep(job: str) -> list[dict[str, Any]]:
    rows: list[dict[str, Any]] = json.loads(
        subprocess.check_output([CUDAKIT, "sweep", *job.split(), "--json", "-q"])
    )["rows"]
    return rows


def steadiness() -> None:
    seconds, bests, peak = [], [], 0.0
    for _ in range(5):
        start = time.perf_counter()
        rows = sweep("add")
        seconds.append(time.perf_counter() - start)
        bests.append({row["block"][0] for row in rows if row["best"]})
        peak = max([peak] + [row["percent_of_peak"] for row in rows])
    print(
        f"sweep add, five times: {min(seconds):.2f} to {max(seconds):.2f} s,"
        f" at most {peak:.1f}% of the peak"
    )
    print(
        f"  best in every run: {sorted(set.intersection(*bests))}, of {[sorted(b) for b in bests]}"
    )


def ncu_ms(job: str, kernel: str) -> float:
    """The median of five launches. ncu flushes the cache, and is told to leave the clocks alone."""
    command = [
        "ncu",
        "--csv",
        "--clock-control",
        "none",
        "--print-units",
        "base",
        "-k",
        kernel,
        "-c",
        "5",
    ]
    command += [
        "--metrics",
        "gpu__time_duration.sum",
        str(CUDAKIT),
        "sweep",
        *job.split(),
        "-q",
        "--no-verify",
    ]
    lines = [
        line
        for line in subprocess.check_output(command, text=True).splitlines()
        if line.startswith('"')
    ]
    return (
        statistics.median(
            float(row["Metric Value"].replace(",", "")) for row in csv.DictReader(lines)
        )
        / 1e6
    )


def run() -> None:
    if not has_gpu():
        print("skipped: there is no GPU")
        return
    steadiness()
    for job, kernel in [
        ("scale --blocks 256", "vector"),
        ("add --blocks 256", "vector"),
        ("add --blocks 32 --kernels simple", "simple"),
        ("reduce --blocks 256 --n 2^27", "exact"),
        ("brighten-image --blocks 16x16", "pixel"),
    ]:
        if shutil.which("ncu"):
            ours, theirs = sweep(job)[0]["median_ms"], ncu_ms(job, kernel)
            print(
                f"{job:<34} {1000 * ours:7.1f} us"
                f" | {100 * (ours / theirs - 1):+.1f}% beside ncu ({1000 * theirs:.1f})"
            )
