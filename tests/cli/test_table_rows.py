"""A table's totals are not counted twice, and its rows and columns stay paired with another's."""

from pathlib import Path

import pytest
from harness import cudakit, refused, report

ITEMS = "item,amount\na,10\nb,25\nc,7\n"
LONG = "item,amount\n" + "a long enough name,2\n" * 250_000  # Over one slab.


def total(text, options="--column amount", **more):
    return cudakit(f"reduce - {options}", stdin=text.encode(), **more).out.split()


def is_refused(text, naming, options="--column amount"):
    refused(f"reduce - -q {options}", stdin=text.encode(), code=1, naming=naming)


@pytest.mark.parametrize(
    "text, expected",
    [
        (ITEMS + "Total,42\n", "42"),
        (ITEMS + '\r\n,\r\n"GRAND TOTAL:",42\r\n,\r\n\r\n# exported\r\n', "42"),
        (ITEMS + "Sum,42", "42"),
        ("year,amount\n2020,1\n2021,2\nTotal,3\n", "3"),
        ('item;amount\n"two\nlines";1,5\nb;1.000,25\n"Total\n(net)";1.001,75\n', "1001.75"),
        ("item,amount\na,33.25\nb,33.25\nc,33.25\nTotal,99.76\n", "99.75"),
        (LONG + "Total,500000\n", "500000"),
    ],
    ids=lambda text: text[-20:],
)
def test_a_total_that_adds_up_is_left_out_with_a_warning(text, expected):
    found = report("reduce - --column amount", stdin=text.encode())
    assert found["result"]["sum"] == float(expected)
    assert "is the total of the rows above" in found["warnings"][-1]


def test_one_column_that_adds_up_shows_the_total_of_all():
    text = "item,count,price\na,1,10\nb,2,20\nTotal,3,15\n"
    assert total(text, "--all-columns") == ["name", "sum", "count", "3", "price", "30"]


@pytest.mark.parametrize(
    "last, kept", [("Total,40", "82"), ("Summe,42", "84"), (",42", "84"), ("Total wine,5", "47")]
)
def test_a_last_row_that_may_be_a_total_needs_a_decision(last, kept):
    is_refused(ITEMS + last, "--skip-last")
    assert total(ITEMS + last, "--column amount --skip-last 1") == ["42"]
    assert total(ITEMS + last, "--column amount --skip-last 0") == [kept]


@pytest.mark.parametrize(
    "text, options, expected",
    [
        ("item,amount\na,1\nb,2\nc,3\n", "--column amount", "6"),
        ("item,amount\na,0\nb,0\nc,0\nd,0\n", "--column amount", "0"),
        ("item,amount\na,0\nb,5\nc,0\nd,5\n", "--column amount", "10"),
        ("id,amount\n1,1\n2,2\n3,3\n4,6\n", "--column amount", "12"),
        ("1\n2\n3\n6\n", "", "12"),
        ("item,amount\nTotally,1\nTotal wine,5\n# total\nb,2\n", "--column amount", "8"),
    ],
)
def test_ordinary_rows_are_no_totals(text, options, expected):
    assert total(text, options) == [expected]


@pytest.mark.parametrize("label", ["Subtotal", "SUB-TOTAL (east)", "East Total", "Total"])
@pytest.mark.parametrize("above, sum_above", [(ITEMS, 32), (LONG, 4)], ids=["short", "long"])
def test_a_subtotal_is_refused(label, above, sum_above):
    text = f"{above}{label},{sum_above}\nd,1\ne,1\n"
    is_refused(text, "--skip-last 0")
    is_refused(text, "--skip-last 0", "--column amount --skip-last 1")
    assert total(text, "--column amount --skip-last 0")


@pytest.mark.parametrize(
    "above, expected", [(ITEMS, "42"), (LONG, "500000")], ids=["short", "long"]
)
def test_skip_last_leaves_out_a_footer_of_any_shape(above, expected):
    text = above + 'Total,1\n\n"Exported\nby hand",today,at,noon\nThe end\n\n'
    assert total(text, "--column amount --skip-last 3") == [expected]


def added(first, second, options, **more):
    Path("a.csv").write_text(first)
    Path("b.csv").write_text(second)
    return cudakit(f"add a.csv b.csv {options}", **more)


def test_columns_are_paired_by_name():
    assert added("x,y\n1,10\n", "Y,note,X\n20,a,2\n", "--all-columns").out.split() == ["3", "30"]
    assert "--column" in added("x,y\n1,10\n", "x,z\n2,20\n", "--all-columns", code=1).log
    assert added("x,y\n1,10\n", "x,z\n2,20\n", "--column 1,2").out.split() == ["3", "30"]


@pytest.mark.parametrize(
    "first, second",
    [("1,,3,4", "10,20,,40"), (",2,3", "10,20,"), ("1,,3,4,", "10,20,,40"), ("1,,3", "10,20,")],
)
@pytest.mark.parametrize("above", [0, 2_500_000])
def test_empty_rows_that_would_shift_the_values_are_refused(first, second, above):
    a, b = ("x\n" + "1\n" * above + cells.replace(",", "\n") + "\n" for cells in (first, second))
    assert "empty rows" in added(a, b, "-o c.npy", code=1).log
    assert not Path("c.npy").exists()


@pytest.mark.parametrize("second", ["10\n30\n", "10\n\n30\n", "10\n\n30\n\n\n"])
def test_empty_rows_that_shift_nothing_are_passed_over(second):
    assert added("1\n\n3\n", second, "").out.split() == ["11", "33"]


def test_a_column_that_starts_empty_is_not_left_out():
    text = "a,b,note\n" + "1,,\n" * 1200 + "1,,words\n"
    assert total(text, "--all-columns") == ["1201"]
    is_refused(text + "1,5,\n", "--column 2", "--all-columns --skip-nan")
    assert total(text + "1,5,\n", "--all-columns --column 2 --skip-nan")[-2:] == ["b", "5"]


@pytest.mark.parametrize("before", ["0.5\n", "1\n" * 2_200_000], ids=["mixed", "late"])
def test_an_integer_is_never_rounded_unasked(before):
    text = before + "9007199254740993\n"
    is_refused(text, "--dtype", "--op max")
    assert total(text, "--op max --dtype f64") == ["9007199254740992"]


@pytest.mark.parametrize(
    "text",
    [
        "low\thigh\nfirst\t1\t20\nsecond\t2\t40\n",
        "low high\nfirst 1 20\nsecond 2 40\n",
        '"low","high"\n"1",1,20\n"2",2,40\n',
        "high\nfirst\t20\nsecond\t40\n",
        "low,high,\n1,20\n2,40\n",
        "low;high;;\n1;20\n2;40\n",
    ],
)
def test_a_header_with_fewer_or_more_cells_than_its_rows(text):
    assert total(text, "--column high") == ["60"]


@pytest.mark.parametrize(
    "text", ["[1,2,3]\n[4,5,6]\n", '{"a": 1, "b": 2}\n', "[\n1,\n2\n]\n", "[[1, 2],\n[3, 4]]\n"]
)
def test_json_is_refused_by_name(text):
    is_refused(text, "JSON", "--all-columns")


@pytest.mark.parametrize("text, options", [("", ""), ("a,b\n", "--column a,b")])
@pytest.mark.parametrize("axis", [0, -1])
def test_an_empty_table_is_an_error_along_an_axis(text, options, axis):
    is_refused(text, "nothing to reduce", f"{options} --axis {axis} --op mean")


@pytest.mark.parametrize("name", ["=1+1", "+a", "-a", "@a"])
def test_a_name_that_a_spreadsheet_would_run_stays_text(name):
    out = total(f"{name},b\n1,2\n", "--all-columns --header yes")
    assert out == ["name", "sum", f"'{name}", "1", "b", "2"]
    Path(f"{name}.pgm").write_bytes(b"P5 1 1 255\n\1")
    row = cudakit(f"brighten-image --stats -- {name}.pgm").out.splitlines()[1]
    assert row.startswith(f"./{name}.pgm\t")
