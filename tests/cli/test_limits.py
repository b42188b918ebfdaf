"""Small inputs that could take much time, memory or disk are done, or refused, within limits."""

import gzip
import io
import resource
import struct
from pathlib import Path

import numpy as np
import pytest
from harness import cudakit, refused, unsanitized
from PIL import Image

pytestmark = unsanitized


def within(kind, most):
    return {"preexec_fn": lambda: resource.setrlimit(kind, (most, most))}


def test_all_of_a_files_frames_have_a_limit():
    frames = [Image.new("RGB", (1000, 1000), (k, 0, 0)) for k in range(0, 200, 50)]
    frames[0].save("a.webp", save_all=True, append_images=frames[1:], lossless=True)
    refused("brighten-image a.webp -o b.webp --max-pixels 1e6", code=1, naming="in all")
    cudakit("brighten-image a.webp --stats --max-pixels 4e6")


@pytest.mark.parametrize("name", ["a.safetensors.gz", "a.npz.gz", "a.npy.gz"])
def test_no_more_is_unpacked_than_a_header_claims(name):
    header = b'{"a":{"dtype":"U8","shape":[1],"data_offsets":[0,1]}}'
    np.save(array := io.BytesIO(), np.ones((2, 2), order="F"))
    start = array.getvalue() if "npy" in name else struct.pack("<Q", len(header)) + header
    Path(name).write_bytes(gzip.compress(start) + gzip.compress(bytes(1 << 20)) * 100)
    options = "--format npz" if "npz" in name else ""
    log = cudakit(f"reduce {name} {options}", code=1, **within(resource.RLIMIT_FSIZE, 1 << 20)).log
    assert "too large" not in log


@pytest.mark.parametrize("delimiter", ",;\t")
def test_a_line_of_delimiters(delimiter):
    text = (delimiter * (4 << 20) + "1\n").encode()
    log = cudakit("reduce -", stdin=text, code=1, **within(resource.RLIMIT_CPU, 10)).log
    assert "line 1" in log


def test_a_report_of_brackets():
    Path("a.json").write_text("[" * (10 << 20))
    refused(
        "compare a.json a.json", code=1, naming="nested", **within(resource.RLIMIT_AS, 400 << 20)
    )


def test_many_compressed_inputs_share_a_few_threads():
    np.save(array := io.BytesIO(), np.ones(200_000, "u2"))
    packed = gzip.compress(array.getvalue())
    names = [f"{k}.npy.gz" for k in range(400)]
    for name in names:
        Path(name).write_bytes(packed)
    cudakit("add -o sum.npy --threads 2", *names, **within(resource.RLIMIT_AS, 2 << 30))
    assert np.array_equal(np.load("sum.npy"), np.full(200_000, 400))
