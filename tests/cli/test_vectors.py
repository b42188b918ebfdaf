"""Values: add, scale and reduce against NumPy and math.fsum."""

import io
import math
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from harness import cudakit, report

RANDOM = np.random.default_rng(1)


def saved(name, values):
    np.save(name, values)
    return values


def assert_same(path, expected):
    found = np.load(path)
    assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
    assert found.tobytes() == expected.tobytes()


@pytest.mark.parametrize("types", [("f4", "f4"), ("f8", "f8"), ("f4", "f8"), (">f8", ">f4")])
@pytest.mark.parametrize("shape", [(0,), (1,), (), (33, 7), (2, 0, 3), (1_200_003,)])
def test_add_equals_numpy(types, shape):
    a = saved("a.npy", RANDOM.standard_normal(shape).astype(types[0]))
    b = saved("b.npy", RANDOM.standard_normal(shape).astype(types[1]))
    assert report("add a.npy b.npy -o c.npy --verify")["verified"] is True
    assert_same("c.npy", np.asarray(a + b))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("number", ["2.5", "-3", "+0.1", "1e-30"])
def test_a_number_takes_the_arrays_type(dtype, number):
    a = saved("a.npy", RANDOM.standard_normal(1001).astype(dtype))
    cudakit("scale a.npy -o b.npy --factor", number)
    assert_same("b.npy", a * dtype(float(number)))
    cudakit("add a.npy -o b.npy --scalar", number)
    assert_same("b.npy", a + dtype(float(number)))


def test_fortran_order_is_honoured():
    a = saved("a.npy", np.asfortranarray(RANDOM.random((3, 4, 5))))
    b = saved("b.npy", RANDOM.random((3, 4, 5)))
    cudakit("add a.npy b.npy -o c.npy")
    assert_same("c.npy", a + b)


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_every_npy_version(version):
    with open("a.npy", "wb") as file:
        np.lib.format.write_array(file, np.array([1.5, 2]), version)
    assert cudakit("reduce a.npy").out == "3.5\n"


def test_text_output_is_shortest_and_keeps_rows():
    saved("a.npy", np.array([[0.1, np.inf], [-np.nan, 1e20]], "f4"))
    assert cudakit("scale a.npy --factor 1").out == "0.1 inf\nnan 1e+20\n"
    cudakit("scale a.npy --factor 1 -o a.csv")
    assert Path("a.csv").read_text() == "0.1,inf\nnan,1e+20\n"


def test_long_text_and_raw_outputs_read_back_exactly():
    a = saved("a.npy", RANDOM.standard_normal(300_001))
    assert np.array_equal(np.array(cudakit("add a.npy --scalar 0").out.split(), float), a)
    cudakit("add a.npy --scalar 0 -o a.bin")
    assert Path("a.bin").read_bytes() == a.tobytes()


def test_commands_chain_through_pipes():
    first = cudakit("scale --n 100 --fill iota --factor 2 -o - --out-format npy").raw
    assert np.load(io.BytesIO(first))[99] == 198
    assert cudakit("reduce - --op sum,max", stdin=first).out == "9900\n198\n"


@pytest.mark.parametrize("dtype,spread", [("f4", 0), ("f4", 100), ("f8", 0), ("f8", 900)])
@pytest.mark.parametrize("threads", ["1", "5"])
def test_reductions_are_exact(dtype, spread, threads):
    exponents = RANDOM.integers(-spread, spread + 1, 600_007)
    a = saved("a.npy", np.ldexp(RANDOM.standard_normal(exponents.size), exponents).astype(dtype))
    result = report("reduce a.npy --op sum,min,max,mean --verify --threads", threads)["result"]
    assert (result["sum"], result["min"], result["max"]) == (math.fsum(a), a.min(), a.max())
    assert result["mean"] == pytest.approx(float(Fraction(result["sum"]) / a.size), rel=3e-16)


@pytest.mark.parametrize(
    "values,op,expected",
    [
        ([np.inf] * 10, "min", "inf"),
        ([np.nan, -1, 0, 1], "min,max,sum", "nan nan nan"),
        ([np.inf, -np.inf], "sum,min", "nan -inf"),
        ([], "sum", "0"),
        ([1e308, 1e308, -1e308], "sum", "1e+308"),
        ([1e308, 1e308], "mean,sum", "1e+308 inf"),
    ],
)
def test_special_values(values, op, expected):
    saved("a.npy", np.array(values, float))
    assert cudakit("reduce a.npy --verify --op", op).out.split() == expected.split()


def test_twenty_million_ones_have_mean_one():
    assert cudakit("reduce --n 20M --fill 1 --op mean,sum").out == "1\n20000000\n"


def test_fills():
    assert cudakit("add --n 3 --fill 1,2").out == "3\n3\n3\n"
    assert cudakit("add --n 3 --fill iota").out == "0\n2\n4\n"
    assert cudakit("add --n 1000 --fill iota --scalar 1").out.splitlines() == [
        "1",
        "2",
        "3",
        "... 994 more",
        "998",
        "999",
        "1000",
    ]


def test_random_input_is_uniform_and_follows_the_seed():
    for name, options in [("a", "--threads 1"), ("b", "--threads 3 --seed 0"), ("c", "--seed 1")]:
        cudakit(f"scale --n 1e6 --factor 1 -o {name}.npy {options}")
    a = np.load("a.npy")
    assert_same("b.npy", a)
    assert abs(np.corrcoef(a, np.load("c.npy"))[0, 1]) < 0.01
    assert np.histogram(a, 10, (0, 1))[0] == pytest.approx([100_000] * 10, rel=0.02)


@pytest.mark.parametrize(
    "text,n",
    [
        ("1000", 1000),
        ("1e3", 1000),
        ("1_000", 1000),
        ("2^10", 1024),
        ("1.5k", 1500),
        ("64M", 64_000_000),
        ("64Mi", 64 << 20),
        ("2.5E+6", 2_500_000),
        ("0", 0),
    ],
)
def test_spellings_of_n(text, n):
    assert report("reduce --dry-run --n", text)["result"]["n"] == n


def test_an_integer_sum_has_every_digit():
    saved("a.npy", np.array([2**62, 2**62]))
    assert cudakit("reduce a.npy").out == "9223372036854775808\n"
    saved("a.npy", np.full(1000, -(2**63)))
    assert report("reduce a.npy")["result"]["sum"] == -1000 * 2**63


@pytest.mark.parametrize(
    "values,places",
    [
        ([0.0, -0.0], "0 0"),
        ([-0.0, 0.0], "0 0"),
        ([np.inf, -np.nan, np.nan], "1 1"),
        ([2, 1, 1, 2], "1 0"),
    ],
)
def test_the_first_of_equals_and_the_first_nan_are_found(values, places):
    saved("a.npy", np.array(values, "f4"))
    assert cudakit("reduce a.npy --verify --op argmin,argmax").out.split() == places.split()


def test_data_at_an_unaligned_offset():
    header = b"{'descr': '<f8', 'fortran_order': False, 'shape': (2,)}  \n"
    start = b"\x93NUMPY\1\0" + bytes([len(header), 0]) + header
    assert len(start) % 8 != 0
    Path("a.npy").write_bytes(start + np.array([1.5, 2]).tobytes())
    assert cudakit("reduce a.npy").out == "3.5\n"


def test_every_half_is_printed_as_briefly_as_numpy_prints_it():
    a = saved("a.npy", np.arange(0x7C00, dtype="u2").view("f2"))
    printed = cudakit("scale a.npy --factor 1").out.split()
    assert list(map(float, printed)) == [float(np.format_float_scientific(x)) for x in a]


@pytest.mark.parametrize(
    "spelling,name",
    [("int8", "i8"), ("<i8", "i64"), ("half", "f16"), ("uint64", "u64"), ("u2", "u16")],
)
def test_numpys_spellings_of_types(spelling, name):
    assert report("add --n 100 --dtype", spelling)["result"]["dtype"] == name


def test_a_fill_is_exact_or_refused():
    assert cudakit(f"reduce --n 3 --dtype u64 --fill {2**64 - 1}").out == f"{3 * (2**64 - 1)}\n"
    for fill in "256", "1.5", "-1":
        assert "outside the range of u8" in cudakit("add --n 3 --dtype u8 --fill", fill, code=2).log


@pytest.mark.parametrize(
    "values,naming",
    [
        (["a"], "string"),
        ([None], "object"),
        ([1j], "complex"),
        (np.zeros(1, "M8[s]"), "date"),
        (np.zeros(1, "g"), "long double"),
    ],
)
def test_other_types_are_refused_by_name(values, naming):
    saved("a.npy", np.array(values))
    assert naming in cudakit("reduce a.npy", code=1).log
