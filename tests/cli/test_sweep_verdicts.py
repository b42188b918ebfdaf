"""Kernels that are wrong in ways that a sweep could miss, and some that only seem to be."""

import csv
import json
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from harness import cudakit, needs_sanitizer, report
from learners import INDEX, LUCKY_AT_64, SINGLE_PASS_SUM, TREE
from programs import TAKE

pytestmark = pytest.mark.usefixtures("cuda")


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


@pytest.mark.alone
def test_a_kernel_does_not_win_by_leaving_its_output_unwritten():
    source = TAKE + kernel("take(200); if (i < n) out[i] = in[i];")
    found, _ = swept(source + kernel("if (i < n / 2) out[i] = in[i];", "lazy"), "--entry k,lazy")
    assert min(found["rows"], key=lambda row: row["median_ms"])["kernel"] == "lazy"
    assert {row["kernel"] for row in found["rows"] if row["best"]} == {"k"}
    assert found["advice"][0].startswith("Use k with block")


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
    assert ("not recommended" in found["advice"][0]) == ("unwritten" in naming)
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


@needs_sanitizer
@pytest.mark.parametrize(
    "start,end,options",
    [
        ("", "", ""),
        ("__syncthreads();", "", "--sanitize"),
        ("__syncthreads();", "+ (blockDim.x == 256)", ""),
    ],
    ids=["no barrier", "asked for", "another block is wrong"],
)
def test_the_sanitizer_finds_a_race_that_does_not_show(start, end, options):
    source = kernel(
        f"__shared__ float s[256]; {start} s[threadIdx.x] = 1; __syncwarp();\n"
        f"if (i < n) out[i] = in[i] + (s[blockDim.x - 1 - threadIdx.x] == -7) {end};"
    )
    found, statuses = swept(source, options, code=4)
    assert statuses == "ok wrong wrong" and "k.cu:2" in found["rows"][1]["reason"]


def test_warps_that_keep_to_their_own_shared_memory_need_no_barrier():
    source = kernel(
        "__shared__ volatile float s[256]; s[threadIdx.x] = 1;\n"
        "if (i < n) out[i] = in[i] + (s[threadIdx.x ^ 1] == -7);"
    )
    found, statuses = swept(source)
    assert statuses == "ok ok ok" and found["advice"][0].startswith("Use block")


def test_a_race_that_shows_with_one_block_counts_against_the_others():
    source = kernel(f"{LUCKY_AT_64} if (i < n) out[i] = in[i] + luck;")
    found, statuses = swept(source, code=4)
    assert statuses in ("ok invalid wrong", "ok wrong wrong")  # racecheck can tell, if it is there.
    assert found["advice"][0].startswith("Use block 32")


FAULTS = {
    "no bounds check": ("", "a[i] += 1;", "wrong wrong wrong", "wrote past the end of a"),
    "a read past the end": (
        "",
        "atomicAdd(&b[a[i] % 64], 1);",
        "wrong wrong wrong",
        "reads past an end",
    ),
    "a write that changes nothing": (
        "",
        "a[i] = min(a[i], 70); if (i < n) b[i] += 1;",
        "wrong wrong wrong",
        "wrote past the end",
    ),
    "launch bounds": (
        "__launch_bounds__(256)",
        "if (i < n) a[i] += 1;",
        "ok ok invalid",
        "__launch_bounds__",
    ),
    "null": (
        "",
        "if (blockDim.x == 256) a = nullptr; if (i < n) a[i] += 1;",
        "ok wrong ok",
        "illegal",
    ),
    "endless": (
        "",
        "while (blockDim.x == 64 && *(volatile int*)a >= 0); if (i < n) a[i] += 1;",
        "invalid ok ok",
        "time limit",
    ),
    "differs": (
        "",
        "if (i < n) a[i] += i == 5000 && blockDim.x == 64 ? 2 : 1;",
        "wrong ok ok",
        "a[5000] differs",
    ),
    "registers": (
        "",
        "if (i >= n) return; int v[120];\n#pragma unroll\n"
        "for (int k = 0; k < 120; k++) v[k] = ((volatile int*)b)[(i + k) % n];"
        "\n#pragma unroll\nfor (int k = 119; k >= 0; k--) ((volatile int*)a)[i] = v[k];",
        "ok ok invalid",
        "registers",
    ),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_ends_only_its_row(name, cuda):
    if cuda == "simulator" and name in ("launch bounds", "registers"):
        pytest.skip("the simulator has no such limit")
    attribute, body, statuses, naming = FAULTS[name]
    Path("k.cu").write_text(
        f"__global__ void {attribute} k(int* a, int* b, int n) {{ {INDEX} {body} }}"
    )
    job = "sweep k.cu --blocks 64,256,1024 --n 2^16 --strict --timeout 2 --max-time 0.05"
    rows = report(job, code=4 if "wrong" in statuses else 0)["rows"]
    assert [row["status"] for row in rows] == statuses.split(), rows
    for row in rows:
        assert row["status"] == "ok" or (
            naming in row["reason"] and not row["best"] and "median_ms" not in row
        ), row


def test_a_total_in_place_of_the_first_blocks_sum_is_what_has_to_agree():
    _, statuses = swept(SINGLE_PASS_SUM, "--blocks 768", code=4)
    assert statuses == "ok ok ok wrong"


def test_a_tree_that_needs_a_power_of_two_is_found_out_and_names_stay_text():
    name = '=a,"<b>".cu'
    Path(name).write_text(
        f"__global__ void k(float* in, float* out, int n) {{ extern __shared__ float s[];"
        f" {INDEX} {TREE} if (threadIdx.x == 0) out[blockIdx.x] = s[0]; }}"
    )
    printed = cudakit(
        "sweep --blocks 64,96,128 --n 1e5 --max-time 0.05 --json --csv a.csv --plot a.svg",
        name,
        code=4,
    ).out
    assert [row["status"] for row in json.loads(printed)["rows"]] == ["ok", "wrong", "ok"]
    assert {row["subject"] for row in csv.DictReader(open("a.csv"))} == {"'" + name}
    assert ElementTree.parse("a.svg").getroot()[0].text.startswith(name)


@pytest.mark.parametrize(
    "body,buffers", [("out[i] = in[i];", 2), ("out[i] += in[i];", 3), ("atomicAdd(out, 1);", 2)]
)
def test_the_bytes_count_what_is_read_and_written(body, buffers):
    found, _ = swept(kernel(f"if (i < n) {body}"))
    assert found["rows"][0]["bytes"] == pytest.approx(
        buffers * 2**18 - ("atomic" in body) * 2**18, 1e-3
    )


def test_a_buffer_that_does_not_fit_makes_its_rows_invalid():
    Path("k.cu").write_text("__global__ void k(float* a, size_t n) { a[0] = n; }")
    rows = report("sweep k.cu --n 2^40,64 --blocks 1024 --grid 1 --max-time 0.05")["rows"]
    assert [row["status"] for row in rows] == ["invalid", "ok"] and "memory" in rows[0]["reason"]


def test_a_warp_that_does_not_wait_for_the_block_is_found_out(cuda):
    if cuda == "gpu":
        pytest.skip("a real race need not show")
    source = kernel(
        "__shared__ float s[257]; int t = threadIdx.x; s[t] = i < n ? in[i] : 0;\n"
        "if (t == blockDim.x - 1) s[t + 1] = i + 1 < n ? in[i + 1] : 0;\n"
        "__syncwarp(); if (i < n) out[i] = s[t] + s[t + 1];"
    )
    found, statuses = swept(source, code=4)
    assert statuses == "ok wrong wrong" and "Nothing checked" in found["advice"][0]
