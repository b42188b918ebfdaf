import fcntl
import json
import os
import struct
import subprocess
import termios
from dataclasses import dataclass
from pathlib import Path

import pytest

BINARY = str(Path(os.environ["CUDAKIT"]).resolve())
SOURCE = Path(os.environ.get("CUDAKIT_SOURCE", Path(__file__).parents[2]))
WRAPPER = os.environ.get("CUDAKIT_WRAPPER", "").split()  # Such as compute-sanitizer.


# A sanitizer has memory and speed of its own.
IS_SANITIZED = bool(os.environ.get("CUDAKIT_SANITIZE"))
unsanitized = pytest.mark.skipif(IS_SANITIZED, reason="not under a sanitizer")
needs_sanitizer = pytest.mark.usefixtures("compute_sanitizer")


@dataclass
class Outcome:
    raw: bytes
    log: str

    @property
    def out(self):
        return self.raw.decode()


class Terminal:
    """A pseudo-terminal, which subprocess takes as a stream."""

    def __init__(self, columns=80, typed=b""):
        self.screen, self.device = os.openpty()
        fcntl.ioctl(self.device, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
        os.write(self.screen, typed)

    def fileno(self):
        return self.device

    def shown(self):
        """Closes the terminal. Output arrives late and in pieces, so it is read up to a mark."""
        os.write(self.device, b"\0")
        data = b""
        while b"\0" not in data:
            data += os.read(self.screen, 1 << 16)
        os.close(self.device)
        os.close(self.screen)
        return data.partition(b"\0")[0].decode()


def command(*arguments):
    """A plain first string is split at spaces; the rest are taken literally."""
    return [*WRAPPER, BINARY, *arguments[0].split(), *map(os.fspath, arguments[1:])]


def cudakit(*arguments, code=0, stdin=b"", **options):
    done = subprocess.run(
        command(*arguments), input=stdin, capture_output=True, timeout=300, check=False, **options
    )
    # compute-sanitizer exits 0 for a job that was refused before any CUDA call.
    hidden = WRAPPER and code and done.returncode == 0 and b"cudakit: error" in done.stderr
    assert done.returncode == code or hidden, done.stderr
    return Outcome(done.stdout, done.stderr.decode())


def report(*arguments, **options):
    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")

    return json.loads(cudakit(*arguments, "--json", **options).out, parse_constant=refuse)


def shown_on_a_terminal(stream, *job, columns=80, **options):
    terminal = Terminal(columns)
    subprocess.run(command(*job), check=True, **{stream: terminal}, **options)
    return terminal.shown()


def files_here(folder="."):
    return {
        str(p.relative_to(folder)): p.read_bytes() for p in Path(folder).rglob("*") if p.is_file()
    }


def refused(*arguments, code, naming, **options):
    """One line of error, and no file touched."""
    before = files_here()
    outcome = cudakit(*arguments, code=code, **options)
    assert outcome.raw == b""
    assert len(outcome.log.splitlines()) == 1, outcome.log
    assert naming in outcome.log
    assert files_here() == before
