"""One journal: runs that overlap, files that move, and records that are kept for long enough."""

import os
import random
import shutil
import signal
import subprocess
import time
import zlib
from pathlib import Path

import pytest
from harness import command, cudakit, files_here, refused, report

FIXTURES = Path(__file__).parents[1] / "fixtures"
JOB = "brighten-image --in-place --offset 10"


def put(name, value=50, label=None, side=1):
    """A flat grey image. A label, which brightening keeps, tells it from any other."""
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    comment = f"# {label}\n" if label is not None else ""
    Path(name).write_bytes(
        f"P5\n{comment}{side} {side} 255\n".encode() + bytes([value]) * side**2
    )


def values(folder="p"):
    return {name: data[-1] for name, data in files_here(folder).items() if name.endswith("pgm")}


def unfinished(inputs="p -r", options="", bad="p/bad.pgm"):
    Path(bad).write_text("no image")
    cudakit(f"{JOB} {inputs} {options}", *([bad] if ".pgm" in inputs else []), code=1)
    os.remove(bad)


def state(pattern="*"):
    return sorted(Path("state/cudakit").glob(pattern))


def start(arguments):
    return subprocess.Popen(command(arguments), stderr=subprocess.PIPE)


def pause_when(process, condition):
    while not condition():
        assert process.poll() is None, "it ended before it could be paused"
    process.send_signal(signal.SIGSTOP)


@pytest.mark.parametrize("seed", range(6))
def test_overlapping_runs_are_killed_while_files_are_renamed_and_added(seed):
    chance = random.Random(seed)
    labels = iter(range(10_000))
    made = []

    def add(count):
        for _ in range(count):
            made.append(next(labels))
            put(f"p/{chance.choice('xyz')}/{made[-1]}.pgm", label=made[-1], side=64)

    def rename():
        path = chance.choice(sorted(Path("p").rglob("*.pgm")))
        path.rename(f"p/{chance.choice('xyz')}/renamed {next(labels)}.pgm")

    add(120)
    for folder in "xyz":
        Path(f"p/{folder}").mkdir(exist_ok=True)
    # Its failing file keeps the first batch unfinished to the end, whatever else finishes.
    Path("p/bad.pgm").write_text("no image")
    cudakit(f"{JOB} p -r --exclude [xy]", code=1)
    for _ in range(5):
        inputs = ["p -r", "p/x", "p/y p/z", "p/x p/z --journal j", "p -r --threads 1"]
        running = [start(f"{JOB} {each}") for each in chance.choices(inputs, k=3)]
        for process in running:
            time.sleep(chance.random() / 50)
            chance.choice([rename, lambda: add(5)])()
            if chance.random() < 0.6:
                process.send_signal(chance.choice([signal.SIGKILL, signal.SIGTERM]))
        for process in running:
            process.communicate()
    os.remove("p/bad.pgm")
    cudakit(f"{JOB} p -r")
    images = [path.read_bytes() for path in Path("p").rglob("*.pgm")]
    assert sorted(int(image.split()[2]) for image in images) == made
    assert {image[-1] for image in images} == {60}
    cudakit(f"{JOB} p -r")
    assert set(values().values()) == {70}


@pytest.mark.parametrize("second", ["p", "p/00.pgm p/39.pgm", "p --journal j"])
def test_a_run_that_overlaps_another_brightens_nothing_twice(second):
    for k in range(40):
        put(f"p/{k:02}.pgm", label=k, side=500)
    inode = os.stat("p/00.pgm").st_ino
    with start(f"{JOB} p --threads 1") as first:
        pause_when(first, lambda: os.stat("p/00.pgm").st_ino != inode)
        put("p/new.pgm")
        with start(f"{JOB} {second}") as other:
            time.sleep(0.3)
            first.send_signal(signal.SIGCONT)
            assert other.wait() == first.wait() == 0
    assert {value for name, value in values().items() if name != "new.pgm"} == {60}
    assert state() == []


def test_two_processes_never_work_on_one_file():
    os.mkfifo("a.pgm")
    put("b.pgm")
    job = "brighten-image a.pgm b.pgm --out-dir out --journal j --threads 1 -v"
    with start(job), open("a.pgm", "wb") as pipe, start(job) as second:
        assert any(b"waiting  a.pgm" in line for line in second.stderr)
        assert values("out") == {"b.pgm": 60}
        second.terminate()
        pipe.write(Path("b.pgm").read_bytes())
        pipe.flush()
    assert values("out") == {"a.pgm": 60, "b.pgm": 60}


def test_any_number_of_processes_share_a_journal():
    for k in range(12):
        put(f"p/{k}.pgm", label=k)
    for _ in range(2):
        running = [start(f"{JOB} p/{k}.pgm p/{(k + 1) % 12}.pgm --journal j") for k in range(12)]
        assert [(each.communicate(), each.returncode)[1] for each in running] == [0] * 12
        assert set(values().values()) == {60}


@pytest.mark.parametrize("change", ["replace", "overwrite", "remove"])
def test_a_file_that_changed_after_it_was_read_is_not_replaced(change):
    put("p/a.pgm", side=3000)
    before = os.stat("p/a.pgm")
    with start(f"{JOB} p --journal j") as process:
        while not any(name.endswith(".tmp") for name in os.listdir("p")):
            assert process.poll() is None
        process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, process.pid, os.WSTOPPED)
        if len(Path("j").read_text().splitlines()) > 1:
            process.kill()
            pytest.skip("it was paused too late")
        if change == "overwrite":  # With the size and the time as they were.
            with open("p/a.pgm", "r+b") as file:
                file.seek(-1, os.SEEK_END)
                file.write(b"\7")
            os.utime("p/a.pgm", ns=(before.st_atime_ns, before.st_mtime_ns))
        else:
            os.remove("p/a.pgm")
        if change == "replace":
            put("p/a.pgm", 7)
        process.send_signal(signal.SIGCONT)
        assert b"after it was read" in process.communicate()[1] and process.returncode == 1
    assert values() == ({} if change == "remove" else {"a.pgm": 7})


@pytest.mark.parametrize("identical", [False, True])
@pytest.mark.parametrize(
    "old, new, part", [("p", "q", "q/x"), ("p", "q", "q/y"), ("p/y", "p/z", "p/x")]
)
def test_a_part_of_a_renamed_tree_does_not_finish_the_whole(old, new, part, identical):
    for name in "x/a", "y/b":
        put(f"p/{name}.pgm", label=None if identical else name)
    unfinished()
    os.rename(old, new)
    cudakit(f"{JOB} {part}")
    cudakit(f"{JOB} {part[0]} -r")
    assert set(values(part[0]).values()) == {60}
    assert state() == []


def test_a_file_that_is_done_after_its_folder_moved_is_remembered():
    put("p/x/a.pgm", label="a")
    put("p/y/b.pgm", label="b", side=4)
    cudakit(f"{JOB} p -r --max-pixels 4", code=1)
    os.rename("p", "q")
    cudakit(f"{JOB} q/y")
    cudakit(f"{JOB} q -r")
    assert set(values("q").values()) == {60}


def test_a_pattern_finishes_its_batch_once_files_have_been_deleted():
    for name in "abc":
        put(f"p/{name}.pgm", label=name)
    unfinished("p/a.pgm p/b.pgm p/c.pgm")
    os.remove("p/c.pgm")
    for expected in 60, 70:
        cudakit(f"{JOB} p/a.pgm p/b.pgm")
        assert set(values().values()) == {expected}


@pytest.mark.parametrize("journal", ["", "--journal j"])
def test_new_photos_with_old_names_are_brightened_and_the_old_are_not(journal):
    put("p/a.pgm", label="old")
    unfinished(options=journal)
    os.rename("p", "earlier")
    put("p/a.pgm", label="new")
    assert "taken for a new image" in cudakit(f"{JOB} p -r {journal}").log
    cudakit(f"{JOB} earlier {journal}")
    assert values() == values("earlier") == {"a.pgm": 60}


def test_a_copy_of_a_result_is_skipped_but_not_an_original_that_equals_one():
    put("p/a.pgm", 50)
    put("p/b.pgm", 60)
    put("p/c.pgm", 60)
    cudakit(f"{JOB} p/a.pgm p/b.pgm --journal j --threads 1")
    time.sleep(0.02)  # The file system's clock has coarse ticks.
    shutil.copy2("p/a.pgm", "p/copy.pgm")
    cudakit(f"{JOB} p --journal j")
    assert values() == {"a.pgm": 60, "b.pgm": 70, "c.pgm": 70, "copy.pgm": 60}


def test_an_unfinished_batch_does_not_hold_up_another_folder():
    put("p/a.pgm", label="a")
    put("other/a.pgm", label="b")
    unfinished()
    for expected in 60, 70:
        cudakit(f"{JOB} other")
        assert values("other") == {"a.pgm": expected}
    assert "1 skipped" in cudakit(f"{JOB} p -r").log


@pytest.mark.parametrize("pattern", ["*.journal", "*.batch"])
@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data + b"junk\n",
        lambda data: data[:-20],
        lambda data: b"",
        lambda data: b"junk" + data[4:],
        lambda data: data.replace(b"/a.pgm", b"/c.pgm"),
    ],
)
def test_with_a_damaged_journal_nothing_is_changed(pattern, damage):
    put("p/a.pgm", label="a")
    put("p/b.pgm", label="b")
    unfinished()
    (file,) = state(pattern)
    file.write_bytes(damage(file.read_bytes()))
    for _ in range(2):
        assert file.name in cudakit(f"{JOB} p -r", code=1).log
    assert set(values().values()) == {60}
    file.unlink()
    cudakit(f"{JOB} p -r")
    assert set(values().values()) == {70}


def test_with_nowhere_to_keep_a_journal_nothing_is_changed_in_place(monkeypatch):
    put("p/a.pgm")
    Path("state").write_text("a file is in the way")
    refused(f"{JOB} p", code=1, naming="--journal")
    monkeypatch.delenv("XDG_STATE_HOME")
    monkeypatch.delenv("HOME", raising=False)
    refused(f"{JOB} p", code=1, naming="--journal")
    cudakit(f"{JOB} p --journal j")
    assert values() == {"a.pgm": 60}


def test_the_state_is_the_users_alone():
    put("p/a.pgm")
    unfinished()
    assert {path.stat().st_mode & 0o077 for path in [*state(), Path("state/cudakit")]} == {0}


def test_shards_in_place_need_a_journal():
    put("p/a.pgm")
    refused(f"{JOB} p --shard 1/2", code=2, naming="--journal")


@pytest.mark.parametrize(
    "other", ["--quality 80", "--compression small", "--codec stb", "--preserve-times"]
)
def test_every_option_that_changes_the_output_is_part_of_the_job(other):
    put("p/a.pgm")
    copy = "brighten-image p --out-dir out --out-format jpeg --journal j"
    cudakit(copy)
    refused(f"{copy} {other}", code=2, naming="another job")
    unfinished()
    refused(f"{JOB} p {other}", code=2, naming="has not finished")


def test_a_journal_vouches_only_for_the_output_that_it_recorded():
    put("p/a.pgm")
    job = "brighten-image p --suffix _lit --journal j"
    cudakit(job)
    put("p/a.pgm", 100)
    assert "1 done" in cudakit(job).log and values()["a_lit.pgm"] == 120
    assert "1 skipped" in cudakit(job).log
    put("p/a_lit.pgm", 7)
    refused(f"{job} -q", code=1, naming="--overwrite")
    cudakit(f"{job} --overwrite")
    assert values()["a_lit.pgm"] == 120


def install(fixture, path):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes((FIXTURES / fixture).read_bytes())


def old_name(heading):
    return f"state/cudakit/unfinished-{zlib.crc32(heading):08x}{zlib.adler32(heading):08x}-0"


@pytest.mark.parametrize("dry_run", [False, True])
def test_a_version_1_journal_in_the_state_folder_resumes(dry_run):
    Path("done.pgm").write_bytes(b"P5 1 1 255\n\x78")
    Path("waiting.pgm").write_bytes(b"P5 1 1 255\n\x64")
    text = (FIXTURES / "v1.journal").read_text().replace("/photos", os.getcwd())
    name = old_name(text.splitlines(True)[0].encode())
    os.makedirs("state/cudakit")
    Path(f"{name}.journal").write_text(text)
    Path(f"{name}.files").write_text(f"{os.getcwd()}/done.pgm\0{os.getcwd()}/waiting.pgm\0")
    found = report("brighten-image . --in-place" + " --dry-run" * dry_run)
    assert found["files"][0]["reason"] == "the journal shows it done"
    assert values(".") == {"done.pgm": 0x78, "waiting.pgm": 0x64 if dry_run else 0x78}
    assert len(state()) == 2 * dry_run


def test_a_version_3_journal_and_its_list_open():
    """They are of a batch in /photos, which has since been moved here."""
    put("done.pgm", 60, "done")
    put("waiting.pgm", 50, "waiting")
    name = "state/cudakit/ba00aa4083ce0ff5-ba00aa4083ce0ff5"
    install("v3.journal", f"{name}.journal")
    install("v1.batch", f"{name}-0.batch")
    assert "1 done, 1 skipped" in cudakit(f"{JOB} .").log
    assert set(values(".").values()) == {60} and state() == []
