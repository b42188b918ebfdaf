"""Batches of each shape, as whole processes, beside nvJPEG, OpenCV and a plain copy."""

import importlib.util
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from images import Workload, compare_devices, samples, workload
from PIL import Image
from processes import Command, has_gpu

FULL_CHROMA_ROWS, HALF_CHROMA_ROWS = 1, 2  # Pillow's names for 4:2:2 and 4:2:0.


def photos() -> list[Image.Image]:
    return [Image.open(path).convert("RGB") for path in samples("photos")]


def save_photos(folder: Path) -> None:
    for k, photo in enumerate(photos()):
        photo.save(folder / f"{k}.jpg", quality=90)


def save_camera_files(folder: Path) -> None:
    """Tiled, not enlarged, so that they have a photo's detail in every block.

    The first has stray bytes after its last block, as some cameras leave.
    """
    for k, photo in enumerate(photos()):
        Image.fromarray(np.tile(np.asarray(photo), (4, 3, 1))[:3000, :4000]).save(
            folder / f"{k}.jpg",
            quality=90 + 2 * (k % 4),
            subsampling=FULL_CHROMA_ROWS if k % 2 else HALF_CHROMA_ROWS,
        )
    whole = (folder / "0.jpg").read_bytes()
    (folder / "0.jpg").write_bytes(whole[:-2] + bytes(range(1, 13)) + whole[-2:])


def save_crops(folder: Path, width: int, height: int, suffix: str) -> None:
    chance = random.Random(1)
    halves = [photo.reduce(2) for photo in photos()]
    for k in range(60):
        half = halves[k % len(halves)]
        x, y = chance.randrange(half.width - width), chance.randrange(half.height - height)
        half.crop((x, y, x + width, y + height)).save(folder / f"{k}{suffix}", quality=90)


@contextmanager
def originals(shape: str) -> Iterator[list[Path]]:
    """`shape` is "3 MP", "12 MP", or a size with a suffix, as in "32x32.png"."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if shape.endswith("MP"):
            (save_photos if shape == "3 MP" else save_camera_files)(folder)
        else:
            width, height = map(int, Path(shape).stem.split("x"))
            save_crops(folder, width, height, Path(shape).suffix)
        yield sorted(folder.iterdir())


def build_nvjpeg_peer(folder: Path) -> Path | None:
    """From the Toolkit's nvJPEG, or that under $NVJPEG_ROOT, such as a wheel's nvidia/cu13."""
    if nvcc := shutil.which("nvcc"):
        root = Path(os.environ.get("NVJPEG_ROOT", Path(nvcc).resolve().parents[1])).resolve()
        for library in sorted(root.glob("lib*/libnvjpeg.so*"))[:1]:
            source, program = Path(__file__).with_name("nvjpeg_peer.cu"), folder / "nvjpeg_peer"
            command: list[str | Path] = [nvcc, "-std=c++17", "-O2", "-arch=native", source]
            command += [f"-I{root}/include", f"-Xlinker={library},-rpath={library.parent}"]
            subprocess.run([*command, "-o", program], check=True)
            return program
    print("nvJPEG was not found, so it is left out")
    return None


def nvjpeg_commands(peer: Path | None, work: Workload) -> dict[str, Command]:
    """Each of its back ends that works on this GPU."""
    if peer is None:
        return {}
    commands: dict[str, Command] = {}
    with workload(work.originals, 1) as trial:
        for backend in "hybrid", "gpu", "hardware":
            trial.clear()
            if subprocess.run([peer, backend, trial.source, trial.target]).returncode == 0:
                commands[f"nvJPEG {backend}"] = [peer, backend, work.source, work.target]
    return commands


def copy_command(work: Workload) -> Command:
    cores = len(os.sched_getaffinity(0))
    script = f'cd "$0" && ls | xargs -P {cores} -n {work.count // (4 * cores) + 1} cp -t "$1"'
    return ["sh", "-c", script, work.source, work.target]


def contest(title: str, work: Workload, peers: dict[str, Command], options: str = "") -> None:
    """The median of five runs, beside the better of two of each peer; of one, if that is slow."""
    (ours,) = work.seconds([work.cudakit(options)], rounds=5)
    work.clear()
    report = json.loads(subprocess.check_output(work.cudakit(f"{options} --json -q")))
    print(f"{work.count:5} x {title}: {ours:.2f} s on the {report['device']['kind']},", end=" ")
    print(f"{work.megapixels / ours:.0f} MP/s, {work.bytes_written() / 1e9:.2f} GB written")
    stages = {**report["timing_ms"], **report.get("codec_ms", {})}
    print("      ms:", ", ".join(f"{name} {ms:.0f}" for name, ms in stages.items()))
    for name, command in peers.items():
        theirs = work.seconds([command], rounds=1)
        if theirs[0] < 5:
            theirs += work.seconds([command], rounds=1)
        work.bytes_written()
        print(f"      {min(theirs) / ours:5.2f}x {name} ({min(theirs):.2f} s)", flush=True)


def beside_nvjpeg(counts: dict[str, int]) -> None:
    if not has_gpu():
        print("skipped: there is no GPU")
        return
    with tempfile.TemporaryDirectory() as folder:
        peer = build_nvjpeg_peer(Path(folder))
        for shape, count in counts.items():
            with originals(shape) as files, workload(files, count) as work:
                peers = {"a copy": copy_command(work), **nvjpeg_commands(peer, work)}
                if shape == "3 MP":
                    peers["OpenCV"] = work.peer("opencv")
                contest(shape, work, peers)


def jpeg() -> None:
    beside_nvjpeg({"3 MP": 4096, "500x375.jpg": 40_000})


def camera() -> None:
    beside_nvjpeg({"12 MP": 1024})


def shared_gpu() -> None:
    """Another program holds all but 700 MiB of the GPU."""
    if not has_gpu() or importlib.util.find_spec("cupy") is None:
        print("skipped: it needs a GPU, and CuPy")
        return
    script = (
        "import cupy; free, _ = cupy.cuda.runtime.memGetInfo();"
        " cupy.cuda.runtime.malloc(free - (700 << 20)); print(flush=True); input()"
    )
    pipe = subprocess.PIPE
    with subprocess.Popen([sys.executable, "-c", script], stdin=pipe, stdout=pipe) as holder:
        if holder.stdout is None or not holder.stdout.readline():
            raise SystemExit("the GPU's memory could not be taken")
        try:
            compare_devices("photos", samples("photos"), 256, ["auto", "gpu", "cpu"])
        finally:
            holder.communicate(b"\n")


def everyday() -> None:
    """Folders that are not all of one plain kind, and conversions."""
    with tempfile.TemporaryDirectory() as folder:

        def saved(name: str, **options: str | int) -> list[Path]:
            paths = [Path(folder, f"{k}-{name}") for k in range(len(samples("photos")))]
            for path, photo in zip(paths, photos()):
                photo.save(path, None, **options)
            return paths

        baseline = saved("baseline.jpg", quality=90)
        progressive = saved("progressive.jpg", quality=90, progressive=True)
        for title, files, count, suffix in [
            ("one in eight progressive", 7 * baseline + progressive, 2048, ""),
            ("progressive", progressive, 512, ""),
            ("PNG to JPEG", saved("photo.png"), 1024, ".jpg"),
            ("JPEG to PNG", baseline, 512, ".png"),
            ("TIFF to JPEG", saved("photo.tif", compression="tiff_adobe_deflate"), 512, ".jpg"),
        ]:
            with workload(files, count) as work:
                options = f"--out-format {suffix[1:]}" if suffix else ""
                options += " --quality 90" if suffix == ".jpg" else ""
                contest(title, work, {"OpenCV": [*work.peer("opencv"), suffix]}, options)


def small_files() -> None:
    with originals("256x256.png") as files, workload(files, 40_000) as work:
        contest("256x256.png", work, {"a copy": copy_command(work)})
    with originals("32x32.png") as files, workload(files, 60_000) as work:
        contest("32x32.png", work, {"a copy": copy_command(work), "OpenCV": work.peer("opencv")})


def auto() -> None:
    if not has_gpu():
        print("skipped: there is no GPU")
        return
    sizes = {
        "3 MP": [16, 128, 256, 512],
        "12 MP": [1, 32, 64, 128],
        "500x375.jpg": [1000, 2500, 5000],
        "256x256.png": [500, 1500, 4000],
        "32x32.png": [20_000],
    }
    for shape, counts in sizes.items():
        with originals(shape) as files:
            for count in counts:
                compare_devices(shape, files, count, ["auto", "gpu", "cpu"])
