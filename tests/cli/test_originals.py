"""No original is lost, passed over or made public, unless the user has said so."""

import os
import stat
import subprocess
from pathlib import Path

import numpy as np
import pngs
import pytest
from harness import command, cudakit, files_here, refused, report
from PIL import Image


def put(name, value=50, **options):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Image.new("RGB", (16, 16), (value,) * 3).save(name, **options)


def value(name):
    return Image.open(name).convert("RGB").getpixel((0, 0))[0]


def inputs_of(job):
    return [file["input"] for file in report(f"brighten-image {job}")["files"]]


@pytest.mark.parametrize(
    "job, original",
    [
        ("p/a.png p/a_2.png --suffix _2", "p/a_2.png"),
        ("p --suffix _2", "p/a_2.png"),
        ("p/a.png --out-dir p --out-format tiff", "p/a.tif"),
        ("p --types png --out-dir link --out-format tiff", "p/a.tif"),
    ],
)
def test_an_output_among_the_inputs_replaces_a_file_only_when_told_to(job, original):
    put("p/a.png")
    put(original, 200)
    os.symlink("p", "link")
    for options in "", "--dry-run":
        assert "--overwrite" in cudakit(f"brighten-image {job} {options}", code=1).log
    cudakit(f"brighten-image {job} --skip-existing")
    assert value(original) == 200
    cudakit(f"brighten-image {job} --overwrite")
    assert value(original) == 60


def test_an_original_whose_name_ends_in_the_suffix_is_brightened():
    put("p/take_2.png")
    cudakit("brighten-image p --suffix _2")
    assert value("p/take_2_2.png") == 60


def test_an_original_that_appears_meanwhile_is_not_replaced():
    put("source.png")
    os.mkfifo("a.png")
    with subprocess.Popen(command("brighten-image a.png --suffix _2 -q")) as process:
        with open("a.png", "wb") as pipe:
            put("a_2.png", 200)
            pipe.write(Path("source.png").read_bytes())
    assert process.returncode == 1 and value("a_2.png") == 200


@pytest.mark.parametrize(
    "job",
    [
        "a.png --match r/a.png -o r/a.png",
        "a.png --match r/a.png --out-dir r --overwrite",
    ],
)
def test_the_reference_is_never_replaced(job):
    put("a.png")
    put("r/a.png", 100)
    refused(f"brighten-image {job} -q", code=2, naming="--match")


@pytest.mark.parametrize(
    "later", ["p -r", "p p/kept -r", "p/a.png p/kept/a.png p/kept/deep/b.png p/deep/b.png"]
)
def test_backups_are_never_changed(later):
    put("p/a.png")
    put("p/deep/b.png")
    cudakit("brighten-image p -r --in-place --backup p/kept")
    assert "backups" in cudakit(f"brighten-image {later} --in-place").log
    assert [value(f"p/{name}.png") for name in ("a", "kept/a", "kept/deep/b")] == [72, 50, 50]
    assert inputs_of("p -r --stats") == ["p/a.png", "p/deep/b.png"]
    assert inputs_of("p/kept -r --out-dir again") == ["p/kept/a.png", "p/kept/deep/b.png"]


@pytest.mark.parametrize("amount", ["--factor 120", "--offset -200", "--target 255", "--target 0"])
def test_whitening_or_blackening_in_place_needs_yes_or_a_backup(amount):
    put("a.png", 60 if "target 0" in amount else 120)
    before = files_here()
    job = f"brighten-image a.png --in-place {amount}"
    assert "--yes" in cudakit(job, code=1 if "target" in amount else 2).log
    assert files_here() == before
    for consent in "--yes", "--backup kept":
        Path("a.png").write_bytes(before["a.png"])
        cudakit(f"{job} {consent}")
        assert Path("a.png").read_bytes() != before["a.png"]


def png_with(extra):
    file = pngs.build(pngs.noise(1) // 2)
    Path("a.png").write_bytes(file[:33] + extra + file[33:])
    return "a.png", ""


def with_trailer():
    put("a.tif", compression="tiff_lzw")
    Path("a.tif").write_bytes(Path("a.tif").read_bytes() + b"PRIVATE")
    return "a.tif", ""


def between_segments():
    put("a.jpg")
    file = Path("a.jpg").read_bytes()
    Path("a.jpg").write_bytes(file[:20] + b"PRIVATE" * 20 + file[20:])
    return "a.jpg", ""


@pytest.mark.parametrize(
    "make",
    [
        lambda: png_with(pngs.chunk(b"prVT", b"PRIVATE")),
        lambda: png_with(pngs.chunk(b"tEXt", b"a\0PRIVATE")[:-1] + b"?"),
        lambda: (png_with(pngs.chunk(b"tEXt", b"a\0PRIVATE"))[0], "--codec stb"),
        with_trailer,
        between_segments,
    ],
)
def test_dropping_part_of_a_file_in_place_needs_yes_or_a_backup(make, device):
    name, options = make()
    job = f"brighten-image {name} --in-place {options} {device}"
    assert "--yes" in cudakit(job, code=1).log and b"PRIVATE" in Path(name).read_bytes()
    for consent in "--yes", "--backup kept":
        make()
        assert "dropped" in cudakit(f"{job} {consent}").log
        assert b"PRIVATE" not in Path(name).read_bytes()


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_each_name_of_a_file_gets_the_result(link):
    put("p/1.png")
    link(os.path.abspath("p/1.png"), "p/2.png")
    cudakit("brighten-image p --out-dir out")
    cudakit("brighten-image p --in-place")
    assert [value(f"{folder}/{k}.png") for folder in ("p", "out") for k in (1, 2)] == [60] * 4
    assert Path("p/2.png").is_symlink() == (link == os.symlink)


@pytest.mark.parametrize(
    "job, left",
    [
        ("p -r --exclude raw", "a b_small deep/c"),
        ("p -r --exclude *_small.png --exclude deep/raw/", "a deep/c raw/d"),
        ("p -r --exclude deep/*", "a b_small raw/d"),
        ("p/a.png p/raw/d.png p/deep/raw --exclude raw", "a"),
    ],
)
def test_exclude(job, left):
    for name in "a", "b_small", "deep/c", "raw/d", "deep/raw/e":
        put(f"p/{name}.png")
    assert inputs_of(f"{job} --stats") == [f"p/{name}.png" for name in left.split()]


@pytest.mark.parametrize("job", ["--deflicker 5", "--factor 1"])
@pytest.mark.parametrize("sheet", ["sheet.png", "0.jpg"])
def test_a_preview_sheet_is_no_input(job, sheet):
    for k in range(1, 8):
        put(f"f/{k}.png", 100)
    cudakit(f"brighten-image f --preview f/{sheet}")
    cudakit(f"brighten-image f {job} --out-dir out")
    assert {name: value(f"out/{name}") for name in files_here("out")} == {
        f"{k}.png": 100 for k in range(1, 8)
    }


def mode(path):
    return stat.S_IMODE(os.stat(path).st_mode)


@pytest.mark.parametrize("private", [0o600, 0o640, 0o444])
@pytest.mark.parametrize(
    "job",
    [
        "brighten-image a.png -o out.jpg",
        "brighten-image a.png --preview out.png",
        "scale a.npy --factor 2 -o out.npy",
        "reduce a.npy --axis 0 --op min,max -o out.npz",
        "reduce a.npy --plot out.svg",
    ],
)
def test_an_output_is_no_more_readable_than_its_input(job, private):
    put("a.png")
    np.save("a.npy", np.ones(3))
    os.chmod(job.split()[1], private)
    cudakit(job, umask=0o022)
    assert mode(job.split()[-1]) == private | 0o600


def test_a_backup_is_no_easier_to_reach_than_its_original():
    for name, folder in ("private", 0o700), ("public", 0o755):
        put(f"p/{name}/a.png")
        os.chmod(f"p/{name}/a.png", 0o644)
        os.chmod(f"p/{name}", folder)
    cudakit("brighten-image p -r --in-place --backup kept")
    assert [mode(f"kept/{name}/a.png") for name in ("private", "public")] == [0o600, 0o644]
    assert mode("p/private/a.png") == 0o644


def test_a_replacement_is_private_from_its_creation():
    if subprocess.run("strace -o /dev/null true", shell=True, capture_output=True).returncode:
        pytest.skip("needs strace")
    put("a.png")
    job = command("brighten-image a.png --in-place -q")
    environment = os.environ | {"ASAN_OPTIONS": "detect_leaks=0"}  # That too needs ptrace.
    subprocess.run(["strace", "-fo", "calls", "-e", "openat", *job], env=environment, check=True)
    created = [line for line in Path("calls").read_text().splitlines() if "O_EXCL" in line]
    assert created and all(", 0600" in line for line in created)
