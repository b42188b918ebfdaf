#!/usr/bin/env python3
"""Redraws docs/plots. Usage: draw_plots.py [CUDAKIT]

The plot of the peers comes from the README's table. The others need CUDAKIT and a GPU, since they
come from running the docs' own commands.
"""

import html
import json
import math
import re
import statistics
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PLOTS = ROOT / "docs" / "plots"
STREAMED = "add --n 2^28 --fill 1,2 --no-verify --json -q".split()


def svg(title: str, height: int, shapes: list[str]) -> str:
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="760" height="{height}"'
        ' font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>',
        f'<text x="24" y="26" font-size="15" font-weight="bold">{html.escape(title)}</text>',
        *shapes,
        "</svg>\n",
    ]
    return "\n".join(lines)


def peers_plot(readme: str) -> str:
    """A bar for each ratio in the table of speeds. The scale is logarithmic, and starts at 1."""
    rows = re.findall(r"^\| (.+?) \| (.+?) \| .+? \| (\d.*) \|$", readme, re.MULTILINE)
    bars = [
        (job.replace("`", "").split(", to ")[0], gpu, ratio, peer)
        for job, gpu, peers in rows
        for ratio, peer in re.findall(r"([\d.]+)x ([^;]+)", peers)
    ]

    def x_of(ratio: float) -> float:
        return 320 + 160 * math.log10(ratio)

    bottom = 44 + 26 * len(bars)
    shapes = []
    for tick in 1, 3, 10, 30, 100:
        shapes += [
            f'<path d="M{x_of(tick):.0f} 40V{bottom}" stroke="{"#eee" if tick > 1 else "#444"}"/>',
            f'<text x="{x_of(tick):.0f}" y="{bottom + 16}" text-anchor="middle">{tick}x</text>',
        ]
    for k, (job, gpu, ratio, peer) in enumerate(bars):
        y, (left, right) = 44 + 26 * k, sorted([x_of(1), x_of(float(ratio))])
        colour, device = ("#d55e00", "CPU") if gpu == "Not used" else ("#0072b2", gpu)
        label = html.escape(f"{ratio}x {peer} ({device})")
        shapes += [
            f'<text x="24" y="{y + 14}">{html.escape(job)}</text>',
            f'<path d="M{left:.1f} {y + 10}H{right:.1f}" stroke="{colour}" stroke-width="20"/>',
            f'<text x="{right + 6:.0f}" y="{y + 14}">{label}</text>',
        ]
    return svg("cudakit's speed as a multiple of its peer's, with 16 cores", bottom + 30, shapes)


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
    shapes = []
    for k, ((memory, streams), speed) in enumerate(speeds.items()):
        y, width = 44 + 26 * k + 10 * (k // 4), 480 * speed / max(speeds.values())
        colour = "#0072b2" if memory == "pinned" else "#d55e00"
        shapes += [
            f'<text x="24" y="{y + 14}">{memory}, --streams {streams}</text>',
            f'<rect x="180" y="{y}" width="{width:.0f}" height="20" fill="{colour}"/>',
            f'<text x="{186 + width:.0f}" y="{y + 14}">{speed:.1f} GB/s</text>',
        ]
    (PLOTS / "streams.svg").write_text(svg(title, 276, shapes))
    print(speeds)


if __name__ == "__main__":
    (PLOTS / "peers.svg").write_text(peers_plot((ROOT / "README.md").read_text()))
    if sys.argv[1:]:
        draw_sweeps(str(Path(sys.argv[1]).resolve()))
        draw_streams(sys.argv[1])
