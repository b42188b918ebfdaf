import math
import os
import threading
import time

import cudakit
import numpy as np
import pytest

TYPES = "f2 f4 f8 i1 u1 i2 u2 i4 u4 i8 u8".split()


def numbers(dtype, shape=(37, 29), seed=1):
    return (np.random.default_rng(seed).random(shape) * 50).astype(dtype)


def refused(call, naming):
    with pytest.raises(cudakit.Error, match=naming):
        call()


@pytest.mark.parametrize("dtype", TYPES)
def test_arithmetic_is_numpys(dtype):
    a, b = numbers(dtype), numbers("u1", seed=2)
    for found, expected in [
        (cudakit.add(a, b), a + b),
        (cudakit.add(a, 3), a + 3),
        (cudakit.scale(a, 2), a * 2),
        (cudakit.scale(a, 2.5, block=64), a * 2.5),
    ]:
        assert type(found) is np.ndarray and found.flags.writeable
        np.testing.assert_array_equal(found, expected, strict=True)


def test_out_may_be_an_input():
    a = numbers("f4")
    expected = a + a
    assert cudakit.add(a, a, out=a) is a
    assert (a == expected).all()


def test_empty_arrays_and_single_numbers():
    assert cudakit.add(np.ones((0, 3)), np.ones((0, 3))).shape == (0, 3)
    assert cudakit.scale(np.array(2.0), np.float32(0.1)) == 2 * float(np.float32(0.1))
    assert cudakit.reduce(np.ones(0), ["sum", "count"]) == {"sum": 0, "count": 0}
    assert cudakit.reduce(np.ones((3, 0)), "sum", axis=0)["sum"].shape == (0,)


def test_statistics_are_exact():
    assert cudakit.reduce(np.array([1e100, 0.1, -1e100])) == {"sum": 0.1}
    assert cudakit.reduce(np.full(4, 2**63 - 1))["sum"] == 4 * (2**63 - 1)
    assert cudakit.reduce(np.array([True, False, True]))["sum"] == 2
    a = numbers("f4")
    found = cudakit.reduce(a, ["sum", "std", "p99", "argmax"], ddof=1)
    wide = a.astype("f8")
    assert found["sum"] == math.fsum(wide.flat) and found["argmax"] == a.argmax()
    assert found["std"] == pytest.approx(wide.std(ddof=1), rel=1e-14)
    assert found["p99"] == pytest.approx(np.percentile(wide, 99), rel=1e-14)


@pytest.mark.parametrize("axis", [0, -1, (0, 2)])
def test_statistics_along_axes(axis):
    a = numbers("i4", (5, 7, 3))
    found = cudakit.reduce(a, ["sum", "max", "median", "sum"], axis=axis)
    for name, values in found.items():
        np.testing.assert_array_equal(values, getattr(np, name)(a, axis))
    assert list(found) == ["sum", "max", "median"] and found["sum"].dtype == np.int64


def test_nans_can_be_skipped():
    a = np.array([[1, np.nan], [3, 5]])
    assert math.isnan(cudakit.reduce(a, "mean")["mean"])
    assert cudakit.reduce(a, "mean", skip_nan=True) == {"mean": 3}
    assert list(cudakit.reduce(a, "mean", axis=0, skip_nan=True)["mean"]) == [2, 5]


def test_what_is_wrong_is_named():
    a = numbers("f4")
    fixed = a.copy()
    fixed.flags.writeable = False
    refused(lambda: cudakit.add([1, 2], a), "a is a list")
    refused(lambda: cudakit.add(a, None), "b is a NoneType")
    refused(lambda: cudakit.add(a, a[1:]), "shapes differ")
    refused(lambda: cudakit.reduce(a.T), "not contiguous")
    refused(lambda: cudakit.reduce(a.astype("c8")), "complex64")
    refused(lambda: cudakit.reduce(a.astype(">f4")), "byte order")
    refused(lambda: cudakit.reduce(np.frombuffer(bytearray(9), "f4", offset=1)), "aligned")
    refused(lambda: cudakit.reduce(a, "total"), "op=total")
    refused(lambda: cudakit.reduce(a, axis=2), "axis")
    refused(lambda: cudakit.reduce(a, blok=64), "did you mean block")
    refused(lambda: cudakit.add(a, a, out=fixed), "out is read-only")
    refused(lambda: cudakit.add(a, a, out=a.astype("f8")), "f64")
    refused(lambda: cudakit.scale(a[1:], 2, out=a[:-1]), "overlaps")
    refused(lambda: cudakit.scale(numbers("i1"), 100), "overflow")
    assert cudakit.scale(numbers("i1"), 100, overflow="saturate").max() == 127
    assert cudakit.reduce(fixed) == cudakit.reduce(a)


def test_warnings_go_through_warnings():
    with pytest.warns(UserWarning, match="ddof") as caught:
        cudakit.reduce(np.ones(1), "std", ddof=1)
    assert caught[0].filename == __file__


def test_other_threads_run_during_a_call():
    """The call reads a pipe, which only a thread of this process fills."""
    os.mkfifo("pipe")

    def fill():
        time.sleep(0.1)
        with open("pipe", "wb") as pipe:
            pipe.write(b"P5 1 1 255 x")

    threading.Thread(target=fill).start()
    assert np.asarray(cudakit.decode("pipe", device="cpu")[0]).item() == ord("x")


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_forked_child_has_threads_of_its_own():
    a = np.ones(1 << 22)
    assert cudakit.reduce(a, threads=4)["sum"] == a.size
    if (child := os.fork()) == 0:
        os._exit(int(cudakit.reduce(a, threads=3)["sum"] != a.size))
    assert os.waitpid(child, 0)[1] == 0


def test_gpu_arrays_are_used_where_they_lie(library):
    _, to_gpu, fetch = library
    a, b = numbers("f4", (1000, 1001)), numbers("i2", (1000, 1001))
    there = to_gpu(a)
    found = cudakit.add(there, to_gpu(b))
    assert type(found) is type(there) and (fetch(found) == a + b).all()
    assert cudakit.reduce(there, ["sum", "p50"]) == cudakit.reduce(a, ["sum", "p50"])
    assert (np.asarray(cudakit.reduce(there, "max", axis=1)["max"]) == a.max(1)).all()
    cudakit.scale(there, 2, out=there)
    assert (fetch(there) == 2 * a).all()
    refused(lambda: cudakit.add(there, a), "devices differ")


def test_gpu_work_on_the_callers_stream_comes_first(library):
    module, to_gpu, _ = library
    a = to_gpu(np.zeros(1 << 26, "f4"))
    stream = module.cuda.Stream()
    with module.cuda.stream(stream) if module.__name__ == "torch" else stream:
        for _ in range(100):
            a += 1
        assert cudakit.reduce(a, ["min", "max"]) == {"min": 100, "max": 100}
