"""Whole processes on vector files in the page cache, beside NumPy and awk."""

import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from processes import CUDAKIT, Command, has_gpu, median_seconds

FLOATS = 1 << 28  # 1 GiB of f32.


def python(code: str) -> Command:
    return [sys.executable, "-c", f"import numpy as np; {code}"]


def race(title: str, ours: Command, name: str, peer: Command, output: Path | None = None) -> None:
    def clear(_: int) -> None:
        if output:
            output.unlink(missing_ok=True)

    mine, theirs = median_seconds([ours, peer], 5, clear)
    print(f"{title:<34} {1000 * mine:6.0f} ms | {theirs / mine:.1f}x {name} ({1000 * theirs:.0f})")


def stream_ms(job: Command, output: Path) -> tuple[float, float]:
    """After start-up: the pipeline's time, and its overlap."""
    output.unlink(missing_ok=True)
    stream = json.loads(subprocess.check_output([*job, "--device", "gpu", "--json", "-q"]))[
        "stream"
    ]
    return stream["ms"], stream["overlap"]


def streams(title: str, job: Command, output: Path) -> None:
    variants = ["", "--streams 1", "--host-memory pageable", "--streams 1 --host-memory pageable"]
    rounds = [[stream_ms([*job, *v.split()], output) for v in variants] for _ in range(3)]
    medians = [statistics.median(each[k][0] for each in rounds) for k in range(len(variants))]
    overlap = statistics.median(each[0][1] for each in rounds)
    others = " | ".join(
        f"{ms / medians[0]:.1f}x {v} ({ms:.0f})" for v, ms in zip(variants[1:], medians[1:])
    )
    print(f"{title:<34} {medians[0]:6.0f} ms, overlap {overlap:.1f} | {others}")


def files() -> None:
    with tempfile.TemporaryDirectory() as name:
        a, b, c, text = (Path(name) / file for file in ["a.npy", "b.npy", "c.npy", "a.txt"])
        random = np.random.default_rng(1)
        for path in a, b:
            np.save(path, random.random(FLOATS, np.float32))
        text.write_text("".join(f"{x:.4f}\n" for x in (1000 * random.random(10**7)).tolist()))
        subprocess.run(["sync"], check=True)

        add: Command = [CUDAKIT, "add", a, b, "-o", c]
        race(
            "add, 1 GiB each",
            add,
            "NumPy",
            python(f"np.save('{c}', np.load('{a}') + np.load('{b}'))"),
            c,
        )
        race(
            "reduce, 1 GiB", [CUDAKIT, "reduce", a], "NumPy", python(f"print(np.load('{a}').sum())")
        )
        race(
            "reduce, 10 million lines",
            [CUDAKIT, "reduce", text],
            "awk",
            ["awk", "{ s += $1 } END { print s }", text],
        )
        if has_gpu():
            streams("add on the GPU", add, c)
            streams("reduce on the GPU", [CUDAKIT, "reduce", a], c)


def scaling() -> None:
    """Time and peak memory, as the input grows."""
    for gib in 1, 10:
        with tempfile.TemporaryDirectory() as name:
            a = Path(name) / "a.npy"
            make = f"add --n {gib * FLOATS} --device cpu --no-verify -q -o".split()
            subprocess.run([CUDAKIT, *make, a], check=True)
            subprocess.run(["sync"], check=True)
            for device in ["cpu", "gpu"] if has_gpu() else ["cpu"]:
                jobs: list[Command] = [
                    ["reduce", a],
                    ["add", a, a, "-o", "/dev/null", "--out-format", "npy"],
                ]
                for job in jobs:
                    seconds, mib = watch([CUDAKIT, *job, "--device", device, "-q"])
                    print(f"{job[0]:<7} {gib:2} GiB, {device}: {seconds:6.2f} s, {mib:4.0f} MiB")


def watch(command: Command) -> tuple[float, float]:
    """Through a small new process, since a child starts with its parent's high-water mark."""
    code = (
        "import os, sys, time; start = time.time(); pid = os.fork()\n"
        "pid or os.execv(sys.argv[1], sys.argv[1:])\n"
        "_, status, usage = os.wait4(pid, 0); print(time.time() - start, usage.ru_maxrss / 1024)\n"
        "sys.exit(status != 0)"
    )
    seconds, mib = subprocess.check_output([sys.executable, "-S", "-c", code, *command]).split()[
        -2:
    ]
    return float(seconds), float(mib)
