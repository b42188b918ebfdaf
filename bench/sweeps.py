"""How quick a sweep is, how steady its answer, and how near its medians are to ncu's."""

import csv
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from processes import CUDAKIT, has_gpu


def sweep(job: str) -> list[dict[str, Any]]:
    rows: list[dict[str, Any]] = json.loads(
        subprocess.check_output([CUDAKIT, "sweep", "--json", "-q", *job.split()])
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


def ncu_ms(program: list[str], kernel: str) -> float:
    """The median of five launches or more. ncu flushes the cache, and leaves the clocks alone."""
    command = ["ncu", "--csv", "--clock-control", "none", "--print-units", "base", "-k", kernel]
    command += ["-c", "5", "--metrics", "gpu__time_duration.sum", *program]
    nanoseconds: list[float] = []
    while len(nanoseconds) < 5:
        printed = subprocess.check_output(command, text=True).splitlines()
        rows = list(csv.DictReader(line for line in printed if line.startswith('"')))
        if not rows:
            raise SystemExit(f"ncu saw no kernel called {kernel}")
        nanoseconds += [float(row["Metric Value"].replace(",", "")) for row in rows]
    return statistics.median(nanoseconds) / 1e6


def beside_ncu(name: str, ours: float, theirs: float) -> None:
    print(
        f"{name:<34} {1000 * ours:8.2f} us"
        f" | {100 * (ours / theirs - 1):+.1f}% beside ncu ({1000 * theirs:.2f})"
    )


def timed_sweep(name: str, job: str) -> tuple[float, list[dict[str, Any]]]:
    start = time.perf_counter()
    rows = sweep(job)
    seconds = time.perf_counter() - start
    print(f"sweep {name}: {seconds:.1f} s, {len(rows)} rows")
    return seconds, rows


def programs(folder: Path, scratch: Path) -> None:
    """Whole sweeps from the source and of the binary, and the time of the program's own launch."""
    for kernel in "blur", "softmax":
        path, program = folder / f"{kernel}.cu", scratch / kernel
        subprocess.check_call(["nvcc", "-arch=native", "-o", program, path])
        timed_sweep(f"{path.name} --run", f"{path} --run")
        _, rows = timed_sweep(f"-- ./{kernel}", f"-- {program}")
        # blur.cu uses managed memory, so ncu's time for it includes the page faults.
        if kernel == "softmax" and shutil.which("ncu"):
            own = next(row for row in rows if row["original"] and row["kernel"].startswith(kernel))
            beside_ncu(f"  {kernel}", own["median_ms"], ncu_ms([str(program)], kernel))


LARGE_SCRIPT = """
import cupy, torch
held = [torch.rand(1 << 28, device="cuda") for _ in range(10)]
source = "__global__ void twice(float* a) { a[blockIdx.x * blockDim.x + threadIdx.x] *= 2; }"
twice = cupy.RawKernel('extern "C" ' + source, "twice")
twice((1 << 20,), (256,), (cupy.from_dlpack(held[0]),))
torch.cuda.synchronize()
"""


def large_script(scratch: Path) -> None:
    """A PyTorch script that holds 10 GiB. The sweep runs it twice."""
    script = scratch / "large.py"
    script.write_text(LARGE_SCRIPT)
    for _ in range(2):  # The first run fills the caches.
        start = time.perf_counter()
        if subprocess.call([sys.executable, script], stderr=subprocess.DEVNULL) != 0:
            print("skipped: the large script needs PyTorch and CuPy")
            return
    alone = time.perf_counter() - start
    seconds, _ = timed_sweep("-- python3 large.py", f"-- {sys.executable} {script}")
    print(f"  {seconds - 2 * alone:.1f} s beyond its two runs of {alone:.1f} s")


def run() -> None:
    if not has_gpu():
        print("skipped: there is no GPU")
        return
    steadiness()
    for job, kernel in [
        ("scale --blocks 256", "vector"),
        ("add --blocks 256", "vector"),
        ("add --blocks 32 --kernels simple", "simple_add"),
        ("reduce --blocks 256 --n 2^27", "exact"),
        ("brighten-image --blocks 16x16", "pixel"),
    ]:
        if shutil.which("ncu"):
            program = [str(CUDAKIT), "sweep", *job.split(), "-q", "--no-verify"]
            beside_ncu(job, sweep(job)[0]["median_ms"], ncu_ms(program, kernel))
    root = Path(__file__).resolve().parents[1]
    source = root / "source" if (root / "source").is_dir() else root
    with tempfile.TemporaryDirectory() as scratch:
        programs(source / "assets/kernels", Path(scratch))
        large_script(Path(scratch))
