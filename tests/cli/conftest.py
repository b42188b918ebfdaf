"""Every test runs the real binary, named by $CUDAKIT, in a folder of its own."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import BINARY, SOURCE, report

VISIBLE = os.environ.get("CUDA_VISIBLE_DEVICES", "0")  # Before any test hides the GPUs.


def pytest_configure(config):
    config.addinivalue_line("markers", "alone: another program on the GPU would change its advice")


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


@pytest.fixture(scope="session")
def simulator_variables(tmp_path_factory):
    """They make tests/simulator stand in for nvcc, the driver and CUPTI."""
    built = Path(BINARY).parent / "simulator"
    if not (built / "libcuda.so.1").exists():
        pytest.skip("needs the simulated driver, which a build with CUDA and the tests has")
    folder = tmp_path_factory.mktemp("simulator")
    variables = {
        "PATH": f"{SOURCE}/tests/simulator/bin:{os.environ['PATH']}",
        "CUDACXX": f"{SOURCE}/tests/simulator/bin/nvcc",
        "LD_LIBRARY_PATH": str(built),
        "CUDAKIT_CUPTI": str(built / "libcuda.so.1"),
        "SIMULATED_HEADERS": (built / "headers").read_text().strip(),
        "SIMULATED_INSTRUMENTS": str(folder / "instruments.so"),
    }
    source = (SOURCE / "kernels/sweep/instruments.cu").read_text()
    for name in re.findall(r"__global__ void (\w+)", source):
        source += f"static auto* added_{name} = simulator::add(cudakit::kernels::{name});\n"
    (folder / "all.cu").write_text(source)
    job = [variables["CUDACXX"], "-cubin", f"-I{SOURCE}/kernels", "-o", "instruments.so", "all.cu"]
    subprocess.run(job, cwd=folder, env=os.environ | variables, check=True)
    return variables


@pytest.fixture
def simulator(simulator_variables, in_empty_folder, monkeypatch):
    for name, value in simulator_variables.items():
        monkeypatch.setenv(name, value)


@pytest.fixture(params=["simulator", "gpu"])
def cuda(request):
    """Runs a sweep's test on each, with an nvcc to match."""
    request.getfixturevalue(request.param)
    if not shutil.which("nvcc"):
        pytest.skip("needs nvcc")
    return request.param


@pytest.fixture
def compute_sanitizer(cuda):
    if cuda != "gpu" or not shutil.which("compute-sanitizer"):
        pytest.skip("needs compute-sanitizer and a GPU")


@pytest.fixture
def data():
    if "CUDAKIT_TEST_DATA" not in os.environ:
        pytest.skip("needs the public test files: set CUDAKIT_TEST_DATA")
    return Path(os.environ["CUDAKIT_TEST_DATA"])
