"""Lighting, shrinking and films, as whole processes beside OpenCV, libvips and ffmpeg."""

import importlib.util
import os
import resource
import shutil
import tempfile
from pathlib import Path

import numpy as np
from image_peers import JPEG_QUALITY, SENT_QUALITY, SENT_SIZE
from images import workload
from PIL import Image
from processes import CUDAKIT, Command, has_gpu, median_seconds, seconds_for
from shapes import contest, originals, photos

CORES = len(os.sched_getaffinity(0))


def save_dim_photos(folder: Path) -> list[Path]:
    """Dark towards one side, and with a sensor's noise, so that they need the stages."""
    for k, photo in enumerate(photos()):
        gains = np.linspace(0.15, 0.7, photo.width)[:, None]
        noise = np.random.default_rng(k).normal(0, 6, (photo.height, photo.width, 3))
        dim = np.clip(np.asarray(photo) * gains + noise, 0, 255).astype(np.uint8)
        Image.fromarray(dim).save(folder / f"{k}.jpg", quality=JPEG_QUALITY)
    return sorted(folder.glob("*.jpg"))


def lighting() -> None:
    """OpenCV would take a minute over the GPU's batch, so its rate is from the smaller one."""
    with tempfile.TemporaryDirectory() as folder:
        files = save_dim_photos(Path(folder))
        with workload(files, 16 * CORES) as work:
            (theirs,) = work.seconds([work.peer("opencv-clahe")], rounds=1)
            peer_rate = work.megapixels / theirs
        print(f"{work.count:5} x OpenCV's CLAHE and bilateral filter: {peer_rate:.0f} MP/s")
        for device, count in [("gpu", 2048)] * has_gpu() + [("cpu", 16 * CORES)]:
            with workload(files, count) as work:
                jobs = [
                    work.cudakit(f"{tone} --device {device}") for tone in ("--auto", "--factor 2")
                ]
                auto, factor = work.seconds(jobs, rounds=5)
            print(
                f"{count:5} x dark JPEGs on the {device}: --auto {auto:.2f} s"
                f" | {auto / factor:.2f}x the time of --factor 2 ({factor:.2f} s)"
                f" | {work.megapixels / auto / peer_rate:.1f}x OpenCV's rate"
            )


def shrinking() -> None:
    if importlib.util.find_spec("pyvips") is None:
        print("skipped: it needs pyvips")
        return
    options = f"--max-size {SENT_SIZE} --quality {SENT_QUALITY}"
    with originals("12 MP") as files:
        for device, count in [("gpu", 1024)] * has_gpu() + [("cpu", 8 * CORES)]:
            with workload(files, count) as work:
                peers = {"libvips": work.peer("vips")}
                contest(f"12 MP, {options}", work, peers, f"{options} --device {device}")


def save_film(path: Path, count: int) -> None:
    """A slow pan that flickers."""
    wide = np.tile(np.asarray(photos()[0]), (2, 2, 1))
    gains = np.random.default_rng(1).normal(0.8, 0.05, 50)
    with path.open("wb") as film:
        for k, gain in enumerate(gains):
            frame = np.minimum(wide[:1080, k : k + 1920] * gain, 255).astype(np.uint8)
            Image.fromarray(frame).save(film, "JPEG", quality=JPEG_QUALITY)
    path.write_bytes(path.read_bytes() * (count // len(gains)))


def pipe() -> None:
    """ffmpeg's quality of 2 gives frames about as large as cudakit's."""
    if not shutil.which("ffmpeg"):
        print("skipped: it needs ffmpeg")
        return
    count = 100 * CORES
    jobs = {
        "cudakit": f"'{CUDAKIT}' brighten-image - -o - --deflicker 15",
        "ffmpeg": "ffmpeg -f image2pipe -c:v mjpeg -i - -vf deflicker=size=15 -c:v mjpeg -q:v 2"
        " -f image2pipe -",
    }
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        save_film(film := Path(folder, "film"), count)
        commands: list[Command] = [
            ["bash", "-c", f"set -o pipefail; cat {film} | {job} | wc -c >{folder}/{name}"]
            for name, job in jobs.items()
        ]
        (ours,), theirs = median_seconds(commands[:1], 3), seconds_for(commands[1])
        sizes = [int(Path(folder, name).read_text()) / 1e6 for name in jobs]
    print(
        f"{count} frames of 1080p, --deflicker 15: {ours:.2f} s, {sizes[0]:.0f} MB"
        f" | {theirs / ours:.2f}x ffmpeg ({theirs:.2f} s, {sizes[1]:.0f} MB)"
    )


def preview() -> None:
    def cpu_seconds() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    for shape in "3 MP", "12 MP":
        with originals(shape) as files, workload(files, 12) as work:
            job = work.cudakit(f"--auto --preview {work.target}/sheet.png")
            before = cpu_seconds()
            (seconds,) = work.seconds([job], rounds=5)
            each = (cpu_seconds() - before) / 5
            print(f"--preview of 12 JPEGs of {shape}: {seconds:.2f} s, {each:.2f} s of CPU time")
