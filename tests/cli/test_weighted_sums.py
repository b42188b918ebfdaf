"""add with many inputs, weights, a mean, another type, or shapes that broadcast; and bf16."""

import resource
from pathlib import Path

import numpy as np
import pytest
from harness import cudakit, refused, report


def result_of(job, *arrays):
    for k, array in enumerate(arrays):
        np.save(f"{k}.npy", array)
    cudakit(f"{job} {' '.join(f'{k}.npy' for k in range(len(arrays)))} -o out.npy --verify")
    out = np.load("out.npy")
    return out.dtype.name, out.tolist()


def test_the_type_is_the_common_one_unless_integers_meet_a_fraction():
    a, b = np.array([1, 2], "u1"), np.array([2, 3], "i1")
    assert result_of("add", a, b, a) == ("int16", [4, 7])
    assert result_of("add --weights 3,-1", a, a) == ("uint8", [2, 4])
    assert result_of("add --weights 50%,1/4", a, b) == ("float64", [1, 1.75])
    assert result_of("add --mean", a, b) == ("float64", [1.5, 2.5])
    assert result_of("add --mean --out-dtype u8", a, b) == ("uint8", [2, 2])
    assert result_of("add --mean --weights 1,3", a, b) == ("float64", [1.75, 2.75])
    assert result_of("add --mean", a.astype("f2")) == ("float16", [1, 2])
    assert result_of("add", a > 1, a > 1, a > 5) == ("bool", [False, True])
    assert result_of("scale --factor 1/2 --out-dtype f32", a) == ("float32", [0.5, 1])
    assert result_of("add --scalar 300 --out-dtype i16", a) == ("int16", [301, 302])


def test_only_the_last_step_can_overflow():
    big = np.array([0, 2**63 - 1])
    assert result_of("add --weights 1,1,-1", big, big, big) == ("int64", big.tolist())
    refused("add 0.npy 1.npy 2.npy -o r.npy", code=1, naming="index 1 overflows i64")
    assert result_of("add --overflow wrap", big, big, big) == ("int64", (big * 3).tolist())
    nan = np.array([1, np.nan, 257.5])
    assert result_of("scale --factor 1 --out-dtype u8 --overflow wrap", nan)[1] == [1, 0, 2]
    refused("scale 0.npy --factor 1 --out-dtype u8 -o r.npy", code=1, naming="index 1")


def test_integers_that_f64_rounds_are_warned_of():
    np.save("a.npy", np.array([2**53 + 1]))
    assert "rounds its integers" in report("add a.npy a.npy --weights 0.5,0.5")["warnings"][0]
    assert report("add a.npy a.npy --mean --out-dtype i64")["warnings"] == []


def test_more_frames_than_the_usual_limit_on_open_files():
    names = [f"frame{k}.npy" for k in range(100)]
    for k, name in enumerate(names):
        np.save(name, np.full((2, 2), k, "u2"))
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    found = cudakit(
        "add --mean",
        *names,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, most)),
    )
    assert found.out == "49.5 49.5\n49.5 49.5\n"


def test_text_broadcasts_too():
    Path("row.txt").write_text("10 20\n")
    job = "add - row.txt --weights 1,-1 --broadcast --delimiter space"
    assert cudakit(job, stdin=b"11 22\n13 24\n").out == "1 2\n3 4\n"


def test_generated_operands_take_weights(device):
    found = cudakit(f"add --n 2 --fill 1,2 --weights 1,10,100 --block 64 {device}")
    assert found.out == "221\n221\n" and "ok" in found.log


@pytest.mark.parametrize(
    "job,code,naming",
    [
        ("a.npy row.npy", 1, "--broadcast"),
        ("a.npy a.npy column.npy --broadcast", 1, "the shapes differ"),
        ("a.npy a.npy --weights 1,2,3", 2, "3 weights for 2 inputs"),
        ("a.npy a.npy --weights 1,-1 --mean", 2, "add up to 0"),
        ("a.npy --scalar 1 --mean", 2, "--scalar"),
        ("a.npy a.npy --mean --kernel simple", 2, "only one kernel"),
        ("a.npy a.npy --out-dtype bf16", 2, "no bf16"),
    ],
)
def test_a_wrong_request(job, code, naming):
    for name, shape in ("a", (2, 3)), ("row", 3), ("column", 2):
        np.save(f"{name}.npy", np.zeros(shape))
    refused(f"add {job} -o r.npy", code=code, naming=naming)


def test_every_bf16_is_printed_so_that_it_reads_back_and_is_rounded_to_even(device):
    bits = np.arange(1 << 16, dtype="u2")
    floats = (bits.astype("u4") << 16).view("f4")
    bits, floats = bits[np.isfinite(floats)], floats[np.isfinite(floats)]
    bits.tofile("all.bin")
    text = cudakit(f"scale all.bin --dtype bf16 --factor 1 --verify {device}").raw
    assert b"\n0.1\n" in text
    assert (
        cudakit("scale - --dtype bf16 --factor 1 --out-format raw", stdin=text).raw
        == bits.tobytes()
    )
    ties = (floats.view("u4") | 0x8000).view("f4").astype("f8")
    for nudge, expected in (1, bits + bits % 2), (1 + 2**-40, bits + 1), (1 - 2**-40, bits):
        np.save("a.npy", ties * nudge)
        job = f"scale a.npy --factor 1 --out-dtype bf16 --out-format raw --verify {device}"
        job += " --overflow wrap"
        assert cudakit(job).raw == expected.tobytes()


def test_weights_that_cancel_but_for_rounding_have_no_mean():
    refused("add --n 3 --weights 0.1,0.2,-0.3 --mean", code=2, naming="add up to 0")


@pytest.mark.parametrize(
    "dtype, largest, beyond",
    [
        ("f16", 65504, 65520),
        ("bf16", 255 * 2.0**120, 255.5 * 2.0**120),
        ("f32", (2**24 - 1) * 2.0**104, 1e39),
    ],
)
def test_a_finite_value_that_the_out_dtype_cannot_hold_overflows(dtype, largest, beyond, device):
    def cast(*values, options="", code=0):
        np.save("a.npy", np.array(values, "f8"))
        job = f"scale a.npy --factor 1 --out-dtype {dtype} --verify {device} {options}"
        done = cudakit(job, code=code)
        return done.log if code else np.array(done.out.split(), "f8")

    assert "index 1 overflows" in cast(1, -beyond, code=1)
    assert cast(largest, np.inf) == pytest.approx([largest, np.inf], rel=0.004)
    assert cast(-beyond, options="--overflow saturate") == pytest.approx([-largest], rel=0.004)
    assert cast(-beyond, options="--overflow wrap") == [-np.inf]


@pytest.mark.parametrize("weights", ["", "--weights 0.1,0.2,0.7", "--weights 1e308,1e308,1e308"])
def test_the_mean_of_finite_values_is_finite(weights, device):
    values = [1.5e308, -np.finfo("f8").max, 1.0, np.inf] + [5e-324] * (not weights)
    np.save("a.npy", np.array(values))
    found = cudakit(f"add a.npy a.npy a.npy --mean --verify {weights} {device}").out.split()
    assert list(map(float, found)) == pytest.approx(values, rel=1e-15, abs=0)
