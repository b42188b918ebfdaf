"""What scripts/run configures on other machines, which stand-ins on the PATH play."""

import json
import os
import platform
import re
import shutil
from pathlib import Path

import pytest
from conftest import ROOT, run

NVCC = shutil.which("nvcc") or shutil.which("/usr/local/cuda/bin/nvcc")


@pytest.fixture(autouse=True)
def checkout(in_empty_folder, monkeypatch):
    for path in ROOT.iterdir():
        if not path.name.startswith(("build", ".")):
            Path(path.name).symlink_to(path)
    os.mkdir("stand-ins")
    monkeypatch.setenv("PATH", f"{Path('stand-ins').absolute()}:{os.environ['PATH']}")
    for name in "CUDAARCHS", "CUDACXX", "CMAKE_CXX_COMPILER_LAUNCHER":
        monkeypatch.delenv(name, raising=False)
    stand_in("nvidia-smi", "echo 'NVIDIA-SMI has failed'; exit 9")


def stand_in(name, script):
    path = Path("stand-ins", name)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)


def configure():
    """All that scripts/run does before it compiles. Returns what it said."""
    script = "source scripts/lib/setup.sh; build() { :; }; set_up_for_running 2>&1"
    return run("bash", "-euo", "pipefail", "-c", script)


def gpu_code():
    commands = json.loads(Path("build/compile_commands.json").read_text())
    kernels = [entry["command"] for entry in commands if entry["file"].endswith(".cu")]
    return set(re.findall(r",code=\[?(\w+)", " ".join(kernels)))


@pytest.mark.skipif(not NVCC, reason="needs nvcc")
def test_the_build_follows_the_gpus_that_are_present():
    configure()
    assert gpu_code() == {"compute_75", "sm_90"}

    stand_in("nvidia-smi", r"printf '8.6\n8.0\n8.6\n'")
    configure()
    assert gpu_code() == {"compute_75", "sm_80", "sm_86"}
    assert configure() == ""

    stand_in("nvidia-smi", r"printf '6.1\n99.9\n'")
    said = configure()
    assert "sm_61 GPU is too old" in said and "does not know sm_999" in said
    assert gpu_code() == {"compute_75"}


@pytest.mark.skipif(not NVCC, reason="needs nvcc")
def test_an_old_nvcc_gives_a_cpu_build_and_a_remedy_that_works():
    stand_in("nvcc", "echo 'Cuda compilation tools, release 12.3, V12.3.107'")
    said = configure()
    assert "CPU alone" in said and "from CUDA 12.3" in said and "needs CUDA 12.4" in said
    assert not gpu_code()
    run("sh", "-c", re.search("run: (.*)", said)[1].replace("/path/to/nvcc", NVCC))
    assert gpu_code() == {"compute_75", "sm_90"}


def test_ccache_is_used_where_it_is_installed():
    stand_in("nvcc", "exit 1")
    stand_in("ccache", 'exec "$@"')
    configure()
    assert "ccache " in run("ninja", "-C", "build", "-t", "commands", "cudakit_main")


@pytest.mark.skipif(platform.machine() != "x86_64", reason="names two x86 CPUs")
def test_two_cpus_that_build_for_themselves_do_not_share_cached_objects(monkeypatch):
    stand_in("nvcc", "exit 1")
    # The same compiler, on a machine whose CPU is $CPU.
    named = '[ "$word" = -march=native ] && word=-march=$CPU; set -- "$@" "$word"'
    stand_in("g++", f'for word; do shift; {named}; done; exec {shutil.which("g++")} "$@"')
    monkeypatch.setenv("CXX", str(Path("stand-ins/g++").absolute()))
    monkeypatch.setenv("CXXFLAGS", "-march=native")
    monkeypatch.setenv("CCACHE_DIR", str(Path("cache").absolute()))
    built = Path("build/src/CMakeFiles/cudakit_objects.dir/cpu/digits.cpp.o")

    def build_on(cpu):
        monkeypatch.setenv("CPU", cpu)
        shutil.rmtree("build", ignore_errors=True)
        configure()
        run("ninja", "-C", "build", str(built.relative_to("build")))
        return built.read_bytes()

    assert build_on("skylake") != build_on("znver2")  # Their SIMD level is the same.
