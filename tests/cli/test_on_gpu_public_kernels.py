"""Other people's kernels, unedited."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from harness import report
from public_kernels import PROGRAMS, kernels

pytestmark = [
    pytest.mark.usefixtures("gpu"),
    pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc"),
]
SIDE = 256


@pytest.mark.parametrize("name", kernels(SIDE))
def test_a_kernel_with_no_main_is_checked_and_timed(name, data):
    np.save("rows.npy", np.arange(SIDE + 1) * 8)
    job = kernels(SIDE)[name].replace("=ROWS", f"={Path('rows.npy').absolute()}")
    rows = report(f"sweep {job} --max-time 0.05", cwd=data / "kernels")["rows"]
    assert len(rows) > 1 and {row["status"] for row in rows} == {"ok"}
    assert "nothing" not in {row["checked_by"] for row in rows}
    assert all(("gflops" in row) == ("--flops" in job) for row in rows)


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_program_is_its_own_harness(name, data):
    rows = report(f"sweep {PROGRAMS[name]} --run --max-time 0.1", cwd=data / "kernels")["rows"]
    timed = [row for row in rows if row["status"] == "ok"]
    assert {row["kernel"] for row in timed if row["original"]} == {row["kernel"] for row in rows}
    assert {row["checked_by"] for row in timed} == {"program"}
    # Its block decides the size of its matrices.
    assert any(not row["original"] for row in timed) == (name != "matrixMul")
