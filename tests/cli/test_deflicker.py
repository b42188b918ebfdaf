"""Time-lapses: the right mean, and the same pixels however the job is split or stopped."""

import os
import shutil
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pytest
from harness import cudakit, files_here, refused, report
from PIL import Image
from scenes import brightness, load, save, scene


def film(count, folder="frames", suffix=".png"):
    """A slow sunset, with 10% of flicker. The names have no leading zeros."""
    gains = np.linspace(2, 0.5, count) * (1 + 0.1 * np.random.default_rng(count).normal(size=count))
    names = [f"{folder}/Shot {k + 1}{suffix}" for k in range(count)]
    for name, gain in zip(names, gains):
        save(name, scene(1, gain))
    return names


def pixels_in(folder):
    return {name: load(f"{folder}/{name}").tobytes() for name in os.listdir(folder)}


@pytest.mark.parametrize("suffix", [".png", ".jpg"])
def test_flicker_goes_and_the_sunset_stays(suffix, device):
    names = film(90, suffix=suffix)
    cudakit(f"brighten-image frames --deflicker 15 --out-dir smooth --verify {device}")
    before = np.array([brightness(name) for name in names])
    after = np.array([brightness(name.replace("frames", "smooth")) for name in names])
    assert np.diff(after).std() < np.diff(before).std() / 5
    for k, found in enumerate(after):
        reach = min(7, k, 89 - k)
        assert found == pytest.approx(before[k - reach : k + reach + 1].mean(), abs=0.6)


def test_each_folder_is_a_film_and_an_even_window_is_centred():
    days = [film(7, "frames/day 2"), film(9, "frames/day 10")]
    files = report("brighten-image frames -r --deflicker 4 --stats")["files"]
    files = {file["input"]: file for file in files}
    for names in days:
        before = [files[name]["before"]["brightness"] for name in names]
        expected = np.dot(before[1:6], [0.5, 1, 1, 1, 0.5]) / 4
        assert files[names[3]]["after"]["brightness"] == pytest.approx(expected, abs=0.3)
        assert all(files[name]["adjustment"]["exposure"] == 0 for name in (names[0], names[-1]))
    assert all(file["adjustment"]["lift"] == 0 for file in files.values())


def test_shards_skipping_and_previews_agree_with_one_run(device):
    film(20)
    job = f"brighten-image frames --deflicker 5 {device}"
    whole = report(f"{job} --out-dir whole")["files"]
    for k in 1, 2, 3:
        cudakit(f"{job} --out-dir parts --shard {k}/3 --journal j")
    assert pixels_in("parts") == pixels_in("whole")
    os.remove("parts/Shot 10.png")
    cudakit(f"{job} --out-dir parts --skip-existing")
    assert pixels_in("parts") == pixels_in("whole")
    chosen = {file["input"]: file["adjustment"] for file in whole}
    shown = report(f"{job} --preview sheet.png")["files"]
    assert [file["adjustment"] for file in shown] == [chosen[file["input"]] for file in shown]


@pytest.mark.parametrize(
    "journal, moves", [("", False), ("--journal j", False), ("--journal j", True)]
)
def test_a_resumed_run_in_place_remembers_the_frames_that_it_changed(journal, moves, device):
    film(20)
    cudakit("brighten-image frames --deflicker 7 --out-dir whole")
    os.mkdir("kept")
    for k in 4, 5, 12:  # These fail, since their backups are taken.
        Path(f"kept/Shot {k}.png").write_text("another version")
    job = f"--deflicker 7 --in-place --backup kept {journal} {device}"
    cudakit(f"brighten-image frames {job}", code=1)
    assert pixels_in("frames") != pixels_in("whole")
    shutil.rmtree("kept")
    folder = shutil.move("frames", "moved") if moves else "frames"
    cudakit(f"brighten-image {folder} {job}")
    assert pixels_in(folder) == pixels_in("whole")


def test_a_damaged_frame_fails_alone_and_counts_for_nothing():
    names = film(5)
    Path(names[1]).write_bytes(Path(names[1]).read_bytes()[:200])
    outcome = report("brighten-image frames --deflicker 3 --out-dir out", code=1)
    assert [file["status"] for file in outcome["files"]] == ["ok", "failed", "ok", "ok", "ok"]
    expected = (brightness(names[2]) + brightness(names[3])) / 2
    assert brightness("out/Shot 3.png") == pytest.approx(expected, abs=0.5)


@pytest.mark.parametrize(
    "where, output", [("--in-place", "frames"), ("--out-dir out --journal j", "out")]
)
def test_a_run_that_can_be_resumed_waits_for_a_damaged_frame(where, output):
    frame = Path(film(12)[4])
    cudakit("brighten-image frames --deflicker 5 --out-dir whole")
    sound = frame.read_bytes()
    frame.write_bytes(sound[:200])
    log = cudakit(f"brighten-image frames --deflicker 5 {where}", code=1).log
    assert log.count(f"depends on {frame}") == 4
    frame.write_bytes(sound)
    cudakit(f"brighten-image frames --deflicker 5 {where}")
    assert pixels_in(output) == pixels_in("whole")


def test_a_transparent_frame_darkens_no_other():
    names = film(5)
    save(names[1], np.zeros((9, 9, 4), "u1"))
    cudakit("brighten-image frames --deflicker 3 --out-dir out")
    expected = (brightness(names[2]) + brightness(names[3])) / 2
    assert brightness("out/Shot 3.png") == pytest.approx(expected, abs=0.5)


def test_a_passing_object_causes_no_flash(device):
    for k in range(21):
        samples = scene(1, 2, (120, 80))
        if 8 <= k < 12:
            samples[30:, 25 * k - 200 :][:, :45] = 6
        save(f"frames/{k}.png", samples)
    cudakit(f"brighten-image frames --deflicker 9 --out-dir out {device}")
    skies = [load(f"out/{k}.png")[:30].mean() for k in range(21)]
    assert np.ptp(skies) < 1


@pytest.mark.parametrize("second_scene", [1, 5])
def test_a_cut_causes_no_ramp(second_scene):
    for k in range(24):
        save(f"frames/{k}.png", scene(1, 2) if k < 12 else scene(second_scene, 0.3))
    files = report("brighten-image frames --deflicker 9 --stats")["files"]
    assert [file["adjustment"]["exposure"] for file in files] == [0] * 24


def test_what_cannot_be_right_is_refused():
    names = film(5)
    refused(
        "brighten-image frames --deflicker 3 --in-place --shard 1/2 --journal j",
        code=2,
        naming="--shard",
    )
    assert "too few" in cudakit("brighten-image --deflicker 3 --out-dir few", *names[:2]).log
    before = files_here()
    assert (
        cudakit("brighten-image frames --deflicker 3 --in-place --dry-run").out.count("Shot") == 10
    )
    assert files_here() == before


@pytest.mark.parametrize("suffix", [".jpg", ".png"])
@pytest.mark.parametrize("all_say", [True, False])
def test_frames_go_by_when_they_were_taken_if_all_say(suffix, all_say):
    """The camera's counter wraps, and it takes two frames a second, through midnight."""
    names = [f"frames/IMG_{(9994 + k) % 9999 + 1:04}{suffix}" for k in range(12)]
    for k, name in enumerate(names):
        taken = datetime(2021, 6, 30, 23, 59, 57) + timedelta(seconds=k / 2)
        exif = Image.Exif()
        if all_say or k != 3:
            exif[0x8769] = {0x9003: f"{taken:%Y:%m:%d %H:%M:%S}", 0x9291: f"{taken:%f}"[:2]}
        save(name, np.full((8, 8, 3), 180 - 10 * k, "u1"), exif=exif, quality=98)
    cudakit("brighten-image frames --deflicker 5 --out-dir out")
    moved = [abs(brightness(name.replace("frames", "out")) - brightness(name)) for name in names]
    assert (max(moved) <= 1) == all_say
