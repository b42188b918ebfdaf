"""Bad input gets one line, the right exit code, and leaves nothing behind."""

import os
import resource
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from harness import command, cudakit, files_here, refused, report


@pytest.fixture(autouse=True)
def vectors(in_empty_folder):
    np.save("a.npy", np.arange(6.0))
    np.save("grid.npy", np.arange(6.0).reshape(2, 3))


@pytest.mark.parametrize(
    "arguments,naming",
    [
        ("", "no command"),
        ("frobnicate", "frobnicate"),
        ("add --n 5 --blokc 3", "--blokc"),
        ("--json add --n 5", "after the command"),
        ("add --n 5 --block 0", "--block 0"),
        ("add --n 5 --block 1025", "--block 1025"),
        ("add --n 5 --block 1025 --device gpu", "--block 1025"),
        ("add --n 5 --block 4x4", "for images"),
        ("brighten-image a.png -o b.png --block 64x32", "2048"),
        ("brighten-image a.png -o b.png --block 65536x65536", "4294967296"),
        ("brighten-image a.png -o b.png --factor nan", "--factor"),
        ("brighten-image a.png -o b.png --factor -1", "--factor"),
        ("add --n -5", "--n -5"),
        ("add --n 1.5", "--n 1.5"),
        ("add --n 2^64", "--n 2^64"),
        ("add --n", "--n"),
        ("add --n 5 --grid 0", "--grid 0"),
        ("add --n 1000 --kernel simple --grid 3", "needs 4 blocks"),
        ("add --n 5 --kernel exact", "grid-stride"),
        ("add --n 5 --threads 0", "--threads"),
        ("add --n 5 --device tpu", "--device tpu"),
        ("add --n 5 --fill 1,2,3", "--fill"),
        ("add a.npy", "two files"),
        ("add a.npy a.npy --scalar 1", "got 2 files"),
        ("add a.npy --n 5", "not both"),
        ("add - -", "stdin"),
        ("reduce a.npy --seed 1", "without --n"),
        ("reduce a.npy --op sum,mode", "--op"),
        ("reduce a.npy --op min --kernel shuffle", "only sum"),
        ("reduce a.npy -o b.npy", "-o"),
        ("scale a.npy", "--factor"),
        ("scale a.npy --factor 2x", "--factor 2x"),
        ("scale a.npy --factor 2 -o ./a.npy", "replace the input"),
        ("reduce a.npy --log-file a.npy", "an input"),
    ],
)
def test_wrong_usage(arguments, naming):
    refused(arguments, code=2, naming=naming)


@pytest.mark.parametrize(
    "arguments,naming",
    [
        ("reduce missing.npy", "missing.npy: cannot open"),
        ("reduce .", "directory"),
        ("add a.npy grid.npy -o c.npy", "(6,) and grid.npy is (2, 3)"),
        ("add --n 1e15 -o c.npy", "the limit on generated input"),
        ("reduce --n 2^37 --chunk 1Ti --device cpu", "memory"),
        ("reduce --n 18446744073709551615", "memory"),
        ("add a.npy a.npy -o nowhere/c.npy", "nowhere/c.npy: cannot write"),
        ("add a.npy a.npy -o .", "cannot write"),
        ("add a.npy a.npy -o /dev/full", "No space"),
        ("reduce a.npy --log-file nowhere/log", "nowhere/log"),
        ("reduce --n 0 --op min", "nothing to reduce"),
    ],
)
def test_failed_input_or_output(arguments, naming):
    refused(arguments, code=1, naming=naming)


def test_a_file_cut_anywhere_is_refused():
    whole = Path("a.npy").read_bytes()
    for length in [0, 3, 7, 9, 60, 128, len(whole) - 1]:
        Path("cut.npy").write_bytes(whole[:length])
        refused("scale cut.npy --factor 2 -o c.npy", code=1, naming="cut.npy")
        refused("reduce - --format npy", stdin=whole[:length], code=1, naming="stdin")


@pytest.mark.parametrize(
    "dtype,naming", [("c8", "complex"), ("U3", "string"), ("f4,f4", "structured")]
)
def test_other_arrays_are_refused_by_name(dtype, naming):
    np.save("other.npy", np.zeros(2, dtype))
    refused("reduce other.npy", code=1, naming=naming)


def test_gpu_never_falls_back():
    refused("add --n 5 --device gpu -o c.npy", code=3, naming="no usable GPU")
    refused(
        "add --n 5", code=3, naming="no usable GPU", env={**os.environ, "CUDAKIT_DEVICE": "gpu"}
    )


def test_json_is_printed_whatever_the_exit_code():
    assert "missing.npy" in report("reduce missing.npy", code=1)["error"]
    assert report("add --n 5 --block 0", code=2)["command"] == "add"
    assert report("add --n 5 --device gpu", code=3)["schema"] == 1


def test_names_are_literal_and_stay_text():
    for name in ["[a,b]", "add", "++", "-x"]:
        Path(name).write_bytes(Path("a.npy").read_bytes())
        assert cudakit("reduce --", name).out == "15\n"
    refused("reduce", "two\nlines\x1b[31m", code=1, naming="two\\nlines\\x1b[31m")
    assert '"q\n' in report("reduce", b'"q\n\xff', code=1)["error"]


def test_a_failed_write_keeps_the_old_file():
    def small_files_only():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    refused("add --n 1e5 -o grid.npy", code=1, naming="too large", preexec_fn=small_files_only)


def test_an_output_is_replaced_as_cp_would():
    os.chmod("grid.npy", 0o640)
    os.symlink("grid.npy", "link.npy")
    cudakit("add a.npy a.npy -o link.npy")
    assert Path("link.npy").is_symlink()
    assert np.load("grid.npy")[5] == 10
    assert os.stat("grid.npy").st_mode & 0o777 == 0o640


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_no_temporary_file(stop):
    before = files_here()
    with subprocess.Popen(
        command("scale - --factor 2 -o grid.npy"),
        stdin=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(stop, signal.SIG_DFL),
    ) as process:
        process.stdin.write(before["a.npy"][:130])
        process.stdin.flush()
        while len(os.listdir()) == len(before) and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(stop)
        assert process.wait() == -stop
    assert files_here() == before


@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1"])
def test_a_name_for_stdout_appends_to_where_it_leads(name):
    Path("results").write_text("earlier\n")
    with open("results", "a") as results:
        subprocess.run(command("add --n 1 --fill 1 -o", name), stdout=results, check=True)
    assert Path("results").read_text() == "earlier\n2\n"
    assert "both need stdout" in report("add --n 1 -o", name, code=2)["error"]


def test_a_closed_pipe_ends_it_quietly():
    arguments = command("add --n 1e6 -o -")
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", -signal.SIGPIPE)
