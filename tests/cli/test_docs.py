"""Runs every cudakit command that the README and the docs show, as it is written."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import BINARY, SOURCE, cudakit, unsanitized
from pictures import tool

PAGES = [SOURCE / "README.md", *sorted((SOURCE / "docs").glob("*.md"))]


def commands_in(page):
    blocks = re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    lines = [line for block in blocks for line in block.replace("\\\n", "").splitlines()]
    return [line for line in lines if re.search(r"(^|\| )(build/)?cudakit ", line)]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if commands_in(page)], ids=lambda page: page.name
)
@unsanitized
def test_the_commands_run(page, device, monkeypatch):
    shutil.copytree(SOURCE / "assets", "assets")
    for folder in "photos", "shop", "frames", "build":
        os.mkdir(folder)
    for name in "photo.png", "photos/a.png", "photos/b.png", "shop/a.png", "frames/1.png":
        shutil.copy("assets/dusk.png", name)
    shutil.copy("assets/lake.jpg", "reference.jpg")
    Path("sales.csv").write_text("item,amount\npen,1.5\nink,\n")
    os.symlink(BINARY, "build/cudakit")
    monkeypatch.setenv("PATH", f"{os.path.abspath('build')}:{os.environ['PATH']}")
    for line in commands_in(page):
        if line.startswith("ffmpeg"):
            if not shutil.which("ffmpeg"):
                continue
            tool("ffmpeg -f lavfi -i testsrc=duration=1:size=160x120 in.mp4")
        if line.endswith("./app"):
            is_run = "gpu" in device
            tool("nvcc -o app assets/kernels/blur.cu" if is_run else "cp /bin/true app")
        if "cpu" in device and "cudakit sweep" in line:
            if ".cu" in line and not shutil.which("nvcc"):
                continue
            line = line.replace("cudakit sweep", "cudakit sweep --dry-run")
        if "cpu" in device and "cudakit compare" in line:
            for name in line.split()[2:4]:
                shutil.copy(SOURCE / "tests/fixtures/v1.sweep.json", name)
        done = subprocess.run(
            ["bash", "-o", "pipefail", "-c", line], capture_output=True, stdin=subprocess.DEVNULL
        )
        assert done.returncode == 0, (line, done.stderr)


TUTORIAL = (SOURCE / "docs/tutorial.md").read_text()


def test_the_tutorial_quotes_the_real_kernels():
    def unindented(code):
        return "".join(f"\n{line.strip()}" for line in code.splitlines()) + "\n"

    kernels = [unindented(path.read_text()) for path in (SOURCE / "kernels").rglob("*.*")]
    quotes = re.findall(r"^```cpp\n(.*?)^```", TUTORIAL, re.MULTILINE | re.DOTALL)
    assert "c[i] = a[i] + b[i]" in quotes[0] and "<<<grid, block" in quotes[1]
    for quote in quotes:
        assert any(unindented(quote) in source for source in kernels), quote


def test_the_tutorial_shows_what_its_commands_print():
    shown = re.findall(r"^cudakit (.*)\n```\n\n```text\n([^`]*)```", TUTORIAL, re.MULTILINE)
    assert shown[0][0] == "add --n 1000000 --block 256"
    for job, lines in shown:
        outcome = cudakit(f"{job} --device auto")
        printed = (outcome.out + outcome.log).replace("on a GPU: ", "")
        for line in lines.replace("on a GPU: ", "").splitlines():
            assert line in printed, job


def test_the_plot_of_the_peers_shows_the_readmes_figures():
    speeds = (SOURCE / "README.md").read_text().split("## Speed")[1].split("##")[0]
    plot = (SOURCE / "docs/plots/peers.svg").read_text()
    ratios = re.findall(r"([\d.]+x) \w", speeds)
    assert ratios and re.findall(r">([\d.]+x) \w", plot) == ratios


@pytest.mark.parametrize("page", PAGES + [SOURCE / "CONTRIBUTING.md"], ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^)#]+)#?([^)]*)\)", page.read_text()):
        path = page.parent / target
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]
