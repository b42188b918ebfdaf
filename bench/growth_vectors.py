"""How the cost of compare, and of argmax in Fortran order, grows with ten times the input."""

import json
import resource
import statistics
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
from processes import CUDAKIT, Command

MOST_GROWTH = 12


def cpu_seconds(command: Command) -> float:
    """Unlike the time that passes, it depends little on what else the machine is doing."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def comparison(folder: Path, times: int) -> Command:
    rows = [
        {"kernel": "vector", "n": n + 1, "block": [256, 1, 1], "status": "ok", "median_ms": 1.0}
        for n in range(5000 * times)
    ]
    for name, order in ("old.json", 1), ("new.json", -1):
        report = {"schema": 1, "command": "sweep", "rows": rows[::order]}
        (folder / name).write_text(json.dumps(report))
    return [CUDAKIT, "compare", folder / "old.json", folder / "new.json", "-q"]


def argmax(folder: Path, times: int) -> Command:
    columns = np.random.default_rng(0).random((1_000_000 * times, 16), np.float32)
    np.save(folder / "a.npy", columns.T)
    return [CUDAKIT, "reduce", folder / "a.npy", "--op", "argmax", "-q"]


def growth(title: str, prepare: Callable[[Path, int], Command]) -> float:
    """The two sizes take turns, so that drift favours neither."""
    with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as ten:
        commands = prepare(Path(one), 1), prepare(Path(ten), 10)
        rounds = [[cpu_seconds(command) for command in commands] for _ in range(9)]
    small, large = (statistics.median(seconds) for seconds in zip(*rounds))
    print(f"{title:<40} {1000 * small:5.0f} ms, 10x: {1000 * large:5.0f} ms | {large / small:.1f}x")
    return large / small


def run() -> None:
    growths = [
        growth("compare, 5,000 rows", comparison),
        growth("argmax, 16 x 1e6 f32 in Fortran order", argmax),
    ]
    if max(growths) > MOST_GROWTH:
        raise SystemExit(f"a cost grew more than {MOST_GROWTH}x")


if __name__ == "__main__":
    run()
