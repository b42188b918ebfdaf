"""gzip and zstd, in and out."""

import gzip
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from harness import cudakit, refused

TEXT = "".join(f"{k}\n" for k in range(100_000)).encode()
SUM = f"{sum(range(100_000))}\n"


def through(kind, data, *options):
    if kind == "gz":
        return gzip.decompress(data) if options else gzip.compress(data)
    if not shutil.which("zstd"):
        pytest.skip("needs zstd")
    return subprocess.check_output(["zstd", "-c", *options], input=data)


@pytest.fixture(params=["gz", "zst"])
def kind(request):
    return request.param


def test_the_first_bytes_tell(kind):
    Path("plain name").write_bytes(through(kind, TEXT))
    assert cudakit("reduce", "plain name").out == SUM
    np.save("a.npy", np.arange(100_000))
    packed = through(kind, Path("a.npy").read_bytes())
    assert cudakit("reduce - --op median", stdin=packed).out == "49999.5\n"
    Path(f"not really.{kind}").write_bytes(TEXT)
    assert cudakit("reduce", f"not really.{kind}").out == SUM


def test_streams_that_follow_one_another_are_one(kind):
    parts = [TEXT[:1001], b"", TEXT[1001:]]
    assert cudakit("reduce -", stdin=b"".join(through(kind, part) for part in parts)).out == SUM


def test_an_output_is_compressed_by_its_name(kind):
    cudakit(f"add --n 2 --fill 1,2 -o a.csv.{kind}")
    assert through(kind, Path(f"a.csv.{kind}").read_bytes(), "-d") == b"3\n3\n"
    many = TEXT * 8  # So long that its length is not known when the header is due.
    for extension in "npy", "bin":
        cudakit(f"scale - --factor 2 -o a.{extension}.{kind}", stdin=many)
        Path(f"a.{extension}").write_bytes(
            through(kind, Path(f"a.{extension}.{kind}").read_bytes(), "-d")
        )
    assert np.array_equal(np.load("a.npy"), np.tile(np.arange(100_000), 8) * 2)
    assert np.array_equal(np.fromfile("a.bin"), np.load("a.npy"))
    assert cudakit(f"reduce a.bin.{kind} --dtype f64 --op max").out == "199998\n"


def test_damage_is_an_error(kind):
    packed = through(kind, TEXT)
    for damaged, naming in [
        (packed[: len(packed) // 2], "cut short"),
        (packed[:-1], "cut short"),
        (packed[:5], "cut short"),
        (packed[:-1] + bytes([packed[-1] ^ 1]), "corrupt"),
        (packed + b"more than it should have", "corrupt"),
    ]:
        Path("a").write_bytes(damaged)
        refused("scale a --factor 2 -o b.npy", code=1, naming=naming)


def test_what_is_inside_is_named(kind):
    refused("reduce -", stdin=through(kind, b"PAR1\x15\x04" + bytes(64)), code=1, naming="Parquet")
