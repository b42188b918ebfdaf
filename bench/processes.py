"""Finding the binaries, and timing whole processes."""

import json
import statistics
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path

Command = Sequence[str | Path]

ROOT = Path(__file__).resolve().parents[1]
BIN = ROOT / "bin" if (ROOT / "bin").is_dir() else ROOT / "build"  # A bundle, or a checkout.
CUDAKIT = BIN / "cudakit"


def has_gpu() -> bool:
    return bool(json.loads(subprocess.check_output([CUDAKIT, "devices", "--json"]))["gpus"])


def seconds_for(command: Command) -> float:
    start = time.perf_counter()
    done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=False)
    seconds = time.perf_counter() - start
    if done.returncode != 0:
        raise SystemExit(f"{command[0]} failed: {done.stderr.decode(errors='replace')}")
    return seconds


def median_seconds(
    commands: Sequence[Command], rounds: int, before: Callable[[int], None] = lambda _: None
) -> list[float]:
    """Runs the commands in turns, so that drift favours none. `before(k)` is not timed."""
    samples: list[list[float]] = [[] for _ in commands]
    for _ in range(rounds):
        for k, command in enumerate(commands):
            before(k)
            samples[k].append(seconds_for(command))
    return [statistics.median(times) for times in samples]
