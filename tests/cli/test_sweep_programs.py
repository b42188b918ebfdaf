"""sweep --run, on real programs. The tests check verdicts, never a speed."""

from pathlib import Path

import pytest
from harness import cudakit, needs_sanitizer, report
from programs import PROGRAMS, TWICE, program

pytestmark = pytest.mark.usefixtures("cuda")
RUN = "sweep p.cu --run --max-time 0.05"
LAUNCH = "twice<<<4, 256>>>(filled(1000), 1000); cudaDeviceSynchronize();"


def name_of(row):
    return "x".join(str(side) for side in row["block"] if side > 1)


@pytest.mark.parametrize("name", PROGRAMS)
def test_just_the_right_blocks_are_timed(name):
    source, blocks, right = PROGRAMS[name]
    Path("p.cu").write_text(source)
    found = report(f"{RUN} --blocks {blocks}")
    [own] = [row for row in found["rows"] if row["original"]]
    timed = [row for row in found["rows"] if "median_ms" in row]
    assert {name_of(row) for row in timed} == {name_of(own), *right.split()}, found["rows"]
    assert {row["checked_by"] for row in timed} <= {"program", "output"} and not found["warnings"]
    assert all(row["speedup"] == own["median_ms"] / row["median_ms"] for row in timed)
    line = source[: source.index("<<<")].count("\n") + 1
    assert f"p.cu line {line}" in found["advice"][0]
    assert ("right only with your own" in found["advice"][0]) == (not right)


def test_a_macro_in_a_header_is_named_with_its_line():
    Path("inc").mkdir()
    Path("inc/sizes.h").write_text("#pragma once\n#ifndef TPB\n#define TPB 256\n#endif\n")
    kernel = """#include <sizes.h>
    __global__ void k(float* a) { a[blockIdx.x * TPB + threadIdx.x] += 1; }"""
    Path("p.cu").write_text(program(kernel, "k<<<1024 / TPB, TPB>>>(filled(1024));"))
    other, own = report(f"{RUN} -I inc --blocks 128")["rows"]
    assert (other["status"], other["grid"][0], own["grid"][0]) == ("ok", 8, 4)
    assert other["change"] == "TPB to 128 (sizes.h line 3)"


def test_its_arguments_are_passed_and_its_output_kept_apart():
    other = TWICE.replace("twice", "other")
    main = f"""for (int k = 0; k < 20000; k++) puts("chatter"); fputs("noise", stderr);
    {LAUNCH} int n = atoi(argv[2]); other<<<n / 64, 64>>>(filled(n), n);"""
    Path("p.cu").write_text(program(TWICE + other, main))
    outcome = cudakit(f"{RUN} --entry other --blocks 32 --flops n --csv a.csv -- --json 640")
    rows = [line.split("\t") for line in outcome.out.splitlines()[1:]]
    assert [row[:3] for row in rows] == [["640", "other", "32"], ["640", "other", "64"]]
    assert all(float(row[-5]) == pytest.approx(640 / float(row[3]) / 1e6, 1e-4) for row in rows)
    assert "chatter" not in outcome.log and "noise" not in outcome.log


def test_a_launch_that_changes_nothing_is_unchecked():
    Path("p.cu").write_text(program("__global__ void k() {}", "k<<<4, 256>>>();"))
    found = report(RUN)
    assert [row["checked_by"] for row in found["rows"]] == ["nothing"]
    assert "changes no memory" in found["warnings"][0]


@pytest.mark.parametrize(
    "main,naming,rows",
    [
        ("return 0;", "without launching", 0),
        ('puts("no file"); return 3;', "status 3, after printing: no file", 0),
        ("*(volatile int*)0 = 1;", "crashed (Segmentation fault)", 0),
        ("for (volatile int k = 0; k == 0;) putchar('.');", "launched nothing for 4 s", 0),
        (f"{LAUNCH} abort();", "crashed (Aborted)", 2),
    ],
)
def test_a_program_that_fails_is_a_clear_error(main, naming, rows):
    Path("p.cu").write_text(program(TWICE, main))
    found = report(f"{RUN} --timeout 4 --blocks 64", code=1)
    assert naming in found["error"] and len(found.get("rows", [])) == rows


def test_a_program_that_never_ends_its_work_is_stopped():
    main = "float* a = filled(9); for (;;) { twice<<<1, 32>>>(a, 9); cudaDeviceSynchronize(); }"
    Path("p.cu").write_text(program(TWICE, main))
    assert "was stopped" in report(f"{RUN} --timeout 4 --blocks 64")["warnings"][0]


def test_a_kernel_that_frees_is_not_blamed_and_the_next_is_swept():
    kernels = """__device__ int* kept;
    __global__ void take() { kept = new int(5); }
    __global__ void drop() { if (*kept != 5) __trap(); *kept = 0; delete kept; }"""
    Path("p.cu").write_text(
        program(TWICE + kernels, f"take<<<1, 1>>>(); drop<<<1, 1>>>(); {LAUNCH}")
    )
    rows = report(f"{RUN} --blocks 64 --entry drop,twice")["rows"]
    drop, *others = sorted(rows, key=lambda row: row["kernel"])
    assert drop["status"] == "invalid" and "cannot be launched twice" in drop["reason"]
    assert [row["status"] for row in others] == ["ok", "ok"]


def test_a_failure_that_the_sweep_caused_is_only_a_warning():
    kernels = """__device__ int* kept;
    __global__ void take() { kept = new int(0); }
    __global__ void count() { ++*kept; }
    __global__ void tell(int* out) { *out = *kept; }"""
    main = """int* out; cudaMallocManaged(&out, 4); take<<<1, 1>>>(); count<<<1, 1>>>();
    tell<<<1, 1>>>(out); cudaDeviceSynchronize(); return *out != 1;"""
    Path("p.cu").write_text(program(kernels, main))
    warnings = report(f"{RUN} --entry count")["warnings"]
    assert any("works by itself" in warning for warning in warnings)


def test_a_kernel_that_writes_zeros_over_zeros_is_checked():
    kernel = "__global__ void k(float* a) { a[blockIdx.x * blockDim.x + threadIdx.x] = 0; }"
    main = "float* a = filled(768); cudaMemset(a, 0, 3072); k<<<3, 256>>>(a);"
    Path("p.cu").write_text(program(kernel, main))
    rows = report(f"{RUN} --blocks 64,512")["rows"]
    assert [row["status"] for row in rows] == ["ok", "ok", "invalid"] and rows[0]["grid"][0] == 12


def test_the_programs_own_fault_is_wrong():
    Path("p.cu").write_text(program(TWICE, "twice<<<4, 256>>>(nullptr, 1000);"))
    [row] = report(RUN, code=4)["rows"]
    assert "own launch" in row["reason"] and "illegal" in row["reason"]


@needs_sanitizer
@pytest.mark.parametrize(
    "before", ["", "twice<<<1, 32>>>(filled(32), 32);"], ids=["first", "later"]
)
def test_a_race_is_found_with_its_line(before):
    kernel = """__global__ void k(float* a) { __shared__ float s[1024]; int t = threadIdx.x;
      s[t] = 1; __syncwarp();
      a[blockIdx.x * blockDim.x + t] = 2 + (s[blockDim.x - 1 - t] == -7); }"""
    source = program(TWICE + kernel, before + "k<<<4, 256>>>(filled(1024));")
    Path("p.cu").write_text(source)
    warp, own = report(f"{RUN} --blocks 32 --entry k --sanitize", code=4)["rows"]
    line = source[: source.index("s[t] = 1")].count("\n") + 1
    assert warp["status"] == "ok" and f"p.cu:{line}" in own["reason"]
