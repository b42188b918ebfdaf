#!/usr/bin/env python3
"""Holds the source to the rules of docs/architecture.md: who may include and name what."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
LAYERS = [
    {"cli"},
    {"report"},
    {"api", "sweep"},
    {"array", "image"},
    {"gpu", "cpu"},
    {"kernels"},
    {"ops"},
    {"core"},
    {"base"},
    {"include"},
]
DEPTH = {folder: depth for depth, layer in enumerate(LAYERS) for folder in layer}
ROOTS = [ROOT / name for name in ("include", "src", "kernels")]
FORMATS = "a?png|jpe?g|p[ngp]m|bmp|tga|tiff?|webp|heic|avif"
SPECS = "".join(path.read_text() for path in (ROOT / "src/cli/spec").iterdir())
# An element-wise operation's scalar has a flag that is made from its row.
FLAGS = {*re.findall(r'[",]--([a-z][a-z-]*)"', SPECS), "scalar"}
# Those of CMake and of compute-sanitizer that cudakit has too.
FOREIGN_FLAGS = {("sweep.cpp", "build"), ("sanitizer.cpp", "log-file")}


def folder_of(path: Path) -> str:
    parts = path.relative_to(ROOT).parts
    if parts == ("src", "gpu", "tuning.hpp"):  # Bare numbers, which the kernels need too.
        return "core"
    if parts == ("kernels", "pixel", "tile.hpp"):  # The record of a pixel stage's job.
        return "ops"
    return parts[1] if parts[0] == "src" else parts[0]


def backward_includes(path: Path) -> Iterator[str]:
    for name in re.findall(r'^#include "(.*)"', path.read_text(), re.MULTILINE):
        target = folder_of(next(root / name for root in ROOTS if (root / name).exists()))
        if target != folder_of(path) and DEPTH[target] <= DEPTH[folder_of(path)]:
            yield f"{folder_of(path)} may not include {name}"


def named_formats(path: Path) -> Iterator[str]:
    if path.is_relative_to(ROOT / "src/image/batch") or path.is_relative_to(ROOT / "src/gpu"):
        for name in re.findall(rf"(?<![a-z])({FORMATS})(?![a-z])", path.read_text(), re.IGNORECASE):
            yield f"it may not name a format, such as {name}"


def misnamed_options(path: Path) -> Iterator[str]:
    if folder_of(path) in ("cli", "report"):
        return
    literals = " ".join(re.findall(r'"(?:\\.|[^"\\\n])*"', re.sub("//.*", "", path.read_text())))
    for name in re.findall(r"--([a-z][a-z-]*)", literals):
        if name in FLAGS and (path.name, name) not in FOREIGN_FLAGS:
            yield f"only cli and report know --{name}; write @{name.replace('-', '_')}"
    for name in re.findall(r"@([a-z_]+)", literals):
        if name.replace("_", "-") not in FLAGS:
            yield f"there is no option for @{name}"


def main() -> int:
    faults = [
        f"{path.relative_to(ROOT)}: {fault}"
        for root in ROOTS
        for path in root.rglob("*.*")
        for check in (backward_includes, named_formats, misnamed_options)
        for fault in check(path)
    ]
    sys.stdout.writelines(f"{fault}\n" for fault in faults)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
