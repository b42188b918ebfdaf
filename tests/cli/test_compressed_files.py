"""gzip and zstd, in and out."""

import gzip
import shutil
import subprocess
import zlib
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


@pytest.mark.parametrize("window_log", [28, 31])
@pytest.mark.parametrize("skippable", [0x50, 0x5F])
def test_zstd_with_a_long_window_after_a_skippable_frame(window_log, skippable):
    header = b"\x28\xb5\x2f\xfd\0" + bytes([(window_log - 10) << 3])
    data = bytes([skippable]) + b"\x2a\x4d\x18" + bytes(4) + header + b"\x21\0\0" + b"1\n2\n"
    assert cudakit("reduce -", stdin=data).out == "3\n"


@pytest.mark.parametrize("cut", range(1, 24, 2))
def test_a_gzip_header_may_lie_across_two_reads(cut):
    def member(text, name):
        header = b"\x1f\x8b\x08\x1e" + bytes(6) + b"\2\0ab" + name + b"\0note\0"
        return (
            header + (zlib.crc32(header) & 0xFFFF).to_bytes(2, "little") + gzip.compress(text)[10:]
        )

    first = member(b"1\n", b"n" * ((128 << 10) - cut - len(member(b"1\n", b""))))
    assert cudakit("reduce -", stdin=first + member(b"2\n", b"")).out == "3\n"
    refused("reduce -", stdin=first + member(b"2\n", b"")[:cut], code=1, naming="cut short")
