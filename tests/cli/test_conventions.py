"""What every command shares: repeated options, factors, warnings, tables and the progress bar."""

import json
import os
import re
from pathlib import Path

import pytest
from harness import cudakit, refused, report, shown_on_a_terminal

V1_REPORT = Path(__file__).parents[1] / "fixtures" / "v1.sweep.json"
DUSK = Path(os.environ.get("CUDAKIT_SOURCE", Path(__file__).parents[2])) / "assets" / "dusk.png"


def test_a_list_option_adds_to_its_list():
    found = cudakit("reduce - --op max,sum --op mean", stdin=b"1\n5\n")
    assert found.out == "5\n6\n3\n" and "warning" not in found.log
    plan = report("sweep add --blocks 64 --n 10 --blocks 32,64 --n 20 --dry-run")
    rows = [(row["n"], row["block"][0]) for row in plan["rows"]]
    assert rows == [(10, 64), (10, 32), (20, 64), (20, 32)] and plan["warnings"] == []


def test_of_another_option_the_last_counts():
    found = cudakit("add - --scalar 1 --scalar 2", stdin=b"5\n")
    assert found.out == "7\n" and "--scalar was given 2 times; the last, 2, counts" in found.log


@pytest.mark.parametrize(
    "job,code",
    [
        (["add --n 4"], 0),
        (["reduce absent.npy"], 1),
        (["brighten-image -o a.png", DUSK], 0),
        (["sweep add --dry-run"], 0),
        (["sweep add"], 3),
        (["compare", V1_REPORT, V1_REPORT], 0),
        (["devices"], 0),
    ],
)
def test_every_report_has_the_warnings(job, code):
    assert report(*job, "-q", code=code)["warnings"] == []
    (said,) = report(*job, "-q", "--log-file", "a", "--log-file", "b", code=code)["warnings"]
    assert "--log-file" in said


@pytest.mark.parametrize(
    "factor,value", [("150%", 1.5), ("12.3%", 0.123), ("1/255", 1 / 255), ("-3/4", -0.75)]
)
def test_a_factor_may_be_a_percentage_or_a_fraction(factor, value):
    assert float(cudakit("scale - --dtype u8 --factor", factor, stdin=b"1\n").out) == value


def test_an_images_factor_may_be_too():
    made = {cudakit("brighten-image -o - --factor", k, DUSK).raw for k in ("1.5", "150%", "3/2")}
    assert len(made) == 1


@pytest.mark.parametrize("factor", ["1/0", "1/2/3", "%", "5%%", "/2", "+20%"])
def test_a_wrong_factor(factor):
    refused("scale --n 1 --factor", factor, code=2, naming="120%")


def test_a_table_is_tab_separated_off_a_terminal():
    sweep = json.loads(V1_REPORT.read_text())
    sweep["rows"][0]["kernel"] = "a\tb\r\n"
    Path("a.json").write_text(json.dumps(sweep))
    header, *rows = [line.split("\t") for line in cudakit("compare a.json a.json").out.splitlines()]
    assert header == "size kernel block old_ms new_ms change noise verdict".split()
    assert rows[0][:6] == ["67108864", r"a\tb\r\n", "32", "0.3196", "0.3196", "0"]
    assert [len(row) for row in rows] == [len(header)] * 6
    assert cudakit("sweep add --n 1024 --blocks 128 --dry-run").out == (
        "size\tkernel\tblock\tgrid\tidle_threads\treason\n1024\tvector\t128\t2\t0\t\n"
    )


def test_a_table_is_aligned_on_a_terminal():
    shown = shown_on_a_terminal("stdout", "compare", V1_REPORT, V1_REPORT)
    assert "\t" not in shown and len({line.index("same") for line in shown.splitlines()[1:]}) == 1


def test_a_deeply_nested_report_is_refused():
    Path("a.json").write_text('{"rows":' + "[" * 200_000 + "]" * 200_000 + ',"a":1,"b":2}')
    refused("compare a.json a.json", code=1, naming="not a sweep")


@pytest.mark.parametrize("columns", [40, 80])
def test_the_progress_bar_fits_the_terminal(columns):
    os.mkdir("in")
    for name in "ab":
        Path(f"in/{name}.png").write_bytes(DUSK.read_bytes())
    shown = shown_on_a_terminal("stderr", "brighten-image in --out-dir out", columns=columns)
    (bar,) = re.findall(r"\r(\[#+-+\].* left)\x1b", shown)
    assert len(bar) < columns and ("MP/s" in bar) == (columns == 80)


@pytest.mark.parametrize(
    "job,formats", [("", ".npy CSV PNG TGA"), ("reduce", ".npy CSV"), ("brighten-image", "PNG TGA")]
)
def test_help_lists_the_formats_and_exit_codes(job, formats):
    text = cudakit(job + " --help").out
    assert all(name in text for name in formats.split())
    assert re.search(r"Exit codes:.*\b2 +wrong usage", text, re.DOTALL | re.IGNORECASE)
