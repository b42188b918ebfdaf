"""Every test runs the real binary, named by $CUDAKIT, in a folder of its own."""

import os
from pathlib import Path

import pytest
from harness import report

VISIBLE = os.environ.get("CUDA_VISIBLE_DEVICES", "0")  # Before any test hides the GPUs.


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("CUDAKIT_DEVICE", raising=False)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))


@pytest.fixture(scope="session")
def why_no_gpu():
    return report("devices", env=os.environ | {"CUDA_VISIBLE_DEVICES": VISIBLE}).get(
        "no_gpu_reason"
    )


@pytest.fixture
def gpu(why_no_gpu, in_empty_folder, monkeypatch):
    if why_no_gpu:
        give_up = pytest.fail if "CUDAKIT_EXPECT_GPU" in os.environ else pytest.skip
        give_up(f"needs a GPU: {why_no_gpu}")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", VISIBLE)


@pytest.fixture(params=["cpu", "gpu"])
def device(request):
    """Runs a test on each. `-k gpu` chooses the GPU's."""
    if request.param == "gpu":
        request.getfixturevalue("gpu")
    return f"--device {request.param}"


@pytest.fixture
def data():
    if "CUDAKIT_TEST_DATA" not in os.environ:
        pytest.skip("needs the public test files: set CUDAKIT_TEST_DATA")
    return Path(os.environ["CUDAKIT_TEST_DATA"])
