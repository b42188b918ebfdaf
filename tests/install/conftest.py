"""These tests take the build in build/ out of the checkout. scripts/test-install runs them."""

import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def packages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("packages")
    run("cpack", "--config", ROOT / "build/CPackConfig.cmake", "-B", folder)
    return folder


@pytest.fixture(scope="session")
def prefix(packages):
    """The tarball, unpacked and then moved."""
    run("tar", "xf", next(packages.glob("*.tar.gz")), "-C", packages)
    return next(path for path in packages.glob("cudakit-*") if path.is_dir()).rename(
        packages / "moved here"
    )
