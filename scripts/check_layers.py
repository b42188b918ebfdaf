#!/usr/bin/env python3
"""Fails if an include runs against the order in docs/architecture.md."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
LAYERS = [
    {"cli"},
    {"report"},
    {"api", "lab"},
    {"array", "image"},
    {"gpu", "cpu"},
    {"kernels"},
    {"ops"},
    {"core"},
    {"base"},
    {"include"},
]
DEPTH = {folder: depth for depth, layer in enumerate(LAYERS) for folder in layer}


def folder_of(path: Path) -> str:
    parts = path.relative_to(ROOT).parts
    if parts == ("src", "gpu", "tuning.hpp"):  # Bare numbers, which the kernels need too.
        return "core"
    return parts[1] if parts[0] == "src" else parts[0]


def main() -> int:
    roots = [ROOT / name for name in ("include", "src", "kernels")]
    faults = 0
    for path in (path for root in roots for path in root.rglob("*.*")):
        for name in re.findall(r'^#include "(.*)"', path.read_text(), re.MULTILINE):
            target = folder_of(next(root / name for root in roots if (root / name).exists()))
            if target != folder_of(path) and DEPTH[target] <= DEPTH[folder_of(path)]:
                print(f"{path.relative_to(ROOT)}: {folder_of(path)} may not include {name}")
                faults += 1
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
