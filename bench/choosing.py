"""What measuring costs: each way of choosing beside --factor, on the same batch."""

import os
import tempfile
from pathlib import Path

from image_peers import JPEG_QUALITY, TARGET
from images import workload
from PIL import ImageStat
from processes import CUDAKIT, Command, has_gpu
from shapes import photos

DARK = 80


def save_dark_photos(folder: Path, suffix: str) -> list[Path]:
    """All need brightening, and no two neighbours are alike, so no file can keep its bytes."""
    for k, photo in enumerate(photos()):
        gain = (DARK - 6 + 4 * (k % 4)) / ImageStat.Stat(photo.convert("L")).mean[0]
        table = [min(round(value * gain), 255) for value in range(256)]
        photo.point(3 * table).save(folder / f"{k}{suffix}", quality=JPEG_QUALITY)
    return sorted(folder.glob(f"*{suffix}"))


def compare(files: list[Path], count: int, device: str) -> None:
    """The factor is the one that makes outputs about as bright, and so as large."""
    with workload(files, count) as work:
        jobs = [f"--factor {TARGET}/{DARK}", "--auto", "--deflicker 15"]
        commands: list[Command] = [work.cudakit(f"{job} --device {device}") for job in jobs]
        commands.append([CUDAKIT, "brighten-image", work.source, "--stats", "--device", device])
        fixed, *others = work.seconds(commands, rounds=5 if device == "gpu" else 3)
        ratios = [f"{job} {took / fixed:.2f}x" for job, took in zip([*jobs[1:], "--stats"], others)]
        print(f"{count:5} {files[0].suffix} on the {device}: --factor {fixed:.2f} s |", end=" ")
        print(", ".join(ratios), flush=True)
        if files[0].suffix == ".jpg" and device == "gpu":
            (theirs,) = work.seconds([work.peer("opencv-target")], rounds=1)
            (ours,) = work.seconds([work.cudakit(f"--target {TARGET}")], rounds=5)
            print(f"      --target {ours:.2f} s | {theirs / ours:.1f}x OpenCV ({theirs:.2f} s)")


def run() -> None:
    cores = len(os.sched_getaffinity(0))
    with tempfile.TemporaryDirectory() as folder:
        for suffix, on_gpu, on_cpu in (".jpg", 4096, 32 * cores), (".png", 1024, 8 * cores):
            files = save_dark_photos(Path(folder), suffix)
            if has_gpu():
                compare(files, on_gpu, "gpu")
            compare(files, on_cpu, "cpu")
