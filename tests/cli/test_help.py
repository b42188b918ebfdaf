import os
import re

import pytest
from harness import cudakit, refused, report, shown_on_a_terminal

COMMANDS = "add scale reduce brighten-image sweep compare devices".split()


@pytest.mark.parametrize("name", COMMANDS)
def test_help_fits_two_screens_and_has_examples(name):
    lines = cudakit(f"{name} --help").out.splitlines()
    assert len(lines) <= 96 and max(map(len, lines)) <= 100
    assert lines[lines.index("Examples:") + 1].startswith(f"  cudakit {name}")
    assert cudakit(f"help {name}").out.splitlines() == lines


@pytest.mark.parametrize(
    "job,meant",
    [
        ("redcue", "reduce"),
        ("ad", "add"),
        ("help sacle", "scale"),
        ("sacle --help", "scale"),
        ("sweep brighten", "brighten-image"),
        ("brighten a.png", "brighten-image"),
        ("add --n 5 --blokc 32", "--block"),
        ("add --n 5 --block-size=32", "--block"),
        ("sweep add --block 32", "--blocks"),
        ("reduce a --colunm b", "--column"),
        ("--verison", "--version"),
    ],
)
def test_a_slip_gets_a_suggestion(job, meant):
    refused(job, code=2, naming=f"did you mean {meant}?")


def test_an_option_before_help_is_not_taken_for_a_command():
    assert cudakit("-v --help").out == cudakit("--help").out


def test_a_word_like_no_other_gets_none():
    assert (
        "did you mean" not in cudakit("multiply", code=2).log + cudakit("add --zebra", code=2).log
    )


def on_a_terminal(job, **variables):
    return shown_on_a_terminal("stdout", job, env=os.environ | {"TERM": "xterm"} | variables)


def test_colour_is_only_for_a_terminal_that_wants_it():
    assert "\x1b[" in on_a_terminal("--help", NO_COLOR="")
    assert "\x1b[" not in on_a_terminal("--help", NO_COLOR="1") + cudakit("--help").out


def test_the_version_names_the_commit_and_the_gpus():
    assert re.fullmatch(
        r"cudakit \d+\.\d+\.\d+ \(commit \w+\)\nGPU code: (sm_|PTX|none).*\nFormats: PNG.*\n",
        cudakit("--version").out,
    )


def test_the_jobs_cpu_allowance_is_honoured(monkeypatch):
    one_core = {min(os.sched_getaffinity(0))}
    assert (
        report("devices", preexec_fn=lambda: os.sched_setaffinity(0, one_core))["cpu"]["threads"]
        == 1
    )
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "1")
    assert report("devices")["cpu"]["threads"] == 1
