"""Runs every cudakit command that the README and the docs show, as it is written."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import BINARY, unsanitized

ROOT = Path(os.environ.get("CUDAKIT_SOURCE", Path(__file__).parents[2]))
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def commands_in(page):
    blocks = re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    lines = [line for block in blocks for line in block.replace("\\\n", "").splitlines()]
    return [line for line in lines if re.search(r"(^|\| )(build/)?cudakit ", line)]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if commands_in(page)], ids=lambda page: page.name
)
@unsanitized
def test_the_commands_run(page, device, monkeypatch):
    shutil.copytree(ROOT / "assets", "assets")
    for folder in "photos", "build":
        os.mkdir(folder)
    for name in "photo.png", "photos/a.png", "photos/b.png":
        shutil.copy("assets/dusk.png", name)
    Path("sales.csv").write_text("item,amount\npen,1.5\nink,\n")
    os.symlink(BINARY, "build/cudakit")
    monkeypatch.setenv("PATH", f"{os.path.abspath('build')}:{os.environ['PATH']}")
    for line in commands_in(page):
        if "cpu" in device and "cudakit sweep" in line:
            if ".cu" in line and not shutil.which("nvcc"):
                continue
            line = line.replace("cudakit sweep", "cudakit sweep --dry-run")
        if "cpu" in device and "cudakit compare" in line:
            for name in line.split()[2:4]:
                shutil.copy(ROOT / "tests/fixtures/v1.sweep.json", name)
        done = subprocess.run(
            ["bash", "-o", "pipefail", "-c", line], capture_output=True, stdin=subprocess.DEVNULL
        )
        assert done.returncode == 0, (line, done.stderr)


@pytest.mark.parametrize("page", PAGES + [ROOT / "CONTRIBUTING.md"], ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^)#]+)#?([^)]*)\)", page.read_text()):
        path = page.parent / target
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]
