"""Statistics of a log, of large arrays and of a stack of frames, beside Polars and NumPy.

Each of our jobs is a whole process. A peer is timed from after its imports."""

import importlib.util
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from processes import CUDAKIT, Command
from vectors import FLOATS, watch

ROUNDS = 3
OPS = "count,mean,std,p50,p95,p99"
POLARS = (
    "c = pl.col('latency_ms'); pl.scan_csv('{}').select(n=c.count(), mean=c.mean(), std=c.std(0),"
    " **{{str(q): c.quantile(q, 'linear') for q in (0.5, 0.95, 0.99)}}).collect()"
)


def peer(code: str, module: str, clock: Path) -> tuple[float, float]:
    script = (
        f"import time, {module}; start = time.perf_counter(); {code}\n"
        f"open('{clock}', 'w').write(str(time.perf_counter() - start))"
    )
    _, mib = watch([sys.executable, "-c", script])
    return float(clock.read_text()), mib


def race(title: str, job: Command, code: str, folder: Path, module: str = "numpy as np") -> None:
    has_peer = importlib.util.find_spec(module.split()[0]) is not None
    samples = []
    for _ in range(ROUNDS):
        for output in folder.glob("*-out.npy"):
            output.unlink()
        ours = watch([CUDAKIT, *job, "-q"])
        samples.append((*ours, *(peer(code, module, folder / "clock") if has_peer else ours)))
    seconds, mib, peer_seconds, peer_mib = (statistics.median(each) for each in zip(*samples))
    beside = (
        f"{peer_seconds / seconds:.1f}x {module.split()[0]} ({1000 * peer_seconds:.0f} ms,"
        f" {peer_mib:.0f} MiB)"
        if has_peer
        else f"{module.split()[0]} is not installed"
    )
    print(f"{title:<38} {1000 * seconds:6.0f} ms, {mib:4.0f} MiB | {beside}", flush=True)


def write_log(path: Path, rows: int) -> None:
    random = np.random.default_rng(1)
    with path.open("w") as log:
        log.write("time,path,status,latency_ms,bytes\n")
        for first in range(0, rows, 10**6):
            latencies = random.lognormal(3, 1, 10**6).round(3).tolist()
            sizes = random.integers(100, 10**6, 10**6).tolist()
            log.writelines(
                f"{1700000000 + first + k},/api/{size % 50},200,{latency},{size}\n"
                for k, (latency, size) in enumerate(zip(latencies, sizes))
            )


def logs() -> None:
    with tempfile.TemporaryDirectory() as name:
        plain = Path(name) / "requests.csv"
        write_log(plain, 10**7)
        subprocess.run(["gzip", "-1", "--keep", plain], check=True)
        for path in plain, plain.with_suffix(".csv.gz"):
            job: Command = ["reduce", path, "--column", "latency_ms", "--op", OPS]
            race(
                f"10 million rows, {path.name}",
                job,
                POLARS.format(path),
                Path(name),
                "polars as pl",
            )


def arrays() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        a, out = folder / "a.npy", folder / "our-out.npy"
        values = np.random.default_rng(1).standard_normal(FLOATS, np.float32)
        np.save(a, values)
        for op in "std", "median":
            race(f"{op}, 1 GiB", ["reduce", a, "--op", op], f"np.{op}(np.load('{a}'))", folder)
        for shape in (16384, 16384), (1024, 256, 256, 4):
            np.save(a, values.reshape(shape))
            for axis in 0, -1:
                race(
                    f"mean, axis {axis} of {'x'.join(map(str, shape))}",
                    ["reduce", a, f"--axis={axis}", "--op", "mean", "-o", out],
                    f"np.save('{folder}/its-out.npy', np.load('{a}').mean({axis}))",
                    folder,
                )
        a.unlink()
        frames = [str(folder / f"frame{k}.npy") for k in range(20)]
        for k, frame in enumerate(frames):
            np.save(frame, values[k << 20 :][: 1 << 24])
        race(
            "mean of 20 arrays of 64 MiB",
            ["add", *frames, "--mean", "-o", out],
            f"np.save('{folder}/its-out.npy', sum(np.load(f) for f in {frames}) / 20)",
            folder,
        )


def memory() -> None:
    """Time and peak memory, as the input grows."""
    for gib in 1, 10:
        with tempfile.TemporaryDirectory() as name:
            a = Path(name) / "a.npy"
            shape = (gib * FLOATS // 16384, 16384)
            np.lib.format.open_memmap(a, "w+", np.float32, shape)  # Only for its header.
            with a.open("r+b") as file:
                file.seek(a.stat().st_size - 4 * gib * FLOATS)
                make = f"add --n {gib * FLOATS} --device cpu --no-verify -q --out-format raw"
                subprocess.run([CUDAKIT, *make.split()], stdout=file, check=True)
            for job in [
                f"reduce {a} --op summary",
                f"reduce {a} --op mean,std --axis 0 -o /dev/null",
                f"add {a} {a} {a} --mean -o /dev/null --out-format npy",
            ]:
                seconds, mib = watch([CUDAKIT, *job.split(), "-q"])
                title = job.replace(f" {a}", "").partition(" -o ")[0]
                print(f"{title:<32} {gib:2} GiB: {seconds:6.2f} s, {mib:4.0f} MiB", flush=True)
