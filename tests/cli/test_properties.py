"""Seeded cases of every type, on each device: NumPy 2's bits, and exact rational sums."""

import math
import os
import random
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import pytest
from harness import cudakit, report

np = pytest.importorskip("numpy", minversion="2")

TYPES = [np.dtype(code) for code in "f2 f4 f8 i1 i2 i4 i8 u1 u2 u4 u8 ?".split()]
each_type = pytest.mark.parametrize("dtype", TYPES, ids=str)


class Case:
    """Draws arrays, the ways they are stored, and the ways the job is cut up."""

    def __init__(self, name, device):
        self.name = name
        self.random = random.Random(name)
        self.bits = np.random.default_rng(self.random.getrandbits(64))
        self.shape = self.random.choice([(5003,), (20_011,), (61, 37), (5, 7, 3, 11)])
        pick = self.random.choice
        self.options = (
            f"{device} --verify --threads {pick([1, 2, 5])} --streams {pick([1, 2, 5])}"
            f" --chunk {pick([250, 4096, 10_001, '1Mi'])} --block {pick([1, 33, 256, 1024])}"
            f" --host-memory {pick(['pinned', 'pageable'])}"
        )

    def array(self, dtype):
        n = math.prod(self.shape)
        if dtype == bool:
            return self.bits.integers(0, 2, self.shape).astype(bool)
        values = np.frombuffer(self.bits.bytes(n * dtype.itemsize), dtype).copy()
        # Any bits reach the extremes of the type; ordinary values make rounding matter.
        ordinary = self.bits.random(n) < 0.5
        values[ordinary] = (self.bits.random(n) * 10).astype(dtype)[ordinary]
        return values.reshape(self.shape)

    def save(self, label, values):
        stored = values.astype(values.dtype.newbyteorder(self.random.choice("<>")))
        path = f"{self.name}-{label}.npy"
        np.save(path, np.asfortranarray(stored) if self.random.random() < 0.5 else stored)
        return path

    def expect(self, job, expected):
        kernel = self.random.choice(["simple", "strided", "grid-stride", "vector"])
        cudakit(f"{job} -o {self.name}-out.npy {self.options} --kernel {kernel}")
        found = np.load(f"{self.name}-out.npy")
        assert (found.dtype, found.shape) == (expected.dtype, expected.shape), job
        numbers = ~np.isnan(expected)
        assert np.array_equal(np.isnan(found), ~numbers), job
        assert found[numbers].tobytes() == expected[numbers].tobytes(), job


def for_each(items, check):
    def quietly(item):
        with np.errstate(all="ignore"):
            check(item)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(quietly, items))


@each_type
def test_every_pair_of_types_adds_as_numpy(device, dtype):
    def check(other):
        case = Case(f"{dtype}+{other}", device)
        a, b = case.array(dtype), case.array(other)
        case.expect(f"add {case.save('a', a)} {case.save('b', b)} --overflow wrap", a + b)

    for_each(TYPES, check)


@each_type
def test_a_number_acts_as_in_python(device, dtype):
    def check(number):
        case = Case(f"{dtype}x{number}", device)
        a = case.array(dtype)
        adding = case.random.random() < 0.5
        job = "add {} --scalar" if adding else "scale {} --factor"
        job = f"{job.format(case.save('a', a))} {number} --overflow wrap"
        try:
            expected = a + number if adding else a * number
        except OverflowError:
            assert "outside the range" in cudakit(job, code=1).log
        else:
            case.expect(job, expected)

    for_each([3, -7, 300, 2**63 + 2**39 + 1, 10**25, 2.0, -0.1, 1.00048828126, 1e-7], check)


@pytest.mark.parametrize("dtype", [t for t in TYPES if t.kind in "iu"], ids=str)
def test_integers_saturate_or_name_the_first_overflow(device, dtype):
    def check(command):
        case = Case(f"{command}-{dtype}", device)
        a, b = case.array(dtype), case.array(dtype)
        a.flat[:900] = b.flat[:900] = 1
        factor = -3 if dtype.kind == "i" else 3
        exact = a.astype(object) + b if command == "add" else a.astype(object) * factor
        clamped = np.clip(exact, np.iinfo(dtype).min, np.iinfo(dtype).max)
        job = f"{command} {case.save('a', a)} "
        job += case.save("b", b) if command == "add" else f"--factor {factor}"
        case.expect(job + " --overflow saturate", clamped.astype(dtype))
        log = cudakit(f"{job} -o {command}.npy {case.options}", code=1).log
        assert f"index {np.flatnonzero(exact != clamped)[0]} overflows" in log
        assert not os.path.exists(f"{command}.npy")

    for_each(["add", "scale"], check)


def nearest(fraction):
    try:
        return float(fraction)
    except OverflowError:
        return math.inf if fraction > 0 else -math.inf


@each_type
def test_reductions_are_exact(device, dtype):
    def check(seed):
        case = Case(f"{dtype}-{seed}", device)
        a = case.array(dtype)
        skipping = seed % 2 == 1
        if dtype.kind == "f":
            a[~np.isfinite(a)] = 0
            if seed >= 2:  # All but a few values cancel, and partial sums overflow.
                a.flat[-500:] = -a.flat[:500]
                a.flat[500:-500] = case.bits.random(a.size - 1000) * np.finfo(dtype).tiny
            if skipping:
                a[case.bits.random(a.shape) < 0.1] = np.nan
        kept = a[~np.isnan(a)].tolist()
        total = sum(map(Fraction, kept))
        job = f"reduce {case.save('a', a)} --op sum,mean,min,max,argmin,argmax {case.options}"
        found = report(job + (" --skip-nan" if skipping else ""))["result"]
        assert float(found["sum"]) == nearest(total) if dtype.kind == "f" else found["sum"] == total
        assert (found["mean"], found["min"], found["max"]) == (
            nearest(total / len(kept)),
            min(kept),
            max(kept),
        )
        assert (found["argmin"], found["argmax"]) == (np.nanargmin(a), np.nanargmax(a))

    for_each(range(4), check)


def test_the_public_npy_files(device, data):
    def check(path):
        a = np.load(path)
        if a.dtype.kind in "cV":
            name = "complex" if a.dtype.kind == "c" else "structured"
            assert name in cudakit(f"reduce {device}", path, code=1).log
            return
        cudakit(f"add {device} -o {path.name}", path, path)
        found = np.load(path.name)
        assert found.dtype == (a + a).dtype and found.shape == a.shape
        assert np.array_equal(found, a + a, equal_nan=True)
        if a.size > 0:
            total, *places = cudakit(f"reduce {device} --op sum,argmin,argmax", path).out.split()
            assert float(total) == pytest.approx(a.sum(), nan_ok=True)
            assert list(map(int, places)) == [a.argmin(), a.argmax()]

    paths = sorted((data / "npy").glob("*.npy"))
    assert paths
    for_each(paths, check)
