"""What people write today: a process for each core. Usage: image_peers.py PEER IN OUT [SUFFIX]"""

import multiprocessing
import os
import sys
from pathlib import Path

TABLE = [min(int(value * 1.2 + 0.5), 255) for value in range(256)]
JPEG_QUALITY = 90
TARGET = 110
SENT_SIZE, SENT_QUALITY = 2048, 85


def is_progressive(path: Path) -> bool:
    """Of a file with no metadata, as the benchmarks make them."""
    with path.open("rb") as file:
        return path.suffix == ".jpg" and b"\xff\xc2" in file.read(600)


def with_opencv(paths: tuple[Path, Path]) -> None:
    import cv2
    import numpy as np

    cv2.setNumThreads(1)
    image = cv2.imread(str(paths[0]), cv2.IMREAD_UNCHANGED)
    if image is None:
        raise OSError(f"OpenCV cannot read {paths[0]}")
    table = np.array(TABLE, np.uint8)
    if image.ndim == 3 and image.shape[2] == 4:
        table = np.dstack([table, table, table, np.arange(256, dtype=np.uint8)])
    options = [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY] if paths[1].suffix == ".jpg" else []
    if options and is_progressive(paths[0]):
        options += [cv2.IMWRITE_JPEG_PROGRESSIVE, 1]
    cv2.imwrite(str(paths[1]), cv2.LUT(image, table), options)


def with_opencv_to_target(paths: tuple[Path, Path]) -> None:
    """The least that such a script can do: one mean, and one gain."""
    import cv2
    import numpy as np

    cv2.setNumThreads(1)
    image = cv2.imread(str(paths[0]))
    if image is None:
        raise OSError(f"OpenCV cannot read {paths[0]}")
    blue, green, red = cv2.mean(image)[:3]
    gain = TARGET / (0.299 * red + 0.587 * green + 0.114 * blue)
    table = np.minimum(np.arange(256) * gain + 0.5, 255).astype(np.uint8)
    cv2.imwrite(str(paths[1]), cv2.LUT(image, table), [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])


def with_opencv_clahe(paths: tuple[Path, Path]) -> None:
    """The usual recipe for a dark photo, with a filter that reaches as far as cudakit's."""
    import cv2

    cv2.setNumThreads(1)
    image = cv2.imread(str(paths[0]))
    if image is None:
        raise OSError(f"OpenCV cannot read {paths[0]}")
    luma, *chroma = cv2.split(cv2.cvtColor(image, cv2.COLOR_BGR2YCrCb))
    lit = cv2.cvtColor(cv2.merge([cv2.createCLAHE(3).apply(luma), *chroma]), cv2.COLOR_YCrCb2BGR)
    smooth = cv2.bilateralFilter(lit, 7, 25, 3)
    cv2.imwrite(str(paths[1]), smooth, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])


def with_vips(paths: tuple[Path, Path]) -> None:
    os.environ["VIPS_CONCURRENCY"] = "1"
    import pyvips  # After the fork, which its threads would not survive.

    small = pyvips.Image.thumbnail(str(paths[0]), SENT_SIZE)
    small.linear(1.2, 0, uchar=True).jpegsave(str(paths[1]), Q=SENT_QUALITY)


def with_pillow(paths: tuple[Path, Path]) -> None:
    from PIL import Image

    image = Image.open(paths[0])
    table = [value for band in image.getbands() for value in (range(256) if band == "A" else TABLE)]
    image.point(table).save(paths[1])


PEERS = {
    "opencv": with_opencv,
    "opencv-target": with_opencv_to_target,
    "opencv-clahe": with_opencv_clahe,
    "vips": with_vips,
    "pillow": with_pillow,
}


def main() -> None:
    peer, source, target = sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])
    if peer != "vips":
        __import__("PIL.Image" if peer == "pillow" else "cv2")  # Once, before the fork.
    suffix = "".join(sys.argv[4:])
    jobs = [
        (path, target / (path.stem + (suffix or path.suffix))) for path in sorted(source.iterdir())
    ]
    cores = len(os.sched_getaffinity(0))
    share = max(len(jobs) // (128 * cores), 1)  # Small files would wait on the pool's queue.
    with multiprocessing.get_context("fork").Pool(cores) as pool:
        pool.map(PEERS[peer], jobs, chunksize=share)


if __name__ == "__main__":
    main()
