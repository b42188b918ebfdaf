"""What a user can say of a kernel or a program, as far as it shows with no GPU."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from everyday_kernels import KERNELS, write_files
from harness import cudakit, refused, report, unsanitized
from learners import INDEX, PIXEL
from programs import TWICE, program

pytestmark = pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")
PLAIN = "__global__ void k(float* a, int* index, int n) { %s }" % INDEX


def planned(source, options):
    Path("k.cu").write_text(source)
    return report(f"sweep k.cu --dry-run {options}")


def test_expressions_give_the_rows_grids_lengths_and_work():
    found = planned(
        "#define PAD (1<<2)\n__global__ void k(float* a, int n, int twice) { a[0] = PER; }",
        "--n 1000 -D PER=1,2 --blocks 32..128 --where bx*PER==64&&n%8==0 --flops 3*twice"
        " --grid ceil(n/bx/PER),min(PER,PAD) --arg a=twice+PAD --arg twice=2*n --shared 4*bx",
    )
    rows = [(row["defines"], row["block"][0], row["grid"], row["flops"]) for row in found["rows"]]
    assert rows == [("PER=1", 64, [16, 1, 1], 6000), ("PER=2", 32, [16, 2, 1], 6000)]
    assert "4*bx>>>(a = f32[2004], n = 1000, twice = 2000)" in found["call"]


def test_three_dimensions():
    found = planned(
        """__global__ void k(float* a, int nx, int ny, int nz) {
          %s a[blockIdx.z + threadIdx.z] = 1; }"""
        % PIXEL,
        "--size 30x20x10 --blocks 8x8x4",
    )
    [row] = found["rows"]
    assert (row["size"], row["block"], row["grid"]) == ([30, 20, 10], [8, 8, 4], [4, 3, 3])
    assert "a = f32[6000], nx = 30, ny = 20, nz = 10" in found["call"] and not found["warnings"]


def test_a_file_gives_the_size_and_several_kernels_share_a_table():
    np.save("a.npy", np.asfortranarray(np.ones((30, 50))))
    Path("other.cuh").write_text("__global__ void b(float* a, int rows, int cols) { %s }" % PIXEL)
    found = planned(
        '#include "other.cuh"\n__global__ void k(float* a, int rows, int cols) { %s }' % PIXEL,
        "--entry k,b --input a=a.npy --blocks 8x8",
    )
    assert [(row["kernel"], row["size"]) for row in found["rows"]] == [
        ("k", [50, 30]),
        ("b", [50, 30]),
    ]


@pytest.mark.parametrize(
    "source,options,naming,remedy",
    [
        (
            "__constant__ float c[3];\n__global__ void k(float* a) { a[0] = c[1]; }",
            "",
            "--input c=",
            "--input c=1",
        ),
        (
            "__global__ void k(float* a) { %s a[blockIdx.z] = 1; }" % PIXEL,
            "",
            "blockIdx.z",
            "--size 8x8x8",
        ),
        (
            "__global__ void k(float* a) { a[blockIdx.y + threadIdx.x] = 1; }",
            "",
            "never threadIdx.y",
            "--grid 2,2",
        ),
        ("__global__ void k(float* a, int ds) {}", "--arg ds=1000000", "ds is 1000000", "--n 1e6"),
    ],
)
def test_a_doubtful_guess_names_what_settles_it(source, options, naming, remedy):
    assert naming in planned(source, f"{options} --blocks 64")["warnings"][0]
    assert not planned(source, f"{options} --blocks 64 {remedy}")["warnings"]


def test_short_floats_are_numbers():
    source = "#include <cuda_bf16.h>\n__global__ void k(__nv_bfloat16* a, __nv_bfloat162* b) {}"
    assert "a = bf16[9], b = bf16x2[9]" in planned(source, "--n 9 --blocks 32")["call"]


@pytest.mark.parametrize(
    "options,code,naming",
    [
        ("--grid n/threads", 2, "threads is no number here"),
        ("--grid n+", 2, "--grid n+"),
        ("--where bx=32", 2, "--where bx=32"),
        ("--where bx>2000", 2, "holds for no row"),
        ("--grid 1/0", 2, "comes to inf"),
        ("--arg a=index --arg index=a", 2, "depends on itself"),
        ("--input index=0.5", 2, "i32, has no 0.5"),
        ("--input index=halves.npy", 1, "element 1 is 0.5"),
        ("--input n=3", 2, "no buffer"),
        ("--input c=3", 2, "no such parameter"),
        ("--expect a=none.npy", 1, "none.npy"),
        ("--reference other", 2, "no kernel other"),
        ("--nvcc-flag -DA=$(id)", 2, "shell"),
        ("-I none", 1, "no such folder"),
        ("--run --n 9", 2, "the program gives"),
        ("-- 9", 2, "need --run"),
    ],
)
def test_what_cannot_be_done_is_named(options, code, naming):
    Path("k.cu").write_text(PLAIN)
    np.save("halves.npy", np.arange(4) / 2)
    refused(f"sweep k.cu --dry-run --blocks 32 {options}", code=code, naming=naming)


@unsanitized
def test_a_dry_run_builds_a_program_of_several_files_and_does_not_run_it():
    folder = Path("a $(touch ran) b")
    folder.mkdir()
    main = 'fopen("ran", "w"); twice<<<1, 32>>>(filled(9), size());'
    (folder / "p.cu").write_text(program(f"int size();\n{TWICE}", main))
    (folder / "size.cpp").write_text("int size() { return SIZE; }")
    job = ["sweep --run --dry-run --nvcc-flag -DSIZE=9", folder / "p.cu"]
    assert "builds" in report(*job, folder / "size.cpp")["advice"][0]
    assert "name its other source files" in cudakit(*job, code=1).log
    assert not os.path.exists("ran")


@unsanitized
def test_an_error_in_a_header_names_its_real_path():
    Path("inc").mkdir()
    Path("inc/sizes.h").write_text("\nint size = ;\n")
    Path("k.cu").write_text(f"#include <sizes.h>\n{TWICE}")
    log = cudakit("sweep k.cu -I inc --dry-run", code=1).log
    assert "inc/sizes.h(2): error" in log and "include-" not in log


@unsanitized
@pytest.mark.parametrize("name", KERNELS)
def test_everyday_kernels_are_planned(name):
    write_files()
    found = report(f"sweep {KERNELS[name]} --dry-run")
    assert {row["status"] for row in found["rows"]} == {"ok"} and not found["warnings"]


def test_nvccs_long_options_reach_it():
    Path("inc").mkdir()
    Path("inc/sizes.h").write_text("#ifndef GIVEN\n#error no macro\n#endif\n")
    Path("k.cu").write_text(f"#include <sizes.h>\n{TWICE}")
    flags = "--nvcc-flag=--include-path=inc --nvcc-flag --define-macro=GIVEN"
    assert report(f"sweep k.cu --dry-run {flags}")["rows"]
