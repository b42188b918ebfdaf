"""Seeded cases of every op, type, axis and order, on each device, against exact fractions."""

import itertools
import math
from fractions import Fraction

import pytest
from harness import cudakit, report
from test_properties import TYPES, Case, each_type, for_each

np = pytest.importorskip("numpy", minversion="2")
exact = pytest.importorskip("exact")

ALL = ",".join(exact.OPS)


def draws(case, dtype):
    """Any bits; the same without what is not finite; and a small spread about a large mean."""
    wild = case.array(dtype)
    if dtype.kind != "f":
        return [wild, (wild % 3).astype(dtype)]
    tame = (case.bits.standard_normal(case.shape) + 4.0**dtype.itemsize).astype(dtype)
    holed = np.where(case.bits.random(case.shape) < 0.01, dtype.type(-np.inf), tame)
    return [wild, np.where(np.isfinite(wild), wild, dtype.type(-0.0)), tame, holed]


@each_type
def test_every_statistic_is_exact(dtype, device):
    def check(k):
        case = Case(f"{dtype}-{k}", device)
        case.shape = case.random.choice([(1,), (2,), (5003,), (61, 37), (5, 7, 3, 11)])
        arrays = draws(case, dtype)
        a = arrays[k % len(arrays)]
        ddof, skip = k % 2, k >= 4 and a.size > 2
        job = f"reduce {case.save('a', a)} --op {ALL} --ddof {ddof} {case.options}"
        found = report(job + " --skip-nan" * skip)["result"]
        for op, expected in exact.statistics(a.ravel(), ddof, skip).items():
            assert exact.same(found[op], expected), (job, op, found[op], expected)

    for_each(range(5), check)


def check_axes(case, a, axes, skip=False):
    job = f"reduce {case.save('a', a)} --op {ALL} --axis={','.join(map(str, axes))} {case.options}"
    found = report(job + " --skip-nan" * skip)["result"]
    assert found["reduced_shape"] == list(np.sum(a, tuple(axes)).shape), job
    found = {op: np.array(found[op], object).ravel() for op in exact.OPS}
    for k, line in enumerate(exact.lines_of(a, axes)):
        for op, expected in exact.statistics(line, 0, skip).items():
            assert exact.same(found[op][k], expected), (job, k, op, found[op][k], expected)


@each_type
def test_every_statistic_along_axes_is_exact(dtype, device):
    def check(k):
        case = Case(f"{dtype}-axes-{k}", device)
        case.shape = case.random.choice([(9, 21), (4, 1, 19), (3, 5, 2, 7), (2, 1100)])
        rank = len(case.shape)
        axes = case.random.sample(range(-rank, 0), case.random.randint(1, rank - 1))
        arrays = draws(case, dtype)
        check_axes(case, arrays[k % len(arrays)], [-1] if 1100 in case.shape else axes, k >= 4)

    for_each(range(5), check)


def test_every_choice_of_axes(device):
    def check(axes):
        case = Case(f"axes{'-'.join(map(str, axes))}", device)
        case.shape = (3, 4, 2, 5)
        check_axes(case, case.bits.standard_normal(case.shape), axes)

    for_each([c for n in range(1, 5) for c in itertools.combinations(range(4), n)], check)


@pytest.mark.parametrize("shape", [(3, 9001), (9001, 3), (700, 300), (40, 30, 50)], ids=str)
def test_arrays_of_many_blocks_and_tiles(shape, device):
    a = np.random.default_rng(len(shape)).integers(-999, 999, shape).astype("f4")
    np.save("a.npy", a)
    for axis in range(len(shape)):
        job = f"reduce a.npy --axis {axis} --op mean,argmax,p30,std -o r.npz {device}"
        cudakit(job + " --chunk 16Ki --threads 3")
        found = np.load("r.npz")
        assert np.array_equal(found["mean"], a.mean(axis, "f8"))
        assert np.array_equal(found["argmax"], a.argmax(axis))
        assert np.array_equal(found["p30"], np.percentile(a.astype("f8"), 30, axis))
        assert np.allclose(found["std"], a.std(axis, "f8"), rtol=1e-12, atol=0)


def expected_sum(arrays, weights, mean, out):
    """Finite values saturate, and integers take 0 for a NaN."""
    divisor = sum(weights) if mean else 1
    if all(a.dtype.kind != "f" for a in arrays) and all(isinstance(w, int) for w in weights):
        totals = sum(a.ravel().astype(object) * w for a, w in zip(arrays, weights))
        totals = [Fraction(total, divisor) for total in totals]
        if out.kind == "f":
            most = np.finfo(out).max
            return np.array([exact.rounded(total, out) for total in totals], out).clip(-most, most)
    else:

        def scaled_by(scale):
            terms = [a.ravel().astype("f8") * (w * scale) for a, w in zip(arrays, weights)]
            return sum(terms[1:], terms[0]) / (divisor * scale)

        totals = scaled_by(1)
        if mean:
            totals = np.where(np.isfinite(totals), totals, scaled_by(2.0**-60))
        if out.kind == "f":
            most = float(np.finfo(out).max)
            return np.where(np.isfinite(totals), totals.clip(-most, most), totals).astype(out)
        totals = np.nan_to_num(totals).tolist()
    least, most = np.iinfo(out).min, np.iinfo(out).max
    return np.array([min(max(round(total), least), most) for total in totals], out)


@each_type
def test_a_weighted_sum_is_rounded_once(dtype, device):
    def check(k):
        case = Case(f"{dtype}-weighted-{k}", device)
        case.shape = case.random.choice([(1031,), (13, 37)])
        pick = case.random.choice
        types = [dtype] + [pick(TYPES) if k % 2 else dtype for _ in range(pick([1, 2, 4]))]
        arrays = [case.array(each) for each in types]
        weights = [pick([1, 2, 7, 2**40] if k < 3 else [0.1, 3, 1e-3]) for _ in arrays]
        weights[-1] *= -1 if sum(weights) != 2 * weights[-1] else 1
        mean, out = pick([False, True]), pick(TYPES[:-1])
        job = (
            f"add {' '.join(case.save(i, a) for i, a in enumerate(arrays))}{' --mean' * mean}"
            f" --weights {','.join(map(repr, weights))} --out-dtype {out} --overflow saturate"
        )
        cudakit(f"{job} -o {case.name}.npy {case.options}")
        found = np.load(f"{case.name}.npy")
        assert (found.dtype, found.shape) == (out, case.shape), job
        assert np.array_equal(found.ravel(), expected_sum(arrays, weights, mean, out), True), job

    for_each(range(5), check)


def test_broadcasting_is_numpys(device):
    def check(k):
        case = Case(f"broadcast-{k}", device)
        full = [case.random.choice([1, 2, 5, 13]) for _ in range(case.random.randint(1, 4))]
        arrays = []
        for _ in range(2 + k % 2):
            shape = [case.random.choice([1, n]) for n in full][case.random.randint(0, 1) :]
            arrays.append(case.bits.integers(0, 999, math.prod(shape), "i4").reshape(shape))
        files = " ".join(case.save(i, a) if a.ndim else "zero.npy" for i, a in enumerate(arrays))
        expected = sum(a if a.ndim else np.int32(0) for a in arrays)
        cudakit(f"add {files} --broadcast -o {case.name}.npy {case.options}")
        found = np.load(f"{case.name}.npy")
        assert found.dtype == expected.dtype and np.array_equal(found, expected), files

    np.save("zero.npy", np.int32(0))
    for_each(range(16), check)
