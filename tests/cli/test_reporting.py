"""Logs, JSON, dry runs and the choice of device, with no GPU."""

import os
from pathlib import Path

import numpy as np
from harness import cudakit, files_here, report, shown_on_a_terminal


def test_with_no_gpu_one_line_says_so_and_what_had_no_effect():
    log = cudakit("add --n 1000 --block 64 --kernel simple").log.splitlines()
    assert log[0].startswith("device   cpu")
    assert "no GPU" in log[0] and "--block, --kernel had no effect" in log[0]
    assert " ".join(line.split()[0] for line in log) == "device data launch grid time verify try"


def test_a_dry_run_on_the_cpu_shows_the_launch_that_the_run_would():
    job = "add --n 10 --kernel simple --block 4 --device cpu"
    shown = [line for line in cudakit(job).log.splitlines() if line.startswith(("launch", "grid"))]
    plan = cudakit(f"{job} --dry-run -v").out
    assert len(shown) == 2 and all(line in plan for line in shown)
    assert "element 9: block 2, thread 1" in plan


def test_the_grid_accounts_for_elements_that_are_left_over():
    for n, ending in [
        (1024, "so 1 block"),
        (1027, "so 1 block (the first threads also take the 3 left over)"),
        (1028, "so 2 blocks (rounded up)"),
    ]:
        arithmetic = report(f"add --n {n} --block 256")["planned_launch"]["arithmetic"]
        assert arithmetic == f"{n:,} elements, 4 a thread, 256 threads a block, {ending}"


def test_json_report():
    found = report("reduce --n 1000 --fill iota --op sum,max --threads 3")
    assert (found["schema"], found["command"], found["verified"]) == (1, "reduce", True)
    assert (found["device"]["kind"], found["device"]["threads"]) == ("cpu", 3)
    assert found["result"] == {
        "n": 1000,
        "dtype": "f32",
        "shape": [1000],
        "sum": 499500,
        "max": 999,
    }
    timing = found["timing_ms"]
    assert 0 < timing["kernel"] <= sum(timing.values()) - timing["total"] <= timing["total"]
    assert np.isclose(found["bandwidth_gbs"], 4000 / timing["kernel"] / 1e6)
    assert "launch" not in found


def test_json_spells_out_non_finite_values():
    assert report("reduce --n 2 --fill -inf")["result"]["sum"] == "-inf"
    assert report("reduce --n 2 --fill nan")["result"]["sum"] == "nan"


def test_verification_is_on_for_generated_input_only():
    np.save("a.npy", np.ones(3))
    assert "verified" not in report("reduce a.npy")
    assert "verified" not in report("reduce --n 3 --no-verify")
    assert report("reduce --n 3 --no-verify --verify")["verified"] is True


def test_a_small_job_does_not_look_for_the_driver():
    np.save("a.npy", np.ones(3))
    log = cudakit("reduce a.npy", env={**os.environ, "LD_DEBUG": "libs"}).log
    assert "too small to repay starting CUDA" in log
    assert "libc.so" in log and "libcuda" not in log


def test_quiet_and_log_file():
    assert cudakit("reduce --n 5 -q --log-file log").log == ""
    cudakit("reduce missing.npy -q --log-file log", code=1)
    lines = Path("log").read_text().splitlines()
    assert "device" in lines[0] and "missing.npy" in lines[-1]


def test_threads_default_to_the_affinity():
    one_core = {min(os.sched_getaffinity(0))}
    found = report("reduce --n 5", preexec_fn=lambda: os.sched_setaffinity(0, one_core))
    assert found["device"]["threads"] == 1


def test_the_option_beats_the_environment():
    found = report("add --n 5 --device cpu", env={**os.environ, "CUDAKIT_DEVICE": "gpu"})
    assert found["device"]["kind"] == "cpu"


def test_dry_run_needs_no_gpu_and_writes_nothing():
    launch = report("add --n 1000000 --block 256 --device gpu --dry-run -o c.npy")["launch"]
    assert launch == {
        "kernel": "vector",
        "grid": [977, 1, 1],
        "block": [256, 1, 1],
        "count": 1,
        "idle_threads": 112,
    }
    assert files_here() == {}


def test_verbose_dry_run_lists_threads_and_advises():
    plan = cudakit("add --n 10 --block 4 --kernel simple --dry-run -v").out
    assert "grid 3, block 4, 2 idle threads" in plan
    assert "element 9: block 2, thread 1" in plan
    assert "multiple of 32" in plan


def test_devices_says_why_there_is_no_gpu():
    found = report("devices")
    assert found["gpus"] == []
    assert found["no_gpu_reason"] in cudakit("devices").out


def test_help_lists_the_kernels():
    assert "interleaved" in cudakit("reduce --help").out
    assert "brighten-image" in cudakit("--help").out


def test_with_no_gpu_a_block_shows_the_launch_and_no_speed(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    job = "add --n 1000000 --block 256 --device auto"
    for kernel, each, grid in ("", 4, 977), ("--kernel simple", 1, 3907):
        found = report(f"{job} {kernel}")
        assert found["planned_launch"]["grid"] == [grid, 1, 1]
        assert "launch" not in found and "bandwidth_gbs" not in found
        log = cudakit(f"{job} {kernel}").log
        assert f"1,000,000 elements, {each} a thread, 256 threads a block, so {grid:,} " in log
        assert "in the kernel" not in log
        cudakit(log.split("try      cudakit ")[1].split("#")[0])
    assert "planned_launch" not in report("add --n 1000 --device auto")


def test_a_terminal_shows_the_inputs_beside_their_sums():
    shown = shown_on_a_terminal("stdout", "add --n 1000 --fill iota -q")
    lines = [" ".join(line.split()) for line in shown.splitlines()]
    assert lines[2:5] == ["c[2] = 2 + 2 = 4", "... 994 more", "c[997] = 997 + 997 = 1994"]
