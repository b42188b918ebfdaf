"""sweep and compare, as far as they go with no GPU."""

import json
import os
import shutil
from pathlib import Path

import pytest
from harness import cudakit, refused, report
from learners import INDEX, KERNELS

V1_REPORT = Path(__file__).parents[1] / "fixtures" / "v1.sweep.json"
needs_nvcc = pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")


def planned(job):
    return [(row["kernel"], row["block"][:2]) for row in report(job + " --dry-run")["rows"]]


def test_with_no_gpu_it_says_why_and_still_plans():
    refused("sweep add --csv a.csv", code=3, naming="needs a GPU")
    assert "needs a GPU" in report("sweep add", code=3)["error"]
    plan = cudakit("sweep add --n 1e6 --blocks 256 --dry-run --csv a.csv").out
    assert plan.splitlines()[-1].split() == ["1000000", "vector", "256", "977", "112"]
    assert not os.path.exists("a.csv")


@pytest.mark.parametrize(
    "blocks,expected",
    [
        ("64,128,64", [64, 128]),
        ("32..1024", [32, 64, 128, 256, 512, 1024]),
        ("32..100:32,1", [32, 64, 96, 1]),
    ],
)
def test_lists_of_blocks(blocks, expected):
    assert planned(f"sweep scale --blocks {blocks}") == [("vector", [x, 1]) for x in expected]


def test_two_dimensional_blocks():
    assert planned("sweep brighten-image --blocks 32..64x16..32") == [
        ("pixel", b) for b in ([32, 16], [32, 32], [64, 16])
    ]
    assert planned("sweep brighten-image --blocks 16x16,32x8 --kernels vector") == [
        ("vector", [256, 1])
    ]


def test_every_kernel_and_size_and_a_grid_too_small():
    rows = report("sweep reduce --kernels all --n 100,1e6 --blocks 128 --grid 1 --dry-run")["rows"]
    assert [row["status"] for row in rows] == ["ok"] * 4 + ["invalid"] * 2 + ["ok"] * 2


@pytest.mark.parametrize("op", ["mean", "min", "max", "argmin", "argmax", "sum,argmax"])
def test_every_reduction_is_swept_on_the_rungs_that_can_do_it(op):
    assert planned(f"sweep reduce --op {op} --kernels all --blocks 64") == [("exact", [64, 1])]
    assert report(f"sweep reduce --op {op} --dry-run")["subject"] == f"reduce {op}"
    assert report("sweep reduce --op sum --dry-run")["subject"] == "reduce"


@pytest.mark.parametrize(
    "job,naming",
    [
        ("sweep", "one of"),
        ("sweep multiply", "multiply"),
        ("sweep add --blocks 2048", "1 to 1024"),
        ("sweep add --blocks 0", "--blocks"),
        ("sweep add --blocks 64..32", "--blocks"),
        ("sweep add --blocks 16x16", "2-D"),
        ("sweep add --kernels exact", "no such kernel"),
        ("sweep add --size 8x8", "--n"),
        ("sweep add --n 0", "from 1"),
        ("sweep add -D A=1", "KERNEL.cu"),
        ("sweep add --op min", "--op is for sweep reduce"),
        ("sweep reduce --op sum,min --kernels shuffle", "can only sum"),
        ("sweep add --device cpu", "--dry-run"),
        ("sweep add --plot a.png", "SVG"),
        ("sweep a.cu -D 1x=2", "name"),
        ("compare a.json", "two reports"),
    ],
)
def test_wrong_usage(job, naming):
    refused(job, code=2, naming=naming)


@needs_nvcc
@pytest.mark.parametrize("name", KERNELS)
def test_the_call_is_inferred(name):
    source, options, expected = KERNELS[name]
    Path("k.cu").write_text(source)
    assert expected in report(f"sweep k.cu {options} --dry-run")["call"]


@needs_nvcc
@pytest.mark.parametrize(
    "source,options,code,naming",
    [
        (
            "__global__ void k(float* x, float gain, int, int n) {}",
            "",
            2,
            "--arg gain=VALUE --arg 3=VALUE",
        ),
        ("__global__ void k(int n) {}", "--arg m=1", 2, "no such parameter"),
        ("__global__ void k(char c) {}", "--arg 1=300", 2, "outside the range"),
        ("__global__ void a() {}\n__global__ void b() {}", "", 2, "--entry from a, b"),
        ("__global__ void k(float** rows) {}", "", 1, "pointer to pointers"),
        ("int main() {}", "", 1, "no __global__"),
    ],
)
def test_what_cannot_be_called_is_named(source, options, code, naming):
    Path("k.cu").write_text(source)
    refused(f"sweep k.cu {options} --dry-run", code=code, naming=naming)


@needs_nvcc
def test_a_compile_error_shows_the_compilers_message():
    Path("k.cu").write_text("#define A \\\n 1\n__global__ void k(int* a) {\n  a[A] = oops;\n}\n")
    log = cudakit("sweep k.cu -D A=2 --dry-run -q", code=1).log
    assert "k.cu(4): error" in log and "a[2] = oops;" in log


@needs_nvcc
def test_a_variant_that_does_not_compile_is_only_invalid():
    Path("k.cu").write_text("__global__ void k(int* a) { static_assert(BLOCK_SIZE < 512); }")
    rows = report("sweep k.cu --blocks 256,512 --dry-run")["rows"]
    assert [row["status"] for row in rows] == ["ok", "invalid"]


@needs_nvcc
def test_names_and_values_never_meet_a_shell(monkeypatch):
    folder = Path('a "b" $(touch ran) `touch ran`, c').absolute()
    (folder / "tmp").mkdir(parents=True)
    monkeypatch.setenv("TMPDIR", str(folder / "tmp"))
    (folder / "own.h").write_text("using real = double;")
    path = folder / "=$(touch ran)<\\.cu"
    path.write_text(f'#include "own.h"\n__global__ void k(real* a) {{ {INDEX} a[i] = sizeof(V); }}')
    value = f'V=("$(touch {Path.cwd()}/ran), `id`")'
    found = report("sweep --dry-run --blocks 32 -D", value, path)
    assert (found["subject"], found["rows"][0]["defines"]) == (str(path), value)
    assert "f64" in found["call"]
    assert not list(Path().rglob("ran")) and not list((folder / "tmp").iterdir())


def test_without_nvcc_the_remedy_is_given(monkeypatch):
    Path("k.cu").write_text("__global__ void k() {}")
    monkeypatch.setenv("PATH", "")
    monkeypatch.delenv("CUDACXX", raising=False)
    refused("sweep k.cu", code=3, naming="install the CUDA Toolkit")


def test_a_mistyped_compiler_is_not_replaced_by_another(monkeypatch):
    Path("k.cu").write_text("__global__ void k() {}")
    monkeypatch.setenv("CUDACXX", "/none/nvcc")
    refused("sweep k.cu --dry-run", code=3, naming="$CUDACXX is /none/nvcc")


def edited(edit):
    sweep = json.loads(V1_REPORT.read_text())
    edit(sweep)
    Path("new.json").write_text(json.dumps(sweep))
    return V1_REPORT, "new.json"


def slower(by, noise=0.001):
    def edit(sweep):
        sweep["rows"][3].update(median_ms=sweep["rows"][3]["median_ms"] * (1 + by), noise=noise)

    return edit


@pytest.mark.parametrize(
    "edit,verdict,code",
    [
        (slower(0), "same", 0),
        (slower(0.01), "same", 0),
        (slower(0.1, noise=0.08), "same", 0),
        (slower(0.1), "slower", 4),
        (slower(-0.1), "faster", 0),
        (lambda sweep: sweep["rows"][3].update(status="wrong"), "broken", 4),
        (lambda sweep: sweep["rows"].pop(3), "removed", 0),
    ],
)
def test_compare_with_a_version_1_report(edit, verdict, code):
    verdicts = [row["verdict"] for row in report("compare", *edited(edit), code=code)["rows"]]
    assert verdicts == ["same"] * 3 + [verdict] + ["same"] * 2
    assert verdict in cudakit("compare", *edited(edit), code=code).out.splitlines()[4]


def test_compare_matches_rows_in_any_order_and_warns_of_another_gpu():
    def edit(sweep):
        sweep["rows"].reverse()
        sweep["device"]["name"] = "Another\x1b[2J"

    log = cudakit("compare", *edited(edit)).log
    assert "the GPUs differ" in log and "\x1b" not in log


@pytest.mark.parametrize(
    "edit,naming",
    [
        (lambda s: s.update(schema=2), "later cudakit"),
        (lambda s: s.update(command="add"), "not a sweep"),
        (lambda s: s.update(dry_run=True), "dry run"),
        (lambda s: s.update(rows=[]), "no row in common"),
        (lambda s: s["rows"][0].update(median_ms="nan"), "not a sweep"),
        (lambda s: s.clear(), "not a sweep"),
        (lambda s: s.update(error="the program crashed"), "the program crashed"),
    ],
)
def test_compare_refuses_what_is_no_report(edit, naming):
    refused("compare", *edited(edit), code=1, naming=naming)


def test_compare_counts_an_added_row_that_is_wrong():
    def edit(sweep):
        sweep["rows"].append(sweep["rows"][0] | {"kernel": "new", "status": "wrong"})
        sweep["error"] = "1 of 7 rows is wrong"

    assert report("compare", *edited(edit), code=4)["rows"][-1]["verdict"] == "broken"
