"""Every test runs the real binary, named by $CUDAKIT, in a folder of its own."""

import os
from pathlib import Path

import pytest
from harness import cudakit, report


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("CUDAKIT_DEVICE", raising=False)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")


@pytest.fixture(scope="session")
def gpu_settings():
    """Made before any test hides the GPUs."""
    return os.environ.get("CUDA_VISIBLE_DEVICES", "0"), report("devices")["gpus"]


@pytest.fixture
def gpu(gpu_settings, in_empty_folder, monkeypatch):
    visible, gpus = gpu_settings
    if not gpus:
        pytest.skip("needs a GPU: " + cudakit("devices").out.splitlines()[0])
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)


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
