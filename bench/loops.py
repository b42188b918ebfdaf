"""A process for each file, as a shell loop runs them."""

import os
import statistics
import tempfile
from pathlib import Path

from images import samples
from processes import CUDAKIT, Command, median_seconds
from shapes import originals


def time_calls(title: str, files: list[Path]) -> None:
    """Beside the build that $CUDAKIT_BEFORE names, if it is set."""
    before = os.environ.get("CUDAKIT_BEFORE")
    programs = [CUDAKIT, Path(before)] if before else [CUDAKIT]
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        times = []
        for file in files:
            target = Path(folder, file.name)
            calls: list[Command] = [
                [each, "brighten-image", file, "-o", target] for each in programs
            ]
            times.append(median_seconds(calls, 11, lambda _: clear(Path(folder))))
    ours, *others = (1000 * statistics.mean(column) for column in zip(*times))
    beside = "".join(f" | {ms / ours:.2f}x the other build ({ms:.1f} ms)" for ms in others)
    print(f"a call for each {title}: {ours:.1f} ms{beside}", flush=True)


def clear(folder: Path) -> None:
    for path in folder.iterdir():
        path.unlink()


def run() -> None:
    with originals("12 MP") as files:
        time_calls("12 MP JPEG", files)
    time_calls("3 MP PNG", samples("photos"))
