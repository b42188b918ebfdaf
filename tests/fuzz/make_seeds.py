"""Writes a few valid inputs for each fuzz target. Usage: make_seeds.py FOLDER"""

import io
import sys
import zlib
from pathlib import Path

import numpy as np
from PIL import Image

PIXELS = Image.fromarray(np.random.default_rng(1).integers(0, 4, (9, 13, 3), np.uint8) * 80)
TABLES = [
    "1\n2.5\n" * 100,
    'a,b\r\n"x\ny",1e3\r\nz,\r\n' * 40,
    "T\n\n1.234,5;2\n# c\n",
    "1 2\t3\n" * 90,
]


def image(kind, mode, **options):
    file = io.BytesIO()
    PIXELS.convert(mode).save(file, kind, **options)
    return file.getvalue()


def npy(shape, dtype):
    file = io.BytesIO()
    np.save(file, np.ones(shape, dtype, "F"))
    return file.getvalue()


def npz(save):
    file = io.BytesIO()
    save(file, a=np.ones((3, 4), ">i2", "F"), b=np.ones(()))
    return file.getvalue()


def safetensors():
    header = b'{"__metadata__":{"k":"v"},"a":{"dtype":"F16","shape":[2,2],"data_offsets":[0,8]}}'
    return len(header).to_bytes(8, "little") + header + bytes(8)


def box(kind, *parts):
    return (8 + sum(map(len, parts))).to_bytes(4, "big") + kind + b"".join(parts)


EXIF = Image.Exif()
EXIF.update({0x0112: 6, 0x8769: {0x927C: b"a maker's note"}, 0x8825: {1: "N"}})
FRAMES = {"save_all": True, "append_images": [PIXELS.rotate(90)]}
PROPERTIES = [box(b"ispe", bytes(12)), box(b"av1C", bytes(4)), box(b"imir", b"\1")]


def noisy_jpeg(subsampling):
    """Its scan is long enough for the cores' own codec."""
    file = io.BytesIO()
    noise = np.random.default_rng(1).integers(0, 256, (35, 50, 3), np.uint8)
    Image.fromarray(noise).save(file, "JPEG", quality=85, subsampling=subsampling)
    return file.getvalue()


SIMPLE_IMAGES = [
    *[image(kind, mode) for kind in ["BMP", "TGA", "PPM"] for mode in ["L", "RGB"]],
    *[image("TIFF", mode, compression="tiff_lzw") for mode in ["L", "P", "RGBA"]],
    image("TIFF", "RGB", compression="packbits", **FRAMES),
    image("TIFF", "RGB", exif=EXIF.tobytes()),
    *[image("WEBP", "RGBA", lossless=each, exif=EXIF.tobytes()) for each in [False, True]],
    image("WEBP", "RGB", **FRAMES),
    box(b"ftyp", b"avif") + box(b"meta", bytes(4), box(b"iprp", box(b"ipco", *PROPERTIES))),
]

SEEDS = {
    "png": [image("PNG", mode) for mode in ["1", "L", "P", "RGB", "RGBA"]]
    + [image("PNG", "RGB", exif=EXIF.tobytes(), **FRAMES)],
    "jpeg": [image("JPEG", mode, progressive=p) for mode in ["L", "RGB"] for p in [False, True]]
    + [image("JPEG", "L", exif=EXIF.tobytes(), comment="a comment"), image("MPO", "RGB", **FRAMES)],
    "jpeg_stages": [image("JPEG", "L")]
    + [image("JPEG", mode, progressive=True) for mode in ["L", "RGB"]]
    + [image("JPEG", "RGB", subsampling=s, optimize=s == 1) for s in range(3)],
    "jpeg_bands": [noisy_jpeg(subsampling) for subsampling in range(3)],
    "simple_images": SIMPLE_IMAGES,
    "deflate": [zlib.compress(PIXELS.tobytes() * 3, level) for level in [0, 1, 9]],
    "npy": [npy((), "f8"), npy((3, 4), ">i2"), npy((2, 3, 4), "?"), npy((40, 3), "f2")],
    "tensors": [npz(np.savez), npz(np.savez_compressed), safetensors()],
    "text": [
        bytes([options, 2]) + table.encode(encoding)
        for table in TABLES
        for options in [0, 7]
        for encoding in ["utf-8", "utf-16"]
    ],
}

for target, seeds in SEEDS.items():
    folder = Path(sys.argv[1]) / target
    folder.mkdir(parents=True, exist_ok=True)
    for k, seed in enumerate(seeds):
        (folder / str(k)).write_bytes(seed)
