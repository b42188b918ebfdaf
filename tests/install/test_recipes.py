"""The GNU parallel recipe, as docs/clusters.md gives it."""

import json
import os
import re
import subprocess
from pathlib import Path

import numpy as np
from conftest import ROOT
from PIL import Image

# The first time that shard 3 runs, it is killed as soon as it has replaced a file.
SABOTEUR = """#!/bin/bash
[[ $* == *" 3/8 "* && ! -e killed ]] || exec "$REAL" "$@"
touch killed
"$REAL" "$@" &
until [[ photos/002.png -nt killed ]]; do :; done
kill -KILL $!
wait $!
"""


def test_a_killed_shard_is_resumed_and_no_file_is_done_twice(prefix):
    recipe = re.search(
        r"```sh\n(parallel --jobs.*?)```", (ROOT / "docs/clusters.md").read_text(), re.DOTALL
    )[1]
    pixels = np.random.default_rng(1).integers(0, 21, (400, 400, 3), np.uint8) * 5
    Image.fromarray(pixels).save("one.png")
    os.mkdir("photos")
    for k in range(240):
        Path(f"photos/{k:03}.png").write_bytes(Path("one.png").read_bytes())
    Path("cudakit").write_text(SABOTEUR)
    Path("cudakit").chmod(0o755)
    here = os.getcwd()
    environment = os.environ | {
        "PATH": f"{here}:{os.environ['PATH']}",
        "REAL": str(prefix / "bin/cudakit"),
        "HOME": here,
    }

    def attempt():
        code = subprocess.run(
            ["bash", "-c", recipe], env=environment, capture_output=True, timeout=120
        ).returncode
        return code, sum(
            np.array_equal(Image.open(path), pixels // 5 * 6)
            for path in Path("photos").glob("*.png")
        )

    code, done = attempt()
    assert code == 1 and 210 < done < 240
    assert attempt() == (0, 240)
    files = [
        file
        for k in range(1, 9)
        for file in json.loads(Path(f"shard-{k}.json").read_text())["files"]
    ]
    assert len({file["input"] for file in files}) == len(files) == 240
    assert sum(file["status"] == "skipped" for file in files) == done
