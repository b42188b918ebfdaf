#!/usr/bin/env python3
"""Redraws docs/plots on a GPU, by running the docs' own commands. Usage: draw_plots.py CUDAKIT"""

import json
import re
import statistics
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PLOTS = ROOT / "docs" / "plots"
STREAMED = "add --n 2^28 --fill 1,2 --no-verify --json -q".split()


def draw_sweeps(cudakit: str) -> None:
    text = (ROOT / "README.md").read_text() + (ROOT / "docs" / "tutorial.md").read_text()
    for job, plot in re.findall(r"cudakit (sweep .*) --plot (\S+)$", text, re.MULTILINE):
        print(f"$ cudakit {job}", flush=True)
        subprocess.run([cudakit, *job.split(), "--plot", PLOTS / plot], cwd=ROOT, check=True)


def draw_streams(cudakit: str) -> None:
    """A sweep times kernels, not pipelines, so this one picture is drawn here."""
    speeds: dict[tuple[str, int], float] = {}
    for memory in "pageable", "pinned":
        for streams in 1, 2, 4, 8:
            command = [cudakit, *STREAMED, "--host-memory", memory, "--streams", str(streams)]
            reports = [json.loads(subprocess.check_output(command)) for _ in range(3)]
            ms = statistics.median(report["stream"]["ms"] for report in reports)
            speeds[memory, streams] = 3 * 4 * 2**28 / ms / 1e6
    title = f"add, 2^28 f32 from host to host, on {reports[0]['device']['name']}"
    shapes = [f'<text x="24" y="26" font-size="15" font-weight="bold">{title}</text>']
    for k, ((memory, streams), speed) in enumerate(speeds.items()):
        y, width = 44 + 26 * k + 10 * (k // 4), 480 * speed / max(speeds.values())
        colour = "#0072b2" if memory == "pinned" else "#d55e00"
        shapes += [
            f'<text x="24" y="{y + 14}">{memory}, --streams {streams}</text>',
            f'<rect x="180" y="{y}" width="{width:.0f}" height="20" fill="{colour}"/>',
            f'<text x="{186 + width:.0f}" y="{y + 14}">{speed:.1f} GB/s</text>',
        ]
    (PLOTS / "streams.svg").write_text(
        '<svg xmlns="http://www.w3.org/2000/svg" width="760" height="276" font-family="sans-serif"'
        ' font-size="12">\n<rect width="100%" height="100%" fill="white"/>\n'
        + "\n".join(shapes)
        + "\n</svg>\n"
    )
    print(speeds)


if __name__ == "__main__":
    PLOTS.mkdir(exist_ok=True)
    draw_sweeps(str(Path(sys.argv[1]).resolve()))
    draw_streams(sys.argv[1])
