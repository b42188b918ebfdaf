"""A wheel from this system's own libraries, in a new environment."""

import json
import os
import re
import sys
from pathlib import Path

import pytest
from conftest import ROOT, run


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    folder = tmp_path_factory.mktemp("environment")
    run(sys.executable, "-m", "venv", folder)
    # Optimising, and the kernels, would take several times as long, and scripts/test covers both.
    defines = [
        "CMAKE_CXX_FLAGS_RELEASE=-O0",
        "CUDAKIT_CUDA=OFF",
        "CUDAKIT_HOST_SIMD=ON",
        "CUDAKIT_WERROR=ON",
    ]
    settings = [f"build-dir={ROOT}/build-pip", *(f"cmake.define.{each}" for each in defines)]
    pip = [folder / "bin/python", "-m", "pip"]
    run(*pip, "wheel", ROOT, "-w", folder, *(f"--config-settings={each}" for each in settings))
    run(*pip, "install", *folder.glob("*.whl"), "numpy", "pillow", "pytest")
    return folder


@pytest.fixture(autouse=True)
def activated(environment, monkeypatch):
    monkeypatch.setenv("PATH", f"{environment}/bin:{os.environ['PATH']}")


def test_the_command_is_the_binary_itself(environment):
    assert (environment / "bin/cudakit").read_bytes()[:4] == b"\x7fELF"
    assert '"verified":true' in run(*"cudakit add --n 1000000 --block 256 --json".split())
    run(
        "cudakit",
        "brighten-image",
        environment / "share/doc/cudakit/assets/lake.jpg",
        "-o",
        "a.tif",
    )
    run(*"cudakit sweep add --dry-run".split())
    versions = (
        "import cudakit, importlib.metadata as m; print(cudakit.__version__, m.version('cudakit'))"
    )
    assert run("python", "-c", versions).split() == 2 * [run("cudakit", "--version").split()[1]]


def test_the_module():
    run("python", "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider", ROOT / "tests/python")


def test_the_manuals_python_runs():
    os.mkdir("photos")
    Path("photos/a.jpg").symlink_to(ROOT / "assets/lake.jpg")
    blocks = re.findall(
        r"^```python\n(.*?)^```", (ROOT / "docs/python.md").read_text(), re.M | re.S
    )
    on_cpu = [block for block in blocks if "torch" not in block]
    assert len(on_cpu) >= 2
    run("python", "-c", "\n".join(on_cpu))


def test_the_notebooks_cells_run():
    run("python", "-m", "pip", "install", "ipython")
    notebook = json.loads((ROOT / "docs/tutorial.ipynb").read_text())
    cells = ["".join(cell["source"]) for cell in notebook["cells"] if cell["cell_type"] == "code"]
    script = """import json, sys, IPython
shell = IPython.InteractiveShell.instance()
for cell in json.load(sys.stdin):
    shell.run_cell(cell).raise_error()"""
    printed = run("python", "-c", script, input=json.dumps(cells))
    assert "977 blocks" in printed and "3,907 blocks" in printed
    lessons = re.findall(r"^## \d+\. .*", (ROOT / "docs/tutorial.md").read_text(), re.M)
    assert [
        cell["source"][0].strip()
        for cell in notebook["cells"]
        if cell["source"][0].startswith("## ")
    ] == lessons
