"""What each statistic and weighted sum should be, from exact fractions."""

import math
from fractions import Fraction

import numpy as np

QUANTILES = {"median": 50, "p0": 0, "p12.5": 12.5, "p99.9": 99.9, "p100": 100}
OPS = [*"sum mean min max argmin argmax count nans infs var std norm".split(), *QUANTILES]
UNIT = 1074  # Every double is a whole multiple of 2^-1074.


def nearest(fraction):
    try:
        return float(fraction)
    except OverflowError:
        return math.inf if fraction > 0 else -math.inf


def root(fraction):
    """Rounded once: the half after the last bit stands for whatever follows it."""
    scaled = fraction * 4**1200
    below = math.isqrt(math.floor(scaled))
    return nearest(Fraction(2 * below + (below * below != scaled), 2**1201))


def quantile(numbers, percent):
    ordered = np.sort(np.array(numbers, "f8"))
    found = float(np.percentile(ordered, percent))
    place = (len(ordered) - 1) * (percent / 100)
    low, high = float(ordered[math.floor(place)]), float(ordered[math.ceil(place)])
    if low == high or math.isfinite(high - low):
        return low if low == high else found
    return low * (1 - place % 1) + high * (place % 1)


def statistics(line, ddof=0, skip_nan=False):
    """Of a flat array, by the name of each op."""
    places = np.flatnonzero(line == line) if skip_nan else np.arange(len(line))
    kept = line[places]
    numbers, n = kept.tolist(), len(kept)
    finite = [x for x in numbers if math.isfinite(x)]
    units = [p * 2**UNIT // q for p, q in (x.as_integer_ratio() for x in finite)]
    total = Fraction(sum(units), 2**UNIT)
    squares = Fraction(sum(x * x for x in units), 4**UNIT)
    special = sum(x for x in numbers if not math.isfinite(x))
    has_nan = any(x != x for x in numbers)
    found = dict.fromkeys(OPS, math.nan)
    found |= {"count": n, "nans": int((line != line).sum()), "infs": int(np.isinf(line).sum())}
    found["sum"] = (special or nearest(total)) if line.dtype.kind == "f" else int(total)
    found["norm"] = math.nan if has_nan else math.inf if special else root(squares)
    if n == 0:
        return found
    found |= {"mean": special or nearest(total / n), "min": kept.min(), "max": kept.max()}
    found |= {"argmin": int(places[kept.argmin()]), "argmax": int(places[kept.argmax()])}
    found |= {op: found[op].item() for op in ("min", "max")}
    if not special and n > ddof:
        variance = (squares - total * total / n) / (n - ddof)
        found |= {"var": nearest(variance), "std": root(variance)}
    if not has_nan:
        found |= {name: quantile(numbers, percent) for name, percent in QUANTILES.items()}
    return found


def same(found, expected):
    """`found` is from JSON, which spells NaN and the infinities as strings."""
    found = float(found) if isinstance(found, str) else found
    return found == expected or (found != found and expected != expected)


def lines_of(array, axes):
    """A row for each result, in C order."""
    moved = np.moveaxis(array, sorted(axis % array.ndim for axis in axes), range(-len(axes), 0))
    return moved.reshape(math.prod(moved.shape[: array.ndim - len(axes)]), -1)


def rounded(fraction, dtype):
    """To the nearest value of a float type, even on a tie."""
    facts = np.finfo(dtype)
    power = max(math.frexp(fraction)[1] - 1, facts.minexp)
    power -= abs(fraction) < Fraction(2) ** power and power > facts.minexp
    unit = Fraction(2) ** (power - facts.nmant)
    return dtype.type(float(round(fraction / unit) * unit))
