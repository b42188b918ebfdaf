"""How four costs grow with ten times the input."""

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


def cpu_seconds(command: Command, code: int) -> float:
    """Unlike the time that passes, it depends little on what else the machine is doing."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(command, capture_output=True)
    if done.returncode != code:
        raise SystemExit(done.stderr.decode(errors="replace"))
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


def identical_files(folder: Path, times: int) -> Command:
    """Each has the contents of every result in the journal, and the name of none."""
    image = b"P5 1 1 255\n\xfe"
    for name, contents in ("done", image), ("new", image[:-1] + b"\xff"):
        (folder / name).mkdir()
        for k in range(1000 * times):
            (folder / name / f"{name}{k}.pgm").write_bytes(contents)
    job: Command = [CUDAKIT, "brighten-image", "--in-place", "--journal", folder / "journal", "-q"]
    subprocess.run([*job, folder / "done"], check=True)
    return [*job, folder / "new"]


def no_image(folder: Path, times: int) -> Command:
    with open(folder / "film.png", "wb") as film:
        film.write(b"These bytes are no image.")
        film.truncate(150_000_000 * times)
    return [CUDAKIT, "brighten-image", folder / "film.png", "-o", folder / "out.png"]


def growth(title: str, prepare: Callable[[Path, int], Command], code: int = 0) -> float:
    """The two sizes take turns, so that drift favours neither."""
    with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as ten:
        commands = prepare(Path(one), 1), prepare(Path(ten), 10)
        rounds = [[cpu_seconds(command, code) for command in commands] for _ in range(9)]
    small, large = (float(statistics.median(seconds)) for seconds in zip(*rounds))
    print(f"{title:<40} {1000 * small:5.0f} ms, 10x: {1000 * large:5.0f} ms | {large / small:.1f}x")
    return large / small


def run() -> None:
    growths = [
        growth("compare, 5,000 rows", comparison),
        growth("argmax, 16 x 1e6 f32 in Fortran order", argmax),
        growth("a journal of 1,000 identical files", identical_files),
        growth("refusing 150 MB that are no image", no_image, code=1),
    ]
    if max(growths) > MOST_GROWTH:
        raise SystemExit(f"a cost grew more than {MOST_GROWTH}x")
