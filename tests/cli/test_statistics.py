"""reduce as people use it: columns, tables, quantiles of pipes, axes, plots and gates."""

import gzip
import io
import os
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from harness import cudakit, refused, report

LOG = 'when,latency_ms,"size, bytes",path\nmon,10,100,/a\ntue,30,,/b\nwed,20,400,/c\n'


def npy_bytes(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


@pytest.mark.parametrize("name", ["Michelso", "NumAcc4"])
def test_nists_certified_values(name, data, device):
    path = data / "nist" / f"{name}.dat"
    mean, deviation = (
        float(re.search(rf" {s}: +(\S+)", path.read_text())[1]) for s in ("ybar", "s")
    )
    rows = path.read_text().rpartition("-----")[0].count("\n") + 1
    found = report(f"reduce --skip-rows {rows} --op mean,std --ddof 1 {device}", path)["result"]
    assert found["mean"] == pytest.approx(mean, rel=1e-15)
    # The values as doubles are a little off the decimals, and NumAcc4 is made to show that.
    assert found["std"] == pytest.approx(deviation, rel=1e-8 if name == "NumAcc4" else 1e-13)


def test_a_large_mean_does_not_disturb_the_spread():
    assert cudakit("reduce - --op var", stdin=b"1000000001\n999999999\n").out == "1\n"
    huge = 2.0**700  # Whose square no double holds.
    found = report("reduce - --op std,norm", stdin=f"{3 * huge}\n{-4 * huge}\n".encode())["result"]
    assert (found["std"], found["norm"]) == (3.5 * huge, 5 * huge)


def test_several_columns_give_a_table():
    Path("log.csv.gz").write_bytes(gzip.compress(LOG.encode()))
    table = "name\tcount\tp50\nsize, bytes\t2\t250\nlatency_ms\t3\t20\n"
    job = "reduce log.csv.gz --op count,p50 --skip-nan --column"
    assert cudakit(job, "size, bytes,latency_ms").out == table
    assert cudakit(job, "3", "--column", "LATENCY_MS").out == table
    found = report("reduce log.csv.gz --all-columns --op nans")
    assert [(r["name"], r["n"], r["nans"]) for r in found["results"]] == [
        ("latency_ms", 3, 0),
        ("size, bytes", 3, 1),
    ]
    assert "result" not in found and any("when, path" in each for each in found["warnings"])
    refused("reduce log.csv.gz --column latency_ms,bytes", code=1, naming="no such column")


def test_a_column_with_no_values_does_not_cost_the_others():
    found = report("reduce - --column a,b --op mean --skip-nan", stdin=b"a,b\n1,\n3,\n")
    assert [each["mean"] for each in found["results"]] == [2, "nan"]
    assert "column b: it has no values" in found["warnings"][0]


@pytest.mark.parametrize("dtype", ["i64", "f64"])
@pytest.mark.parametrize("memory", ["1", "1000", "1Gi"])
def test_a_pipe_keeps_its_values_for_the_later_passes(dtype, memory, device):
    table = np.random.default_rng(1).integers(0, 10**9, (6000, 3)).astype("f8")
    table[::7, 1] = np.nan
    text = "".join(f"{a:.0f},{b:.0f},{c:.0f}\n" for a, b, c in table).replace("nan", "")
    job = f"reduce - --column 1,2,3 --op p10,median,argmax --skip-nan --dtype {dtype} {device}"
    found = report(f"{job} --memory {memory} --chunk 1000 --verify", stdin=text.encode())["results"]
    assert [each["p10"] for each in found] == np.nanpercentile(table, 10, 0).tolist()
    assert [each["median"] for each in found] == np.nanmedian(table, 0).tolist()
    assert [each["argmax"] for each in found] == np.nanargmax(table, 0).tolist()


def test_only_what_exceeds_the_memory_needs_a_temporary_folder():
    options = {"stdin": b"1\n2\n9\n", "env": os.environ | {"TMPDIR": "missing"}}
    assert cudakit("reduce - --op median", **options).out == "2\n"
    refused("reduce - --op median --memory 8", code=1, naming="TMPDIR", **options)


def test_generated_input_is_verified(device):
    found = report(f"reduce --n 100001 --fill iota --op median,p90,var --block 96 {device}")
    assert found["verified"]
    assert [found["result"][op] for op in ("median", "p90", "var")] == [50000, 90000, 833350000]


def test_a_summary_has_names():
    lines = cudakit("reduce - --op summary", stdin=b"1\n2\n3\n4\n5\n").out.splitlines()
    assert dict(line.split("\t") for line in lines) == dict(
        count="5",
        nans="0",
        mean="3",
        std=str(2**0.5),
        min="1",
        p25="2",
        median="3",
        p75="4",
        max="5",
    )


@pytest.mark.parametrize("op", ["p101", "p-1", "p", "pnan", "p1e1", "q50"])
def test_a_wrong_percentile_is_refused(op):
    refused(f"reduce --n 5 --op {op}", code=2, naming="p0 to p100")


def test_each_op_along_an_axis_is_a_line_or_an_array():
    np.save("a.npy", np.arange(6, dtype="u1").reshape(2, 3))
    assert cudakit("reduce a.npy --axis 0 --op sum,mean").out == "3\t5\t7\n1.5\t2.5\t3.5\n"
    assert cudakit("reduce a.npy --axis -1 --op summary").out.startswith(
        "count\t3\t3\nnans\t0\t0\n"
    )
    assert cudakit("reduce - --axis 1 --op max", stdin=b"1,9,2\n7,3,4\n").out == "9\t7\n"
    cudakit("reduce a.npy --axis 1 --op max -o max.npy")
    assert np.load("max.npy").tolist() == [2, 5] and np.load("max.npy").dtype == "u1"
    cudakit("reduce a.npy --axis 0 --axis 1 --op sum,argmax -o both.npz")
    assert {k: (v.item(), v.dtype) for k, v in np.load("both.npz").items()} == {
        "sum": (15, "u8"),
        "argmax": (5, "i8"),
    }


@pytest.mark.parametrize(
    "options,code,naming",
    [
        ("--axis 2", 1, "no such axis"),
        ("--axis 0,-2", 2, "twice"),
        ("--axis 0 --op min,max -o r.npy", 2, ".npz"),
        ("--axis 0 -o r.npy", 1, "overflows i64"),
        ("--axis 0 -o a.npy", 2, "replace the input"),
        ("-o r.npy", 2, "--axis"),
        ("--plot a.npy", 2, "SVG"),
    ],
)
def test_a_wrong_request_along_axes(options, code, naming):
    np.save("a.npy", np.full((2, 3), 2**62))
    refused(f"reduce a.npy {options}", code=code, naming=naming)


def test_empty_lines():
    np.save("a.npy", np.zeros((0, 3)))
    assert cudakit("reduce a.npy --axis 0 --op sum,count").out == "0\t0\t0\n0\t0\t0\n"
    assert report("reduce a.npy --axis 1 --op mean")["result"]["reduced_shape"] == [0]
    refused("reduce a.npy --axis 0 --op mean", code=1, naming="nothing to reduce")


@pytest.mark.parametrize("options", ["", "--skip-nan", "--axis 0"])
@pytest.mark.parametrize("order", "CF")
def test_require_finite_names_the_first(options, order, device):
    a = np.ones((40, 50), order=order)
    np.save("fine.npy", a)
    a[30, 2], a[3, 40] = np.inf, np.nan
    job = f"--require-finite --chunk 1000 {options} {device}"
    cudakit(f"reduce fine.npy {job}")
    found = report(f"reduce - {job}", stdin=npy_bytes(a), code=4)
    assert "index 190, which is [3, 40]" in found["error"]
    assert found["result"]["first_non_finite"] == 190 and "sum" in found["result"]


def test_the_plot_has_the_bars_the_quantiles_and_names_as_text():
    name = "<script>&'"
    Path("a.csv").write_text(f"{name}\n" + "1\n" * 6 + "2\n" * 3 + "4\ninf\n")
    cudakit("reduce a.csv --op p50,mean --plot a.svg --column", name)
    root = ElementTree.parse("a.svg").getroot()
    texts = [each.text for each in root.findall("{*}text")]
    assert {f"{name} in a.csv", "p50 1", "10 finite values"} <= set(texts)
    assert [float(bar.get("height")) for bar in root.findall("{*}rect")[1:]] == [180, 90, 30]


def test_a_sweep_takes_the_statistics(device):
    dry = "--dry-run" if "cpu" in device else ""
    for ops in "median", "mean,std,p99":
        found = cudakit(f"sweep reduce --op {ops} --n 100003 --blocks 33,256 {dry}")
        assert ops in found.out + found.log


def test_a_column_reads_the_same_beside_others():
    Path("t.csv").write_text('a,b\n"1,5",1.234\n"2,5",2.345\n')
    refused("reduce t.csv --column a,b", code=1, naming="1.234 or 1234")
    Path("t.csv").write_text("x;n\n1,500;1.5\n2,250;2.5\n")
    assert "parts the thousands in x" in cudakit("reduce t.csv --column x,n").log


@pytest.mark.parametrize("columns", ["id,ratio,hash,small,usd,gbp", "ratio,small,id"])
def test_each_column_has_its_own_type_and_currency(columns, device):
    rows = [
        f"{-2**60 - k if k % 7 else ''},{k / 8 if k % 5 else ''},{2**64 - 1 - k},{k},${k},£{k}.5\n"
        for k in range(1, 400)
    ]
    Path("t.csv").write_text("id,ratio,hash,small,usd,gbp\n" + "".join(rows))
    job = f"reduce t.csv --op sum,max,argmin,median,nans --skip-nan --verify --chunk 1000 {device}"
    together = report(f"{job} --column {columns}")
    assert not together["warnings"]
    for found, column in zip(together["results"], columns.split(","), strict=True):
        alone = report(f"{job} --column {column}")["result"]
        assert found == alone | {"name": column}
    table = cudakit("reduce t.csv --column small,hash,ratio --op max --skip-nan").out
    assert table.split()[3::2] == ["399", str(2**64 - 2), "49.875"]


def test_columns_that_are_combined_share_a_currency():
    Path("t.csv").write_text("a,b\n$1,£2\n$3,£4\n")
    refused("reduce t.csv --column a,b --axis 1", code=1, naming="one currency")
    Path("t.csv").write_text("a,b\n$1,£2\n$3,$4\n")
    refused("reduce t.csv --column a,b", code=1, naming="line 3: '$4' is not in £")


@pytest.mark.parametrize("dtype", ["f64", "i64"])
def test_an_empty_cell_is_counted_in_any_type(dtype):
    job = f"reduce - --column b --op count,nans --dtype {dtype}"
    assert cudakit(job, stdin=b"a,b\n1,\n2,3\n").out.split() == ["2", "1"]


def test_a_plot_cannot_replace_the_results():
    Path("t.csv").write_text("1,2\n3,4\n")
    refused("reduce t.csv --axis 0 -o ./x.svg --plot x.svg", code=2, naming="same file")
