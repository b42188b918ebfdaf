"""Kernels that are wrong in ways that a sweep could miss, and some that only seem to be."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from harness import report
from learners import INDEX

pytestmark = [
    pytest.mark.usefixtures("gpu"),
    pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc"),
]


def kernel(body, name="k"):
    return f"__global__ void {name}(const float* in, float* out, int n) {{ {INDEX}\n{body} }}\n"


def swept(source, options="", code=0):
    Path("k.cu").write_text(source)
    found = report(f"sweep k.cu --n 2^16 --blocks 32,64,256 --max-time 0.05 {options}", code=code)
    return found, " ".join(row["status"] for row in found["rows"])


def test_small_values_do_not_agree_with_zeros():
    source = kernel("if (i < n) out[i] = threadIdx.x < 64 ? in[i] / 1e7f : 0;")
    assert swept(source, code=4)[1] == "ok ok wrong"


def test_a_huge_value_does_not_make_the_others_agree():
    source = kernel("if (i < n) out[i] = i % 3 == 0 ? -1e30f : blockDim.x < 256 ? in[i] : -5;")
    assert swept(source, code=4)[1] == "ok ok wrong"


def test_where_no_two_blocks_agree_none_is_recommended():
    found, statuses = swept(kernel("if (i < n) out[i] = blockDim.x;"), code=4)
    assert statuses == "wrong wrong wrong" and "advice" not in found


def test_a_lone_row_says_that_nothing_checked_it():
    found, _ = swept(kernel("if (i < n) out[i] = in[i];"), "--where bx==64")
    assert found["rows"][0]["checked_by"] == "nothing" and "Nothing checked" in found["advice"][0]


@pytest.mark.parametrize(
    "body,naming",
    [
        ("if (i < n && i % 2 == 0) out[i] = in[i];", "unwritten, first out[1]"),
        ("if (i < n / 2) out[i] = in[i];", "unwritten, first out[32768]"),
        ("out[i] = in[i];", "at size 10241, it wrote past the end"),
        ("if (n % 2) out = nullptr; if (i < n) out[i] = in[i];", "at size 10241, it faulted"),
    ],
)
def test_a_warning_is_a_fault_only_if_strict(body, naming):
    found, statuses = swept(kernel(body))
    assert statuses == "ok ok ok" and naming in found["warnings"][0]
    found, statuses = swept(kernel(body), "--strict", code=4)
    assert statuses == "wrong wrong wrong" and naming in found["rows"][0]["reason"]


@pytest.mark.parametrize(
    "body",
    [
        "if (i < n) atomicAdd(out, in[i] - 0.5f);",
        "if (i < n && out[i] > 0.5f) out[i] = 0;",
        "if (i < n) atomicAdd(out + 2 * (i % 9), 1);",
    ],
)
def test_rounding_and_work_in_place_are_no_faults(body):
    found, statuses = swept(kernel(body), "--strict")
    assert statuses == "ok ok ok" and not found["warnings"]


def test_a_reference_or_a_file_finds_what_every_block_gets_wrong():
    source = "__constant__ float gain[2];\n" + "".join(
        kernel(f"if (i < n) out[i] = in[{index}] * gain[1];", name)
        for name, index in [("right", "n - 1 - i"), ("off", "(n - i) % n")]
    )
    values = np.arange(2**16)
    np.save("in.npy", values)
    np.save("out.npy", 3 * values[::-1].astype("f4"))
    for check in "--reference right", "--input in=in.npy --expect out=out.npy":
        found, statuses = swept(source, f"--entry all --input gain=3 {check}", code=4)
        assert statuses == "ok ok ok wrong wrong wrong"
        assert {row["checked_by"] for row in found["rows"]} == {"reference"}


@pytest.mark.skipif(not shutil.which("compute-sanitizer"), reason="needs compute-sanitizer")
def test_the_sanitizer_finds_a_race_that_does_not_show():
    source = kernel(
        "__shared__ float s[256]; s[threadIdx.x] = 1; __syncwarp();\n"
        "if (i < n) out[i] = in[i] + (s[blockDim.x - 1 - threadIdx.x] == -7);"
    )
    found, statuses = swept(source, "--sanitize", code=4)
    assert statuses == "ok wrong wrong" and "k.cu:2" in found["rows"][1]["reason"]
