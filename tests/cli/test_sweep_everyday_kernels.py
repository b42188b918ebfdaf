"""The kinds of kernel that people tune: matmul, stencil, convolution, sparse rows, softmax."""

import pytest
from everyday_kernels import KERNELS, write_files
from harness import SOURCE, report

pytestmark = pytest.mark.usefixtures("cuda")


@pytest.mark.parametrize("name", KERNELS)
def test_a_kernel_with_no_main_is_checked_and_timed(name):
    write_files()
    rows = report(f"sweep {KERNELS[name]} --max-time 0.05")["rows"]
    assert len(rows) > 1 and {row["status"] for row in rows} == {"ok"}
    assert "nothing" not in {row["checked_by"] for row in rows}
    assert all(("gflops" in row) == ("--flops" in KERNELS[name]) for row in rows)


@pytest.mark.parametrize(
    "files, kernels",
    [
        ([SOURCE / "assets/kernels/softmax.cu"], {"softmax"}),
        (["main.cu", "turn.cu", "side.cpp"], {"transpose", "halve"}),
    ],
    ids=["softmax", "several files"],
)
def test_a_program_is_its_own_harness(files, kernels, cuda):
    if kernels == {"softmax"} and cuda == "simulator":
        pytest.skip("its problem is too large to simulate")
    write_files()
    rows = report("sweep --run --max-time 0.05", *files)["rows"]
    timed = [row for row in rows if row["status"] == "ok"]
    assert {row["checked_by"] for row in timed} <= {"program", "output"}
    for original in True, False:
        assert {row["kernel"] for row in timed if row["original"] == original} == kernels
