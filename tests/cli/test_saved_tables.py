"""Seeded tables, saved in every mix of the ways that people save them."""

import math
import random

import pytest
from harness import IS_SANITIZED, cudakit

SPELLINGS = {
    "whole": lambda r: str(r.randint(-5000, 5000)),
    "money": lambda r: f"{r.uniform(-2000, 90000):.2f}",
    "grouped": lambda r: f"{r.uniform(1000, 9e6):,.2f}",
    "shortest": lambda r: repr(r.gauss(0, 1)),
    "scientific": lambda r: f"{r.gauss(0, 1) * 10 ** r.randint(-30, 30):+.8e}",
}
NOTES = ["ok", "Müller", "a, b; c", 'says "hi"', "two\nlines", "3kg", "#7"]


def saved_table(r):
    """Returns the file, the options that a user would give, and the values."""
    cells = [SPELLINGS[spelling](r) for spelling in [r.choice(list(SPELLINGS))] * r.randint(2, 60)]
    values = [float(cell.replace(",", "")) for cell in cells]
    delimiter = r.choice([",", ";", "\t", "  "])
    if r.random() < 0.4:
        cells = [cell.translate(str.maketrans(",.", ".,")) for cell in cells]
    header = r.choice([True, True, False])
    rows = [["id", "Größe", "note"]] if header else []
    rows += [[str(k), cell, r.choice(NOTES)] for k, cell in enumerate(cells)]
    always = r.random() < 0.2

    def quoted(cell):
        needed = any(special in cell for special in [delimiter[0], '"', "\n"])
        return '"' + cell.replace('"', '""') + '"' if needed or always else cell

    lines = [delimiter.join(map(quoted, row)) for row in rows]
    for extra in ["", "# a comment, with 1,5", delimiter * 2]:
        if r.random() < 0.3:
            lines.insert(r.randrange(len(lines) + 1), extra)
    if header and r.random() < 0.3:
        lines.insert(0, "Sales for the year 2024" + r.choice(["", delimiter * 2]))
    ending = r.choice(["\n", "\r\n", "\r"])
    text = ending.join(lines) + r.choice(["", ending])
    encoding = r.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])
    return text.encode(encoding), r.choice(["größe", "GRÖßE"]) if header else "2", values


@pytest.mark.parametrize("seed", range(10))
def test_every_form_gives_the_clean_result(seed):
    r = random.Random(seed)
    for _ in range(20 if IS_SANITIZED else 100):
        file, column, values = saved_table(r)
        try:
            found = cudakit("reduce - --op sum,argmax --column", column, stdin=file).out.split()
        except AssertionError as refusal:
            pytest.fail(f"{refusal}\n{file[:400]}")
        assert (float(found[0]), int(found[1])) == (
            math.fsum(values),
            values.index(max(values)),
        ), file
