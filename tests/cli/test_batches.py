"""Which files a batch takes, where it puts them, and what it reports."""

import os
import pty
import subprocess
from pathlib import Path

import pngs
import pytest
from harness import command, cudakit, files_here, refused, report

IMAGE = pngs.build(pngs.noise(1))


def make(*names):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(IMAGE)


def statuses(found):
    return {file["input"]: file["status"] for file in found["files"]}


def test_folders_select_by_extension_and_keep_relative_paths():
    make("in/a.png", "in/B.PNG", "in/notes.txt", "in/sub/c.png", "else/where/d.png")
    found = report("brighten-image in else/where/d.png --out-dir flat")
    assert set(files_here("flat")) == {"a.png", "B.PNG", "d.png"}
    assert found["result"]["passed_over"] == 1
    cudakit("brighten-image in/ -r --out-dir deep")
    assert set(files_here("deep")) == {"a.png", "B.PNG", "sub/c.png"}


def test_an_output_folder_inside_the_input_and_a_symlink_loop():
    make("in/a.png", "in/out/sub/earlier.png")
    os.symlink("out/sub", "in/latest")
    os.symlink("..", "in/loop")
    for _ in range(2):
        assert statuses(report("brighten-image in -r --out-dir in/out")) == {"in/a.png": "ok"}


def test_odd_names_are_literal():
    names = ["a%d.png", "two words.png", "two\nlines.png", "*.png", "é.png", "n" * 251 + ".png"]
    make(*names)
    cudakit("brighten-image --files-from - -0 --out-dir out", stdin="\0".join(names).encode())
    assert set(files_here("out")) == set(names)


def test_a_list_saved_on_windows():
    make("a.png", "b c.png")
    Path("list").write_bytes(b"\xef\xbb\xbfa.png\r\n\r\nb c.png\r\n")
    assert statuses(report("brighten-image --files-from list --out-dir out")) == {
        "a.png": "ok",
        "b c.png": "ok",
    }


@pytest.mark.parametrize(
    "arguments,naming",
    [
        ("x/a.png y/a.png --out-dir out", "would both be written to out/a.png"),
        ("x/a.png y/a.png", "every bare name is an input"),
        ("x/a.png y/a.png -o b.png", "got 2 files"),
        ("x -o b.png", "a folder"),
        ("x/a.png -o y", "use --out-dir"),
        ("x --out-dir x", "--in-place"),
        ("x/a.png -o link.png", "replace the input x/a.png"),
        ("x/a.png -o y/../x/a.png", "replace the input"),
        ("x --in-place --out-dir out", "just one"),
        ("x --in-place --skip-existing", "--journal"),
        ("- --out-dir out", "stdin"),
        ("--out-dir out", "needs an image"),
        ("x --out-dir out --shard 0/2", "--shard"),
        ("x --out-dir out --shard 3/2", "--shard"),
        ("x --out-dir out -0", "--files-from"),
        ("x --out-dir --in-place", "expected a name"),
        ("x --out-dir= y/a.png", "expected a name"),
        ("x --out-dir out --quality", "--quality: it needs a value"),
        ("x --in-place --journal j --log-file ./j", "the journal"),
        ("x --out-dir out --log-file x/a.png", "an image"),
        ("x --out-dir out --gamma 0", "--gamma"),
        ("x --in-place --journal x/a.png", "one of the images"),
        ("x --in-place --journal y/a.png", "not a journal"),
        ("x/a.png -o - --journal j", "stdout"),
    ],
)
def test_a_wrong_plan_is_refused_before_any_work(arguments, naming):
    make("x/a.png", "y/a.png")
    os.symlink("x/a.png", "link.png")
    refused("brighten-image " + arguments, code=2, naming=naming)
    assert not Path("out").exists()


def test_a_file_with_several_names_is_done_once():
    make("d/real.png")
    os.symlink("real.png", "d/a_link.png")
    os.link("d/real.png", "d/same.png")
    found = report("brighten-image d d/real.png ./d/../d/real.png --in-place")
    assert sorted(statuses(found).values()) == ["ok", "skipped", "skipped"]
    assert Path("d/a_link.png").is_symlink()
    pngs.assert_only_brightened(IMAGE, Path("d/real.png").read_bytes(), factor=1.2)


def test_bad_files_fail_by_name_and_the_rest_are_done():
    make("in/a.png", "in/z.png")
    Path("in/empty.png").touch()
    Path("in/text.jpg").write_text("not an image at all, though long enough")
    os.symlink("nowhere", "in/broken.png")
    log = cudakit("brighten-image in missing.png --out-dir out", code=1).log
    assert set(files_here("out")) == {"a.png", "z.png"}
    for name in ["in/empty.png", "in/text.jpg", "in/broken.png", "missing.png"]:
        assert f"error: {name}: " in log
    assert "2 done, 0 skipped, 4 failed" in log and "MP/s" in log and "\r" not in log


def test_skip_existing():
    make("in/a.png", "in/b.png", "out/a.png")
    found = report("brighten-image in --out-dir out --skip-existing")
    assert statuses(found) == {"in/a.png": "skipped", "in/b.png": "ok"}
    assert Path("out/a.png").read_bytes() == IMAGE
    assert (found["result"]["bytes_in"], found["result"]["bytes_out"]) == (
        len(IMAGE),
        os.path.getsize("out/b.png"),
    )


def test_shards_are_disjoint_and_complete_in_any_order():
    names = [f"{k}.png" for k in range(10)]
    make(*names)
    done = []
    for shard, order in [("1/3", names), ("2/3", names[::-1]), ("3/3", names[5:] + names[:5])]:
        done += statuses(report("brighten-image --in-place --shard", shard, *order))
    assert sorted(done) == names


def test_a_dry_run_lists_the_files_and_writes_nothing():
    make("in/a.png")
    plan = cudakit("brighten-image in --out-dir out --journal j --dry-run --block 4x4").out
    assert "in/a.png -> out/a.png" in plan and "kernel pixel, grid 3x3, block 4x4" in plan
    assert os.listdir() == ["in"]


@pytest.mark.parametrize(
    "job",
    [
        "add --n 5 -o {}/c.npy",
        "brighten-image in/a.png -o {}/b.png",
        "brighten-image in --out-dir out --journal {}/j",
        "sweep add --csv {}/s.csv",
    ],
)
@pytest.mark.parametrize("folder, cause", [("missing", "No such"), ("in/a.png", "Not a directory")])
def test_a_dry_run_finds_an_output_that_cannot_be_written(job, folder, cause):
    make("in/a.png")
    log = cudakit(job.format(folder) + " --dry-run -q", code=1).log
    assert folder in log and cause in log
    assert os.listdir() == ["in"]


def test_a_dry_run_allows_for_the_folders_that_would_be_made():
    make("in/deep/a.png")
    cudakit("brighten-image in -r --out-dir new/out --dry-run")
    log = cudakit("brighten-image in -r --out-dir in/deep/a.png/out --dry-run -q", code=1).log
    assert "Not a directory" in log


def test_a_budget_smaller_than_one_image_still_finishes():
    make(*(f"in/{k}.png" for k in range(50)))
    cudakit("brighten-image in --out-dir out --memory 100 --threads 8")
    assert len(files_here("out")) == 50


def test_a_terminal_gets_a_progress_bar():
    make("in/a.png", "in/b.png")
    reader, terminal = pty.openpty()
    subprocess.run(command("brighten-image in --out-dir out"), stderr=terminal, check=True)
    shown = os.read(reader, 10_000).decode()
    assert "1/2 files" in shown and "left" in shown
