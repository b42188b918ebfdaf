"""Vector input that could be misread: the right value, a warning, or a remedy that works."""

import bz2
import io
import lzma
import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from harness import BINARY, cudakit, refused, report

PAST_THE_FIRST_SLAB = "7\n" * 2_500_000


def reduced(text, options="", **more):
    return cudakit("reduce - " + options, stdin=text.encode(), **more)


def warnings_of(text, options=""):
    return report("reduce - -q " + options, stdin=text.encode())["warnings"]


@pytest.mark.parametrize(
    "text,options,result",
    [
        ("fee\n£2.25\n£4.50\n1\n", "", "7.75"),
        ("tea,€2.50\nbun,4\n", "--column 2", "6.5"),
        ('a,b\nx,"$2,000.75"\ny,$(0.50)\nz,$-0.25\nw, $-   \n', "--column b", "2000"),
        ('a,b\nx,"($1,000.00)"\ny,+$5\nz,\u2212$1\n', "--column b", "-996"),
        ("Prix\n1\u202f000,50\u00a0€\n-2,25\u00a0€\n", "", "998.25"),
        ("Preis\n2.000,50 €\n(0,25 €)\n", "", "2000.25"),
        ("R$ 3,5\nR$ 10\n", "", "13.5"),
        ("$5\n($2)\n", "--dtype i8", "3"),
        ("0.25D+02 -0.5d-01\n1D+1 1.05D0\n", "--op min,max", "-0.05\n25"),
        ("1.2D+02\n3\n", "--dtype i32", "123"),
        ("10,250\n20,500\n", "--column 2", "750"),
        ("Counts\n1,250,100\n2,500,300\n", "--column 3", "400"),
        ("10 250\n20 500\n", "--column 2", "750"),
        ("id,CO2\n1,5\n", "--column 2", "5"),
        ("PAR1,PAR2\n1,5\n", "--column par2", "5"),
        ("Costs of 2024,\ntea,2\nbun,4\n", "--column 2", "6"),
        ("9007199254740995\n-9007199254740990\n", "", "5"),
        ("18446744073709551615\n1\n", "--op max", "18446744073709551615"),
        ('a,b\nx,"9,007,199,254,740,993"\ny,NA\n', "--column b --skip-nan", "9007199254740993"),
        pytest.param("1\n" * 5000 + f"{2**60 + 1}\n", "", str(2**60 + 5001), id="on line 5001"),
    ],
)
def test_values(text, options, result):
    assert reduced(text, options).out == result + "\n"


def test_money_in_windows_1252():
    assert (
        cudakit("reduce - --column b", stdin="a;b\nx;1,5 €\ny;2 €\n".encode("cp1252")).out
        == "3.5\n"
    )


@pytest.mark.parametrize(
    "text,options,naming",
    [
        ("delta\n\u20137\n1\n", "", "line 2"),
        ("\u22487\n1\n", "", "line 1"),
        ("fee\nEUR7.50\n1\n", "", "line 2"),
        ("flour,2kg\nsalt,1\n", "--column 2", "line 1"),
        ("flour,\u20132,dry\nsalt,1,wet\n", "--column 2", "line 1"),
        ("flour,#REF!\nsalt,1\n", "--column 2", "line 1"),
        ("flour,\uff12\nsalt,1\n", "--column 2", "line 1"),
        ("flour,about 2.5\nsalt,1\n", "--column 2", "line 1"),
        ("flour,,dry\nsalt,1,wet\n", "--column 2", "line 1"),
        ("flour,N/A\nsalt,1\n", "--column 2", "line 1"),
        ('"flour,2\nsalt,1\nrice,3\n', "--column 2", "quote that is not closed"),
        ("fee\n$1\n£2\n", "", "line 3: '£2' is not in $"),
        ("fee\n1.200 €\n5 €\n", "", "is 1.2 or 1200"),
        ("1\n(-2)\n", "", "not a number"),
        ("1\n$$2\n", "", "not a number"),
        ("1\n3d6\n", "", "not a number"),
        ('a,b\n"x,1\ny,2\n', "--column b", "line 2: '\"x,1' has a quote that is not closed"),
        ('a,b\nx,1\ny,"2\n', "--column b", "quote that is not closed"),
        ('a,b\n1,"x\n2,y\n3,"z"\n4,w\n', "--column a", "quote that is not closed"),
    ],
)
def test_a_row_is_refused_and_not_dropped(text, options, naming):
    refused("reduce - " + options, stdin=text.encode(), code=1, naming=naming)


def test_a_name_has_its_quoting_undone():
    table = b'"""id""","3"" nail"\n1,5\n2,6\n'
    assert cudakit("reduce - --column", '3" nail', stdin=table).out == "11\n"
    refused("reduce - --column x", stdin=table, code=1, naming='are "id", 3" nail')


@pytest.mark.parametrize(
    "text,options,said",
    [
        ("9007199254740993\n0.5\n", "--dtype f64", ["line 1: '9007199254740993' is rounded"]),
        ("16777217\n", "--dtype f32", ["rounded to f32"]),
        (f"{2**70}\n1.2345678901234567e18\ninf\n", "", []),
        ("5\n(2)\n(1)\n", "", ["line 2: '(2)' is read as negative"]),
        ("Survey\n\nid,v\n1,2\n", "--column v", ["line 1 is taken as a title"]),
        ("id,v\n1,2\n", "--column 2", ["line 1 is taken as a header"]),
        ("a,b\nTotally,1\n# total\ny,2\n", "--column b", []),
    ],
)
def test_what_is_guessed_or_rounded_is_a_warning(text, options, said):
    found = warnings_of(text, options)
    assert len(found) == len(said) and all(part in each for part, each in zip(said, found)), found


def test_integers_that_a_float_result_rounds_get_a_warning():
    for value, count in (2**53 + 1, 1), (-(2**60), 0):
        np.save("a.npy", np.array([value]))
        assert len(report("scale a.npy --factor 0.5")["warnings"]) == count


@pytest.mark.parametrize("order", "CF")
def test_data_after_an_array_is_refused_from_a_file_or_a_pipe(order):
    np.save(one := io.BytesIO(), np.ones((2, 3), order=order))
    for rest, naming in (one.getvalue(), "another array"), (np.ones(3).tobytes(), "more data"):
        Path("a.npy").write_bytes(one.getvalue() + rest)
        refused("reduce a.npy", code=1, naming=naming)
        refused("reduce -", stdin=one.getvalue() + rest, code=1, naming=naming)
    assert cudakit("reduce -", stdin=one.getvalue() + bytes(100)).out == "6\n"


@pytest.mark.parametrize(
    "text, options", [("1e999", ""), ("1e39", "--dtype f32"), ("-70000", "--dtype f16")]
)
def test_a_number_that_its_type_cannot_hold_is_refused(text, options):
    refused(f"reduce - {options}", stdin=text.encode(), code=1, naming="too large")


def test_a_raw_file_that_starts_like_another_format_needs_its_format_given():
    Path("a.bin").write_bytes(b"\x89HDF\r\n\x1a\n")
    refused("reduce a.bin --dtype u8", code=1, naming="--format raw")
    assert cudakit("reduce a.bin --dtype u8 --format raw --op count").out == "8\n"


@pytest.mark.parametrize(
    "text,options,total",
    [
        ("t,temp\ns,°C\n1,20\n2,21\n", "--column temp", "41"),
        ("t,temp\ns,°C\n1,20\n2,21\n", "--column t --header yes", "3"),
        ("Log\nt temp\n[s] [K]\nraw mean\n1 200\n2 210\n", "--column temp", "410"),
        ("5th run\n\n1\n2\n", "", "3"),
        ("id,90th\n1,5\n2,6\n", "--column 2", "11"),
    ],
)
def test_the_options_that_an_error_advises_work(text, options, total):
    advice = reduced(text, options, code=1).log.rpartition("give ")[2].strip()
    if "--column" in advice:
        options = re.sub(r"--column \S+", "", options)
    assert reduced(text, f"{options} {advice}").out == total + "\n"


@pytest.mark.parametrize(
    "text,options",
    [
        ("a,b\n1,2\n3,4 ms\n", "--column b --delimiter ,"),
        ("1;2\n3\n4;5\n", "--delimiter ;"),
        ("1.5\n2,5\n", "--decimal . --thousands '"),
        ("1,234\n2,345\n", "--decimal ."),
    ],
)
def test_no_error_advises_an_option_that_was_given(text, options):
    assert not set(re.findall(r"--\w+", reduced(text, options, code=1).log)) & set(options.split())


@pytest.mark.parametrize("tool,module", [("bzip2", bz2), ("xz", lzma)])
def test_the_pipe_advised_for_a_compressed_file_works(tool, module):
    if not shutil.which(tool):
        pytest.skip(f"needs {tool}")
    Path("my data").write_bytes(module.compress(b"1\n2\n"))
    advice = cudakit("reduce", "my data", code=1).log.partition("pipe: ")[2]
    os.symlink(BINARY, "cudakit")
    done = subprocess.run(["bash", "-c", "PATH=.:$PATH; " + advice], capture_output=True)
    assert done.stdout == b"3\n"


@pytest.mark.parametrize(
    "name,start,naming",
    [
        ("a.csv", b"PAR1\x15\x04", "Parquet"),
        ("a.bin", b"\x89HDF\r\n\x1a\n", "HDF5"),
        ("a.npy", b"PK\x03\x04", "zip"),
        ("a.xlsx", b"PK\x03\x04", "Excel"),
        ("a", b"SQLite format 3\0", "SQLite"),
        ("a", b'\x40\0\0\0\0\0\0\0{"w":', "safetensors"),
    ],
)
def test_a_format_that_cannot_be_read_is_named(name, start, naming):
    Path(name).write_bytes(start + bytes(64))
    refused("reduce", name, code=1, naming=naming)
    assert cudakit("reduce --format raw --dtype u8", name).out == f"{sum(start)}\n"


@pytest.mark.parametrize("name", ["a.npz", "a.XLSX", "a.h5", "a.csv.xz", "a.h5.gz", "a.png"])
def test_text_is_not_written_under_a_binary_name(name):
    refused("add --n 3 -o", name, code=2, naming="cannot write")


@pytest.mark.parametrize("shape", [(2, 501), (501, 2), (1, 7, 30), (5, 1, 6, 7)])
@pytest.mark.parametrize("dtype", ["i2", "f2", "f8", "?"])
def test_places_in_fortran_order_are_the_first_in_c_order(shape, dtype, device):
    random = np.random.default_rng(len(shape))
    for kinds in 1, 3, 50:
        a = random.integers(0, kinds, shape).astype(dtype)
        if a.dtype.kind == "f":
            a[random.random(shape) < 0.3] *= -0.0
            a[random.random(shape) < 0.02] = np.nan
        np.save("a.npy", np.asfortranarray(a))
        job = f"reduce a.npy --op argmin,argmax --chunk 104 {device}"
        assert cudakit(job).out == f"{a.argmin()}\n{a.argmax()}\n"
        assert cudakit(job + " --skip-nan").out == f"{np.nanargmin(a)}\n{np.nanargmax(a)}\n"
