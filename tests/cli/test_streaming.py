"""Inputs of any size, through files and pipes, in bounded memory."""

import io
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from harness import Terminal, command, cudakit, files_here, refused, report, unsanitized

LONG = 1_500_000  # As text, longer than is read at once.


def npy_bytes(values):
    file = io.BytesIO()
    np.save(file, values)
    return file.getvalue()


def lines(values):
    return "\n".join(map(str, values)).encode()


def sparse_npy(name, dtype, n, last):
    array = np.lib.format.open_memmap(name, "w+", dtype, (n,))
    array[-1] = last


def peak_mib(job):
    """By GNU time, since a child of this process would start with its high-water mark."""
    timed = subprocess.run(
        ["/usr/bin/time", "-f", "%M", *command(job + " -q")], capture_output=True
    )
    assert timed.returncode == 0, timed.stderr
    return timed.stdout.decode().split(), int(timed.stderr) / 1024


@unsanitized
def test_a_count_past_2_to_the_31_in_little_memory():
    n = 2**31 + 5
    sparse_npy("a.npy", "u1", n, 7)
    values, memory = peak_mib("reduce a.npy --op sum,argmax")
    assert values == ["7", str(n - 1)] and memory < 64
    assert peak_mib("add a.npy a.npy -o /dev/null --out-format npy")[1] < 64
    assert cudakit(f"reduce --n {n} --dtype u8 --fill 1 --no-verify").out == f"{n}\n"


@pytest.mark.parametrize("output", ["-o c.npy", "--out-format npy"])
@pytest.mark.parametrize("columns", [1, 3])
def test_a_length_that_is_known_only_at_the_end_reaches_the_header(output, columns):
    a = np.arange(LONG).reshape((-1, columns) if columns > 1 else -1)
    text = lines(a if columns == 1 else (f"{x} {y} {z}" for x, y, z in a.tolist()))
    outcome = cudakit(f"scale - --dtype i64 --factor 2 {output}", stdin=text)
    assert (outcome.raw or Path("c.npy").read_bytes()) == npy_bytes(a * 2)


def test_long_text_is_matched_with_a_npy_value_by_value():
    np.save("a.npy", np.arange(LONG, dtype="i4"))
    cudakit("add a.npy - -o c.npy --chunk 1000", stdin=lines(range(LONG)))
    assert np.array_equal(np.load("c.npy"), np.arange(LONG) * 2.0)
    for n, naming in [(LONG - 1, f"stdin ends after {LONG - 1}"), (LONG + 1, "a.npy ends after")]:
        refused("add a.npy - -o d.npy", stdin=lines(range(n)), code=1, naming=naming)
    assert report("reduce - --dry-run", stdin=lines(range(LONG)))["result"]["n"] == LONG


def test_pipes_of_npy_and_raw_values():
    a = np.asfortranarray(np.random.default_rng(1).random((300, 700)))
    assert cudakit("reduce - --op argmax", stdin=npy_bytes(a)).out == f"{a.argmax()}\n"
    assert (
        cudakit("scale - --factor 2 --out-format raw", stdin=npy_bytes(a)).raw == (a * 2).tobytes()
    )
    for values in a, a.T:
        refused(
            "add - --scalar 1 -o c.npy", stdin=npy_bytes(values)[:-1], code=1, naming="cut short"
        )
    raw = "reduce - --format raw --dtype i16 --chunk 4"
    assert cudakit(raw, stdin=np.arange(4, dtype="i2").tobytes()).out == "6\n"
    refused(raw, stdin=bytes(9), code=1, naming="9 bytes")


def test_a_late_error_leaves_no_file():
    text = lines(range(LONG)) + b"\n3kg\n"
    refused("scale - --factor 2 -o c.txt", stdin=text, code=1, naming=f"line {LONG + 1}: '3kg'")


def test_appending_to_an_input_is_refused():
    Path("a.txt").write_text("1\n")
    with open("a.txt", "ab") as same:
        done = subprocess.run(
            command("scale a.txt --factor 2"), stdout=same, stderr=subprocess.PIPE
        )
    assert done.returncode == 2 and Path("a.txt").read_text() == "1\n"


def test_a_closed_pipe_ends_an_endless_job_quietly():
    with subprocess.Popen(["yes", "1.5"], stdout=subprocess.PIPE) as source:
        job = subprocess.Popen(
            command("scale - --factor 2"),
            stdin=source.stdout,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
        assert job.stdout.readline() == b"3\n"
        job.stdout.close()
        assert (job.wait(60), job.stderr.read()) == (-signal.SIGPIPE, b"")
        source.kill()


def test_the_report_shows_the_chunks():
    job = "add --n 1e6 --chunk 1e6 --threads 3 --streams 2"
    found = report(job)
    assert (found["stream"]["chunks"], found["stream"]["streams"]) == (4, 3)
    assert "--streams had no effect" in found["device"]["reason"]
    assert "overlap" in cudakit(job).log
    assert report(job + " --dry-run")["launch"]["count"] == 4


def test_a_long_job_shows_progress_on_a_terminal():
    terminal = Terminal()
    job = subprocess.Popen(
        command("reduce - --format raw --dtype u8"),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=terminal,
    )
    for _ in range(2):
        job.stdin.write(bytes(4 << 20))
        time.sleep(0.6)
    assert job.communicate()[0] == b"0\n"
    assert "M values" in terminal.shown()


def test_input_past_a_limit_is_refused():
    refused("reduce -", stdin=b"1\n" + b"1," * (33 << 20), code=1, naming="line 2")
    header = b"{'descr': '<f4', 'fortran_order': False, 'shape': (" + b"1," * 65 + b")}"
    for length, naming in [(len(header), "64 dimensions"), (2 << 20, "1 MiB")]:
        file = b"\x93NUMPY\2\0" + length.to_bytes(4, "little") + header
        refused("reduce -", stdin=file, code=1, naming=naming)
    assert files_here() == {}


def test_one_long_row_is_a_vector():
    found = report("reduce -", stdin=",".join(map(str, range(LONG))).encode())["result"]
    assert (found["shape"], found["sum"]) == ([LONG], LONG * (LONG - 1) // 2)
