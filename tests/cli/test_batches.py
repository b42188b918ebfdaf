"""Which files a batch takes, where it puts them, and what it reports."""

import os
import resource
import subprocess
from pathlib import Path

import pngs
import pytest
from harness import (
    Terminal,
    command,
    cudakit,
    files_here,
    refused,
    report,
    shown_on_a_terminal,
    unsanitized,
)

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


@pytest.mark.parametrize("line_end", [b"\r\n", b"\r", b" \t\n"])
def test_a_list_as_editors_save_it(line_end):
    make("a.png", "b c.png")
    Path("list").write_bytes(line_end.join([b"\xef\xbb\xbfa.png", b"", b" \t ", b"b c.png", b""]))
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
        ("x/a.png -o b.npy", "cannot write that format"),
        ("x/a.png -o b.jpg.gz", "cannot write that format"),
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
    assert sorted(statuses(found).values()) == ["ok", "ok", "skipped"]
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
        done += statuses(report("brighten-image --in-place --journal j --shard", shard, *order))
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
    shown = shown_on_a_terminal("stderr", "brighten-image in --out-dir out")
    assert "1/2 files" in shown and "left" in shown


def test_subfolders_that_were_left_out_are_mentioned():
    make("in/a.png", "in/x/b.png", "in/y/c.png", "in/out/d.png")
    (warning,) = report("brighten-image in in/x --out-dir in/out --lift 1")["warnings"]
    assert "1 subfolder" in warning and "-r" in warning
    assert report("brighten-image in -r --out-dir in/out --lift 1")["warnings"] == []


def test_the_sidecars_of_macos_are_passed_over():
    make("card/a.png", "card/._real.png")
    Path("card/._a.png").write_bytes(bytes.fromhex("0005160700020000") + bytes(4088))
    for inputs in "card", "card/a.png card/._a.png card/._real.png":
        found = report(f"brighten-image {inputs} --out-dir out")
        assert statuses(found) == {"card/a.png": "ok", "card/._real.png": "ok"}
        assert found["result"]["passed_over"] == 1


def within(megabytes):
    return lambda: resource.setrlimit(resource.RLIMIT_AS, (megabytes << 20,) * 2)


@unsanitized
@pytest.mark.parametrize("options", ["", "--dry-run"])
def test_a_huge_file_that_is_no_image_is_refused_unread(options):
    with open("film.png", "wb") as film:
        film.write(b"These bytes are no image.")
        film.truncate(1 << 34)
    job = f"brighten-image film.png -o out.png {options}"
    assert "not an image" in cudakit(job, code=1, preexec_fn=within(400)).log


@unsanitized
def test_an_image_too_large_for_the_process_is_not_blamed_on_the_budget():
    make("in/small.png")
    with open("in/large.pgm", "wb") as large:
        large.write(b"P5 30000 30000 255\n")
        large.truncate(large.tell() + 30000**2)
    log = cudakit("brighten-image in --out-dir out --threads 2", code=1, preexec_fn=within(400)).log
    assert "large.pgm: out of memory" in log and "ulimit" in log and "--memory" not in log
    assert set(files_here("out")) == {"small.png"}


@unsanitized
def test_a_list_that_is_too_long_or_no_list_is_refused_with_a_remedy():
    job = "brighten-image --out-dir out --files-from"
    with subprocess.Popen(["yes", "a/long/enough/name.png"], stdout=subprocess.PIPE) as endless:
        done = subprocess.run(
            command(job, "-"), stdin=endless.stdout, capture_output=True, preexec_fn=within(400)
        )
    assert done.returncode == 1 and b"split" in done.stderr
    Path("blob").write_bytes(b"x" * 100_000)
    refused(job, "blob", code=2, naming="one a line")
    refused(job, "/dev/zero", code=2, naming="add -0")


@pytest.mark.parametrize(
    "adjustment, said",
    [
        ("--factor 120", "--factor 120%"),
        ("--offset -200", "black"),
        ("--factor 1.2%", "black"),
        ("--gamma 120", "white"),
        ("--factor 2", None),
    ],
)
def test_a_script_is_warned_of_an_extreme_adjustment(adjustment, said):
    make("a.png")
    warnings = report(f"brighten-image a.png --in-place --yes {adjustment}")["warnings"]
    assert any("sample values" in each and said in each for each in warnings) == bool(said)
    assert Path("a.png").read_bytes() != IMAGE


@pytest.mark.parametrize(
    "options, typed, asked, code",
    [
        ("--factor 120", b"\n", True, 2),
        ("--factor 120", b"Y\n", True, 0),
        ("--factor 120 --yes", b"", False, 0),
        ("--factor 1.2", b"", False, 0),
    ],
)
def test_a_terminal_is_asked_before_originals_are_whitened(options, typed, asked, code):
    make("a.png")
    terminal = Terminal(typed=typed)
    job = command(f"brighten-image a.png --in-place {options}")
    assert subprocess.run(job, stdin=terminal, stderr=terminal, timeout=60).returncode == code
    assert ("[y/N]" in terminal.shown()) == asked
    assert (Path("a.png").read_bytes() == IMAGE) == (code == 2)


def test_a_warning_that_many_files_share_is_logged_for_a_few():
    os.mkdir("in")
    for k in range(10):
        Path(f"in/{k}.png").write_bytes(IMAGE[:33] + b"\0\0\0\1tEXtxCRC?" + IMAGE[33:])
    log = cudakit("brighten-image in --out-dir out").log
    assert log.count("warning: in/") == 3 and "7 more warnings" in log
    found = report("brighten-image in --out-dir out --lift 1 -q")
    assert sorted(found["warnings"]) == [file["warnings"][0] for file in found["files"]]
