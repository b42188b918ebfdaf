"""Frames on a pipe, as ffmpeg's image2pipe writes and reads them."""

import io
import os
import select
import subprocess
from pathlib import Path

import numpy as np
import pytest
from harness import command, cudakit, unsanitized
from PIL import Image
from scenes import scene
from test_embedded_images import encoded

KINDS = ["PNG", "JPEG", "PPM"]


def film(kind, count):
    gains = 1 + 0.15 * np.random.default_rng(count).normal(size=count)
    return [encoded(Image.fromarray(scene(1, gain)), kind) for gain in gains]


def as_files(frames, kind, options):
    """What the same frames give in a folder."""
    Path("in").mkdir()
    for k, frame in enumerate(frames):
        Path(f"in/{k:03}.{kind.lower()}").write_bytes(frame)
    cudakit(f"brighten-image in --out-dir out --device cpu {options}")
    return [path.read_bytes() for path in sorted(Path("out").iterdir())]


def pixels_of(frames):
    return [Image.open(io.BytesIO(frame)).tobytes() for frame in frames]


def split(stream, like):
    start = like[:8]
    return [start + frame for frame in stream.split(start)[1:]]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("options", ["--factor 1.5", "--auto --max-size 50", "--deflicker 7"])
def test_frames_come_out_as_files_would(kind, options, device):
    frames = film(kind, 150)
    expected = as_files(frames, kind, options)
    outcome = cudakit(f"brighten-image - -o - {options} {device}", stdin=b"".join(frames))
    assert pixels_of(split(outcome.raw, expected[0])) == pixels_of(expected)
    assert len(outcome.log.splitlines()) < 12


def test_frames_can_be_converted():
    frames = film("PPM", 5)
    stream = cudakit(
        "brighten-image - -o - --factor 1 --out-format png", stdin=b"".join(frames)
    ).raw
    assert pixels_of(split(stream, b"\x89PNG\r\n\x1a\n")) == pixels_of(frames)


def read_exactly(pipe, size):
    data = b""
    while len(data) < size:
        assert select.select([pipe], [], [], 60)[0], "the frame was held back"
        more = os.read(pipe.fileno(), size - len(data))
        assert more
        data += more
    return data


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("options, lag", [("--factor 1", 0), ("--deflicker 3", 6)])
def test_a_frame_does_not_wait_for_the_end(kind, options, lag):
    frame = film(kind, 1)[0]
    line = command(f"brighten-image - -o - -q {options}")
    with subprocess.Popen(
        line, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
    ) as process:
        try:
            process.stdin.write(frame * lag)
            for _ in range(3):
                process.stdin.write(frame[:20])
                process.stdin.write(frame[20:])
                assert read_exactly(process.stdout, len(frame)) == frame
        finally:
            process.communicate()
    assert process.returncode == 0


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("options", ["--factor 1", "--deflicker 5"])
@pytest.mark.parametrize("before", [1, 30])
@pytest.mark.parametrize("flaw", ["cut at the end", "cut at its start", "wrong start", "cut"])
def test_a_bad_frame_ends_the_stream_by_number(kind, options, before, flaw, device):
    if (flaw, kind) == ("cut", "PPM"):
        pytest.skip("its samples run on into the next frame, which is the one found wrong")
    frame = film(kind, 1)[0]
    half = frame[: len(frame) * 3 // 4]
    rest = {
        "cut at the end": half,
        "cut at its start": frame[:2],
        "wrong start": b"??" + frame[2:] + frame * 9,
        "cut": half + frame * 9,
    }[flaw]
    outcome = cudakit(
        f"brighten-image - -o - {options} {device}", stdin=frame * before + rest, code=1
    )
    assert f"frame {before + 1}:" in outcome.log
    assert outcome.raw == frame * before


@unsanitized
def test_memory_does_not_grow_with_the_film():
    Path("frame").write_bytes(b"P6 200 100 255\n" + scene(1, 1, (200, 100)).tobytes())

    def peak_kib(count):
        line = " ".join(command("brighten-image - -o - --deflicker 15 --threads 2 -q"))
        script = f"yes frame | head -{count} | xargs cat | env time -f %M {line} >/dev/null"
        return int(subprocess.run(script, shell=True, capture_output=True, check=True).stderr)

    assert peak_kib(4000) < peak_kib(400) + 8000
