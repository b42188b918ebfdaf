"""The Python module beside PyTorch, torchvision and OpenCV, in one process."""

import importlib
import importlib.util
import os
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from images import samples
from processes import has_gpu
from shapes import originals

COUNT = 512


def compare(
    title: str, ours: Callable[[], Any], peer: str, theirs: Callable[[], Any], rounds: int
) -> None:
    """In turns, after one call of each that is not timed."""
    torch = importlib.import_module("torch")
    times: list[list[float]] = [[], []]
    for _ in range(rounds + 1):
        for taken, call in zip(times, (ours, theirs)):
            start = time.perf_counter()
            result = call()
            torch.cuda.synchronize()
            taken.append(1000 * (time.perf_counter() - start))
            del result
    own, other = (statistics.median(taken[1:]) for taken in times)
    print(f"{title}: {own:.3f} ms | {other / own:.2f}x {peer} ({other:.3f} ms)", flush=True)


def contents_of(paths: list[Path]) -> list[bytes]:
    return [paths[k % len(paths)].read_bytes() for k in range(COUNT)]


def run() -> None:
    if not has_gpu() or not all(map(importlib.util.find_spec, ["cudakit", "torch"])):
        print("skipped: it needs a GPU, the wheel and PyTorch")
        return
    cudakit, torch, cv2 = map(importlib.import_module, ["cudakit", "torch", "cv2"])
    tensor = torch.rand(2**28, device="cuda")
    compare(
        "sum of 1 GiB", lambda: cudakit.reduce(tensor), "torch.sum", lambda: tensor.sum().item(), 51
    )

    def by_opencv(file: bytes) -> Any:
        return torch.from_numpy(
            cv2.imdecode(np.frombuffer(file, np.uint8), cv2.IMREAD_COLOR)
        ).cuda()

    pngs = contents_of(samples("photos"))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        compare(
            f"{COUNT} PNGs",
            lambda: cudakit.decode(pngs),
            "OpenCV",
            lambda: list(pool.map(by_opencv, pngs)),
            2,
        )

    if importlib.util.find_spec("torchvision") is None:
        print("torchvision was not found, so JPEG is left out")
        return
    decode_jpeg = importlib.import_module("torchvision.io").decode_jpeg
    with originals("3 MP") as paths:
        jpegs = contents_of(paths)
    tensors = [torch.frombuffer(bytearray(file), dtype=torch.uint8) for file in jpegs]
    compare(
        f"{COUNT} JPEGs",
        lambda: cudakit.decode(jpegs),
        "torchvision",
        lambda: decode_jpeg(tensors, device="cuda"),
        2,
    )
