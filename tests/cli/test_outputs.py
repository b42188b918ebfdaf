"""Where a batch's files come from and go to: types, formats, suffixes, times and backups."""

import os
from pathlib import Path

import pytest
from harness import cudakit, files_here, refused, report
from PIL import Image
from scenes import brightness, save, scene


def fill(*names):
    for seed, name in enumerate(names):
        save(name, scene(seed, 0.5))


def inputs_of(job):
    return [file["input"] for file in report(f"brighten-image {job}")["files"]]


@pytest.mark.parametrize(
    "name, extension", [("png", "png"), ("jpeg", "jpg"), ("TIFF", "tif"), ("webp", "webp")]
)
def test_out_format_converts_and_renames(name, extension):
    fill("in/a.b.PNG", "in/deep/c.bmp", "in/d.ppm")
    files = report(f"brighten-image in -r --target 100 --out-dir out --out-format {name}")["files"]
    first = "a.b.PNG" if name == "png" else f"a.b.{extension}"
    assert set(files_here("out")) == {first, f"deep/c.{extension}", f"d.{extension}"}
    for file in files:
        assert Image.open(file["output"]).format == name.upper()
        assert abs(brightness(file["output"]) - 100) < 1


def test_a_suffix_writes_beside_each_input_once():
    fill("in/a.png", "in/deep/b.c.jpg")
    for again in "", "--overwrite":
        assert inputs_of(f"in -r --suffix _lit {again}") == ["in/a.png", "in/deep/b.c.jpg"]
    assert set(files_here("in")) == {"a.png", "a_lit.png", "deep/b.c.jpg", "deep/b.c_lit.jpg"}
    assert inputs_of("in/a.png in/a_lit.png --suffix _lit --skip-existing") == ["in/a.png"]
    cudakit("brighten-image in/a.png --suffix -2 --out-dir out --out-format jpg")
    assert os.listdir("out") == ["a-2.jpg"]


@pytest.mark.parametrize("where, output", [("--out-dir out", "out/a.png"), ("--in-place", "a.png")])
def test_times_are_kept_only_when_asked(where, output):
    fill("a.png")
    os.utime("a.png", ns=(0, 1_234_567_890_123_456_789))
    cudakit(f"brighten-image a.png {where} --preserve-times")
    assert os.stat(output).st_mtime_ns == 1_234_567_890_123_456_789
    cudakit(f"brighten-image a.png {where}")
    assert os.stat(output).st_mtime > 1.3e9


def test_backups_are_the_originals_and_are_never_overwritten(device):
    fill("in/a.png", "in/deep/b.jpg")
    os.chmod("in/a.png", 0o600)
    os.utime("in/a.png", (0, 1000))
    originals = files_here("in")
    job = f"brighten-image in -r --in-place --backup in/originals {device}"
    cudakit(f"{job} --dry-run")
    assert files_here("in") == originals
    cudakit(job)
    assert files_here("in/originals") == originals
    kept = os.stat("in/originals/a.png")
    assert (kept.st_mode & 0o777, kept.st_mtime) == (0o600, 1000)
    brightened = files_here("in")
    for again in job, f"{job} --dry-run":
        assert cudakit(again, code=1).log.count("never overwritten") == 2
    assert files_here("in") == brightened
    Path("in/a.png").write_bytes(originals["a.png"])  # As if it had been stopped just before.
    cudakit("brighten-image in/a.png --in-place --backup in/originals")
    assert brightness("in/a.png") > brightness("in/originals/a.png")


def test_a_file_whose_backup_cannot_be_written_stays():
    fill("a.png")
    Path("kept").write_text("not a folder")
    refused("brighten-image a.png --in-place --backup kept", code=1, naming="kept")


def test_a_folder_stands_for_every_format_that_has_an_output():
    fill("mixed/a.png", "mixed/b.TIF", "mixed/c.webp", "mixed/d.tiff", "mixed/e.pgm")
    Path("mixed/f.heic").write_bytes(Path("mixed/a.png").read_bytes())
    outcome = report("brighten-image mixed --out-dir out --lift 1")
    assert sorted(files_here("out")) == ["a.png", "b.TIF", "c.webp", "d.tiff", "e.pgm"]
    assert "1 HEIC file, which cudakit can only convert" in outcome["warnings"][0]
    assert len(inputs_of("mixed --out-dir png --out-format png")) == 6
    assert len(inputs_of("mixed --stats --types all")) == 6
    assert inputs_of("mixed --stats --types WebP --types .pnm") == ["mixed/c.webp", "mixed/e.pgm"]


@pytest.mark.parametrize(
    "options, naming",
    [
        ("--out-dir out --out-format png", "rename one"),
        ("--out-dir out --out-format gif", "--out-format gif"),
        ("--out-dir out --out-format heic", "--out-format heic"),
        ("--in-place --out-format png", "new names"),
        ("--in-place --suffix _x", "--suffix"),
        ("--suffix /x", "--suffix"),
        ("--out-dir out --backup kept", "--in-place"),
        ("--in-place --backup in", "itself an input"),
        ("other --in-place --backup kept", "both be written"),
        ("--stats --types gif", "--types gif"),
    ],
)
def test_outputs_that_would_clash_are_refused(options, naming):
    fill("in/a.png", "in/a.jpg", "other/a.png")
    refused(f"brighten-image in {options}", code=2, naming=naming)


def test_a_journal_serves_one_way_of_choosing():
    fill("in/a.png", "in/b.png")
    job = "brighten-image in --in-place --journal j"
    cudakit(f"{job} --target 150")
    assert Path("j").read_text().startswith("cudakit-journal 3 in-place target=150\n")
    assert "0 done, 2 skipped" in cudakit(f"{job} --target 150").log
    for other in "--auto", "--target 151", "--lift 1", "--factor 1.2":
        refused(f"{job} {other}", code=2, naming="another job")
