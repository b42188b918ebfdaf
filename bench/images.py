"""Whole processes on image files, on a RAM disk, beside OpenCV, Pillow and libvips."""

import json
import math
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from image_peers import JPEG_QUALITY
from PIL import Image
from processes import CUDAKIT, Command, has_gpu, median_seconds, seconds_for

PEERS = Path(__file__).with_name("image_peers.py")


def samples(kind: str) -> list[Path]:
    if "CUDAKIT_TEST_DATA" not in os.environ:
        raise SystemExit("set CUDAKIT_TEST_DATA to a folder that has photos/ and screenshots/")
    return sorted(Path(os.environ["CUDAKIT_TEST_DATA"], kind).glob("*.png"))


class Workload:
    """`count` separate copies of some images, taken in turn."""

    def __init__(self, root: Path, originals: list[Path], count: int) -> None:
        self.source, self.target = root / "in", root / "out"
        self.originals, self.count = originals, count
        self.source.mkdir()
        sizes = [math.prod(Image.open(original).size) / 1e6 for original in originals]
        self.megapixels = sum(sizes[k % len(sizes)] for k in range(count))
        for k in range(count):
            original = originals[k % len(originals)]
            shutil.copyfile(original, self.source / f"{k:05}{original.suffix}")

    def cudakit(self, options: str) -> Command:
        return [CUDAKIT, "brighten-image", self.source, "--out-dir", self.target, *options.split()]

    def peer(self, name: str) -> Command:
        return [sys.executable, PEERS, name, self.source, self.target]

    def clear(self, _: int = 0) -> None:
        shutil.rmtree(self.target, ignore_errors=True)
        self.target.mkdir()

    def seconds(self, commands: list[Command], rounds: int = 3) -> list[float]:
        return median_seconds(commands, rounds, self.clear)

    def bytes_written(self) -> int:
        """By the last command."""
        sizes = [path.stat().st_size for path in self.target.iterdir()]
        if len(sizes) != self.count:
            raise SystemExit(f"{len(sizes)} files were written, not {self.count}")
        return sum(sizes)

    def size_beside_pillow(self) -> float:
        """Of what the last command wrote. Pillow needs to do only one copy of each image."""
        with workload(self.originals, len(self.originals)) as single:
            single.clear()
            seconds_for(single.peer("pillow"))
            return self.bytes_written() / self.count / (single.bytes_written() / single.count)


@contextmanager
def workload(originals: list[Path], count: int) -> Iterator[Workload]:
    with tempfile.TemporaryDirectory(dir="/dev/shm") as root:
        yield Workload(Path(root), originals, count)


def print_comparison(title: str, work: Workload, ours: float, peer: str, theirs: float) -> None:
    line = f"{work.count:5} {title:<16} {ours:6.2f} s {work.megapixels / ours:7.1f} MP/s"
    line += f" | {theirs / ours:5.2f}x {peer} ({work.megapixels / theirs:.1f})"
    if work.originals[0].suffix == ".png":
        line += f" | {work.size_beside_pillow():.3f}x Pillow's size"
    print(line, flush=True)


def compare(title: str, originals: list[Path], count: int, peer: str, options: str) -> None:
    with workload(originals, count) as work:
        theirs, ours = work.seconds([work.peer(peer), work.cudakit(options)])
        print_comparison(title, work, ours, peer, theirs)


def one_photo_beside_vips() -> None:
    vips = shutil.which("vips")
    if vips is None:
        print("the vips command was not found, so it is left out")
        return
    for photo in samples("photos"):
        with workload([photo], 1) as work:
            source, target = work.source / "00000.png", work.target / "out.png"
            theirs, ours = work.seconds(
                [
                    [vips, "linear", source, target, "1.2", "0.5", "--uchar"],
                    [CUDAKIT, "brighten-image", source, "-o", target, "--device", "cpu"],
                ],
                rounds=5,
            )
        print(f"{photo.name:<22} {1000 * ours:7.1f} ms   | {ours / theirs:5.2f}x the time of vips")


def on_cpu() -> None:
    cores = len(os.sched_getaffinity(0))
    photos = samples("photos")
    print(f"{cores} cores")
    compare("photos", photos, 16 * cores, "opencv", "--device cpu")
    compare("screenshots", samples("screenshots"), 16 * cores, "opencv", "--device cpu")
    compare("photos, small", photos, 4 * cores, "pillow", "--device cpu --compression small")
    with tempfile.TemporaryDirectory() as folder:
        jpegs = [Path(folder, photo.stem + ".jpg") for photo in photos]
        for photo, jpeg in zip(photos, jpegs):
            Image.open(photo).convert("RGB").save(jpeg, quality=JPEG_QUALITY)
        compare("photos as JPEG", jpegs, 64 * cores, "opencv", "--device cpu")
    one_photo_beside_vips()


def on_gpu() -> None:
    if not has_gpu():
        print("skipped: there is no GPU")
        return
    for kind, count in [("photos", 2048), ("photos", 256), ("screenshots", 2048)]:
        with workload(samples(kind), count) as work:
            (theirs,) = work.seconds([work.peer("opencv")], rounds=1)  # Up to a minute.
            (ours,) = work.seconds([work.cudakit("--device gpu")], rounds=5)
            print_comparison(kind, work, ours, "opencv", theirs)
            work.clear()
            report = json.loads(subprocess.check_output(work.cudakit("--device gpu --json -q")))
            stages = {**report["timing_ms"], **report["codec_ms"]}
            print("      ms:", ", ".join(f"{name} {ms:.0f}" for name, ms in stages.items()))


def compare_devices(title: str, originals: list[Path], count: int, devices: list[str]) -> None:
    with workload(originals, count) as work:
        commands = [work.cudakit(f"--device {each}") for each in devices]
        seconds = work.seconds(commands, rounds=7 if count <= 16 else 3)  # Short is noisy.
    times = ", ".join(f"{each} {took:.3f} s" for each, took in zip(devices, seconds))
    print(f"{count:5} {title:<12} {seconds[0] / min(seconds[1:]):.2f}x the faster | {times}")


def auto() -> None:
    """Beyond 256 files the CPU is many times slower, and is left out."""
    if not has_gpu():
        print("skipped: there is no GPU")
        return
    sizes = {"photos": [1, 4, 16, 32, 48, 64, 256, 2048], "screenshots": [16, 64, 96, 128, 256]}
    for kind, counts in sizes.items():
        for count in counts:
            devices = ["auto", "gpu", "cpu"][: 3 if count <= 256 else 2]
            compare_devices(kind, samples(kind), count, devices)
