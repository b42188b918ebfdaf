"""Whatever stops a batch, each file is old or new, and a journal resumes it exactly."""

import os
import random
import re
import resource
import signal
import subprocess
import time
from pathlib import Path

import pngs
import pytest
from harness import command, cudakit, files_here, refused, report

FIXTURES = Path(__file__).parents[1] / "fixtures"
IN_PLACE = "brighten-image in --in-place --factor 1.1 --threads 3"


@pytest.fixture
def versions(in_empty_folder):
    """Fills in/, and gives each file's old and new contents."""
    os.mkdir("in")
    images = [pngs.build(pngs.noise(seed, 60 + 60 * seed, 150) // 2) for seed in range(3)]
    for k in range(300):
        Path(f"in/{k:03}\\\n.png" if k == 7 else f"in/{k:03}.png").write_bytes(images[k % 3])
    cudakit("brighten-image in --out-dir expected --factor 1.1 --threads 3")
    return files_here("in"), files_here("expected")


def new_files(versions):
    """Fails unless every file is whole."""
    old, new = versions
    now = {name: Path("in", name).read_bytes() for name in old}
    assert all(now[name] in (old[name], new[name]) for name in old)
    return {name for name in old if now[name] == new[name]}


def interrupt(arguments, stop, after_file, delay=0.0):
    """Sends the signal soon after that file has been replaced."""
    inode = os.stat(after_file).st_ino
    with subprocess.Popen(
        command(arguments),
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while os.stat(after_file).st_ino == inode and process.poll() is None:
            pass
        time.sleep(delay)
        process.send_signal(stop)
        time.sleep(0.0002)
        process.send_signal(stop)  # As timeout(1) does.
        return process.communicate()[1].decode(), process.returncode


@pytest.mark.parametrize("seed", range(3))
def test_killed_at_random_then_resumed_each_file_is_brightened_once(versions, seed):
    chance = random.Random(seed)
    kills = 0
    while waiting := sorted(set(versions[0]) - new_files(versions)):
        _, code = interrupt(
            IN_PLACE + " --journal j", signal.SIGKILL, "in/" + waiting[0], chance.random() / 300
        )
        kills += code == -signal.SIGKILL
    assert kills > 0
    leftovers = sorted(set(os.listdir("in")) - set(versions[0]))
    found = report(IN_PLACE + " --journal j", *(f"in/{name}" for name in leftovers))
    assert [file["status"] for file in found["files"]] == ["skipped"] * 300
    assert len(new_files(versions)) == 300


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_the_same_command_finishes_an_interrupted_batch(versions, stop):
    log, code = interrupt(IN_PLACE + " -q", stop, "in/000.png")
    done = len(new_files(versions))
    assert code == -stop and 0 < done < 300
    if stop != signal.SIGKILL:
        assert set(os.listdir("in")) == set(versions[0])
        assert f"{done} file" in log and "run the same command again" in log
    log = cudakit(IN_PLACE + " -q").log
    assert "did not finish" in log and "start afresh" in log
    assert len(new_files(versions)) == 300
    assert os.listdir("state/cudakit") == []


def test_a_finished_batch_is_forgotten(versions):
    for _ in range(2):
        found = report(IN_PLACE)
        assert {file["status"] for file in found["files"]} == {"ok"} and found["warnings"] == []


@pytest.mark.parametrize("remedy", ["mend", "remove", "move"])
def test_a_batch_with_a_bad_file_goes_on_once_that_is_dealt_with(versions, remedy):
    Path("in/001.png").write_text("not an image")
    cudakit(IN_PLACE, code=1)
    Path("in/001.png").write_bytes(versions[0]["001.png"])
    if remedy != "mend":
        os.remove("in/001.png")
        del versions[0]["001.png"]
    if remedy == "move":
        os.mkdir("elsewhere")
        os.rename("in", "elsewhere/in")
        os.chdir("elsewhere")
    assert "299 skipped" in cudakit(IN_PLACE).log
    assert new_files(versions) == set(versions[0])
    assert os.listdir(os.environ["XDG_STATE_HOME"] + "/cudakit") == []


def test_a_part_of_an_unfinished_batch_does_not_end_it(versions):
    Path("in/bad.png").write_text("not an image")
    cudakit(IN_PLACE, code=1)
    assert (
        "2 skipped" in cudakit("brighten-image in/000.png in/001.png --in-place --factor 1.1").log
    )
    assert "300 skipped" in cudakit(IN_PLACE, code=1).log


def test_the_advice_on_starting_afresh_works(versions):
    Path("in/bad.png").write_text("not an image")
    cudakit(IN_PLACE, code=1)
    (warning,) = report(IN_PLACE, code=1)["warnings"]
    os.remove(re.search("first delete (.*)", warning)[1])
    assert "300 done" in cudakit(IN_PLACE, code=1).log


@pytest.mark.parametrize("closed", [(2,), (0, 2), (0, 1, 2)])
def test_closed_streams_put_no_log_line_into_a_file(versions, closed):
    def close():
        for stream in closed:
            os.close(stream)

    cudakit(IN_PLACE + " -v --journal j", preexec_fn=close)
    assert len(new_files(versions)) == 300
    assert len(Path("j").read_text().splitlines()) == 301
    cudakit("scale --n 3 --fill 1 --factor 2 -o v.txt -v", preexec_fn=close)
    assert Path("v.txt").read_text() == "2\n2\n2\n"


def test_a_closed_stdout_is_a_failure_to_write():
    assert "stdout" in cudakit("reduce --n 3 -q", code=1, preexec_fn=lambda: os.close(1)).log


def test_a_damaged_output_is_made_again_and_an_edited_one_is_kept(versions):
    job = "brighten-image in --out-dir out --factor 1.1 --threads 3 --journal j"
    cudakit(job)
    whole = versions[1]["000.png"]
    damaged = {"000.png": b"", "003.png": whole[:4096], "006.png": bytes(len(whole))}
    for name, contents in (damaged | {"009.png": versions[0]["001.png"]}).items():
        Path("out", name).write_bytes(contents)
    assert "3 done, 296 skipped, 1 failed" in cudakit(job, code=1).log
    assert files_here("out") == versions[1] | {"009.png": versions[0]["001.png"]}
    Path("out/000.png").write_bytes(b"")
    assert "1 done" in cudakit("brighten-image in --out-dir out --skip-existing").log


@pytest.mark.parametrize("limit", [10_000, 40_000])
def test_failed_writes_leave_originals_and_the_journal_resumes(versions, limit):
    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

    assert "too large" in cudakit(IN_PLACE + " --journal j", code=1, preexec_fn=little_room).log
    assert len(new_files(versions)) == (100 if limit == 40_000 else 0)
    assert set(os.listdir("in")) == set(versions[0])
    cudakit(IN_PLACE + " --journal j")
    assert len(new_files(versions)) == 300


def test_one_signal_ends_a_batch_that_waits_on_a_pipe():
    os.mkfifo("pipe.png")
    with subprocess.Popen(command("brighten-image pipe.png --out-dir out -q")) as batch:
        with open("pipe.png", "wb"):  # Returns once the batch has opened it.
            batch.terminate()
            assert batch.wait(timeout=30) == -signal.SIGTERM


def test_a_journal_that_fills_up_stops_files_from_being_replaced():
    image = pngs.build(pngs.noise(1, 2, 2))
    for k in range(30):
        Path(f"{k}.png").write_bytes(image)
    job = "brighten-image . --in-place --journal j"
    cudakit(job, code=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)))
    cudakit(job)
    for k in range(30):
        pngs.assert_only_brightened(image, Path(f"{k}.png").read_bytes(), factor=1.2)


def test_a_record_whose_file_was_never_replaced_is_done_again(versions):
    cudakit(IN_PLACE + " --journal j")
    Path("in/005.png").write_bytes(versions[0]["005.png"])
    Path("j").write_bytes(Path("j").read_bytes() + b"123 torn")
    assert "1 done, 299 skipped" in cudakit(IN_PLACE + " --journal j").log
    os.rename("in/001.png", "in/renamed.png")
    os.rename("in", "moved")
    assert (
        "0 done, 300 skipped"
        in cudakit("brighten-image moved --in-place --factor 1.1 --journal j").log
    )


def test_a_journal_for_copies_redoes_only_missing_outputs_and_changed_inputs(versions):
    job = "brighten-image in --out-dir out --journal j"
    cudakit(job)
    os.remove("out/001.png")
    os.replace("in/003.png", "in/002.png")
    assert "2 done, 297 skipped" in cudakit(job).log


def test_shards_that_share_a_journal_survive_a_change_of_inputs(versions):
    def run_shards(count):
        jobs = [f"{IN_PLACE} --journal j -q --shard {k + 1}/{count}" for k in range(count)]
        return sorted(shard.wait() for shard in [subprocess.Popen(command(job)) for job in jobs])

    Path("in/100a.png").write_text("not an image")
    assert run_shards(4) == [0, 0, 0, 1]
    assert len(Path("j").read_text().splitlines()) == 301
    os.remove("in/100a.png")  # Every later file now falls to another shard.
    assert run_shards(4) + run_shards(3) == [0] * 7
    assert len(new_files(versions)) == 300


def test_half_a_line_from_another_process_is_dropped():
    Path("b.png").write_bytes(pngs.build(pngs.noise(1, 2, 2)))
    os.mkfifo("a.png")
    job = "brighten-image a.png b.png --out-dir out --journal j"
    with subprocess.Popen(command(job + " --shard 1/2")) as first, open("a.png", "wb") as pipe:
        cudakit(job + " --shard 2/2")
        Path("j").write_bytes(Path("j").read_bytes() + b"123 torn")
        pipe.write(Path("b.png").read_bytes())
    assert first.returncode == 0
    lines = Path("j").read_text().splitlines()[1:]
    assert [Path(line).name for line in lines] == ["b.png", "a.png"] and "torn" not in lines[1]


def test_a_journal_serves_one_job(versions):
    cudakit(IN_PLACE + " --journal j")
    refused("brighten-image in --in-place --factor 2 --journal j", code=2, naming="another job")
    Path("j").write_text(Path("j").read_text() + "nonsense\n")
    refused(IN_PLACE + " --journal j", code=1, naming="line 302")


def test_a_version_1_journal_opens():
    Path("done.pgm").write_bytes(b"P5 1 1 255\n\x78")
    Path("waiting.pgm").write_bytes(b"P5 1 1 255\n\x64")
    Path("j").write_text((FIXTURES / "v1.journal").read_text().replace("/photos", os.getcwd()))
    assert "1 done, 1 skipped" in cudakit("brighten-image . --in-place --journal j").log
    assert Path("done.pgm").read_bytes() == Path("waiting.pgm").read_bytes() == b"P5 1 1 255\n\x78"


def test_a_version_2_journal_opens():
    for name, value in {"1.pgm": 130, "2.pgm": 120, "3.pgm": 160, "4.pgm": 130}.items():
        Path(name).write_bytes(b"P5 1 1 255\n" + bytes([value]))
    Path("j").write_text((FIXTURES / "v2.journal").read_text().replace("/photos", os.getcwd()))
    cudakit("brighten-image . --in-place --deflicker 3 --journal j")
    assert [Path(f"{k}.pgm").read_bytes()[-1] for k in (2, 3)] == [120, (100 + 160 + 130) / 3]
    Path("j").write_text("cudakit-journal 4 in-place\n")
    refused("brighten-image . --in-place --journal j", code=1, naming="newer")


def test_in_place_keeps_extended_attributes():
    Path("a.png").write_bytes(pngs.build(pngs.noise(1)))
    try:
        os.setxattr("a.png", "user.xdg.tags", b"holiday")
    except OSError:
        pytest.skip("this file system has no extended attributes")
    cudakit("brighten-image a.png --in-place")
    assert os.getxattr("a.png", "user.xdg.tags") == b"holiday"


def test_in_place_keeps_permissions():
    Path("a.png").write_bytes(pngs.build(pngs.noise(1)))
    os.chmod("a.png", 0o604)
    cudakit("brighten-image a.png --in-place")
    assert os.stat("a.png").st_mode & 0o777 == 0o604


def test_an_output_that_appears_meanwhile_is_replaced_whole():
    job = command("scale - --factor 2 -o out.bin --format raw --dtype u8 -q")
    with subprocess.Popen(job, stdin=subprocess.PIPE) as process:
        process.stdin.write(b"\1" * (32 << 20))  # More than it reads before it opens its output.
        assert not Path("out.bin").exists()
        Path("out.bin").write_text("another program's")
    assert process.returncode == 0
    assert files_here() == {"out.bin": b"\2" * (32 << 20)}


@pytest.mark.parametrize("between", ["in/001.png", "in/000.png in/002.png", "in --journal j"])
def test_another_command_on_an_unfinished_batchs_files_brightens_none_twice(between):
    os.mkdir("in")
    image = pngs.build(pngs.noise(1) // 2)
    for name, contents in ("000", image), ("001", b"not an image"), ("002", image):
        Path(f"in/{name}.png").write_bytes(contents)
    cudakit(IN_PLACE, code=1)
    Path("in/001.png").write_bytes(image)
    cudakit(f"brighten-image {between} --in-place --factor 1.1")
    cudakit(IN_PLACE + (" --journal j" if "journal" in between else ""))
    for result in files_here("in").values():
        pngs.assert_only_brightened(image, result, factor=1.1)
    assert os.listdir("state/cudakit") == []
