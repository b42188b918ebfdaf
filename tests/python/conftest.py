"""These tests need the wheel to be installed. scripts/test-install does that, and runs them."""

import cudakit
import numpy as np
import pytest


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def gpu():
    try:
        cudakit.reduce(np.ones(1), device="gpu")
    except cudakit.Error as error:
        pytest.skip(f"needs a GPU: {error}")


@pytest.fixture(params=["torch", "cupy"])
def library(request, gpu):
    """Gives the module, a function that puts a NumPy array on the GPU, and one that fetches it."""
    module = pytest.importorskip(request.param)
    if request.param == "torch":
        return module, lambda array: module.from_numpy(array).cuda(), lambda t: t.cpu().numpy()
    return module, module.asarray, module.asnumpy
