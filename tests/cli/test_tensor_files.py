""".npz and .safetensors, read and written; NumPy and the safetensors package are the other side."""

import gzip
import json
import math
import os
import re
import zipfile
from pathlib import Path

import numpy as np
import pytest
from harness import SOURCE, cudakit, refused, report

FORMATS = ["npz", "safetensors"]
each_format = pytest.mark.parametrize("kind", FORMATS)


def safetensors():
    return pytest.importorskip("safetensors.numpy")


def save(name, arrays):
    if name.endswith(".npz"):
        np.savez_compressed(name, **arrays)
    else:
        safetensors().save_file(arrays, name, {"format": "pt", "note": "é\n"})


def load(name):
    return dict(np.load(name)) if name.endswith(".npz") else safetensors().load_file(name)


def model(seed):
    random = np.random.default_rng(seed)
    return {
        "layer.0.weight": random.standard_normal((300, 500), "f4"),
        "layer.0.bias": random.standard_normal(7).astype("f2"),
        "position_ids": np.arange(5) + seed,
        "mask": np.array([True, False, seed == 1]),
        "scalar": np.array(seed, "f8"),
        "empty": np.zeros((0, 3), "f4"),
    }


def by_hand(name, header, data=b"", length=None):
    text = header if isinstance(header, bytes) else json.dumps(header).encode()
    Path(name).write_bytes((length or len(text)).to_bytes(8, "little") + text + data)


def entry(start, end, shape=(2,), dtype="F32"):
    return {"dtype": dtype, "shape": shape, "data_offsets": [start, end]}


@each_format
def test_each_array_has_a_row(kind, device):
    arrays = model(1)
    save(f"m.{kind}", arrays)
    found = report(f"reduce m.{kind} --op summary --require-finite --verify {device}")["results"]
    assert {each["name"]: each["count"] for each in found} == {k: v.size for k, v in arrays.items()}
    for each in found:
        a = arrays[each["name"]].astype("f8")
        assert each["shape"] == list(a.shape)
        assert each["median"] == (np.percentile(a, 50) if a.size else "nan")
    table = cudakit(f"reduce m.{kind} --op count --tensor *.bias --tensor ma?k").out
    assert sorted(table.splitlines()) == ["layer.0.bias\t7", "mask\t3", "name\tcount"]
    assert (
        cudakit("reduce - --tensor position_ids", stdin=Path(f"m.{kind}").read_bytes()).out
        == "15\n"
    )
    refused(f"reduce m.{kind} --tensor nothing", code=1, naming="no such array")


@each_format
def test_a_soup(kind, device):
    a, b = model(1), model(2)
    save(f"a.{kind}", a)
    save(f"b.{kind}", dict(reversed(b.items())))
    job = f"add a.{kind} b.{kind} --mean --integers keep -o soup.{kind}"
    assert report(f"{job} --verify --memory 1000 {device}")["warnings"] == []
    soup = load(f"soup.{kind}")
    assert soup.keys() == a.keys()
    for name, first in a.items():
        mean = ((first.astype("f8") + b[name]) / 2).astype(first.dtype)
        assert soup[name].dtype == first.dtype
        assert np.array_equal(soup[name], mean if first.dtype.kind == "f" else first), name
    if kind == "safetensors":
        opened = safetensors().safe_open("soup.safetensors", "np")
        assert opened.metadata() == {"format": "pt", "note": "é\n"}


def test_formats_orders_and_types_convert():
    a = np.asfortranarray(np.arange(6, dtype=">f4").reshape(2, 3))
    np.savez("a.npz", w=a, n=np.arange(2))
    cudakit("scale a.npz --factor 2.0 --out-dtype bf16 -o a.safetensors.gz")
    assert b'"BF16"' in gzip.decompress(Path("a.safetensors.gz").read_bytes())
    cudakit("add a.safetensors.gz a.npz --tensor w -o w.npy")
    assert np.array_equal(np.load("w.npy"), 3 * a)
    cudakit("reduce a.npz --axis 0 --op min,max -o r.npz")
    assert np.load("r.npz")["w.max"].tolist() == [3, 4, 5]
    assert cudakit("reduce a.npz --axis -1").out == "w\tsum\t3\t12\nn\tsum\t1\n"
    refused("scale a.npz --factor 2 -o a.npy", code=2, naming="--tensor")
    refused("add a.npz w.npy -o r.npz", code=1, naming="one kind")


@each_format
@pytest.mark.parametrize(
    "change,naming", [({"x": np.ones(1)}, "'x'"), ({"scalar": np.ones(2)}, "shapes")]
)
def test_a_mismatch_is_found_before_any_work(kind, change, naming):
    save(f"a.{kind}", model(1))
    save(f"b.{kind}", model(1) | change)
    for files in f"a.{kind} b.{kind}", f"b.{kind} a.{kind}":
        refused(f"add {files} --integers keep -o - --out-format safetensors", code=1, naming=naming)


def test_names_stay_text():
    name = 'a\tb\n\x1b[2J"<\0>'
    by_hand(
        "m.safetensors",
        {name: entry(0, 8), "": entry(8, 16)},
        np.array([1, np.inf, 3, 4], "f4").tobytes(),
    )
    outcome = cudakit("reduce m.safetensors --require-finite --plot p.svg", code=4)
    assert [line.count("\t") for line in outcome.out.splitlines()] == [1, 1, 1]
    assert not {"\x1b", "\0"} & set(outcome.out + outcome.log + Path("p.svg").read_text())
    assert "at index 1" in outcome.log
    cudakit("scale m.safetensors --factor 1 -o copy.safetensors")
    assert [each["name"] for each in report("reduce copy.safetensors")["results"]] == ["", name]


def test_a_members_name_keeps_its_control_characters():
    names = ["a\x01b", "\x1b[2J\x7f", "tab\t", "é"]
    np.savez("m.npz", **{name: np.ones(2) for name in names})
    assert sorted(each["name"] for each in report("reduce m.npz")["results"]) == sorted(names)
    assert cudakit("reduce m.npz --tensor", names[0]).out == "2\n"
    outcome = cudakit("reduce m.npz")
    assert not {"\x01", "\x1b"} & set(outcome.out + outcome.log)


@pytest.mark.parametrize(
    "header,length,naming",
    [
        ({"a": entry(0, 8)}, 2**60, "cut short"),
        ({"a": entry(0, 8)}, 20, "not JSON"),
        ({"a": entry(0, 16, [4])}, None, "cut short"),
        ({"a": entry(0, 8, [3])}, None, "does not fit"),
        ({"a": entry(0, 8, [2**63 + 1, 2])}, None, "does not fit"),
        ({"a": entry(8, 0)}, None, "backwards"),
        ({"a": entry(0, 8), "b": entry(4, 8, [1])}, None, "overlap"),
        ({"a": entry(4, 8, [1])}, None, "gap"),
        ({"a": entry(0, 4, [1])}, None, "accounts for 4 bytes"),
        ({"a": entry(-8, 0)}, None, "wrong kind"),
        ({"a": {"dtype": "F32"}}, None, "needs"),
        ({"a": entry(0, 8, [8], "F8_E4M3")}, None, "F8_E4M3"),
        ({"a": entry(0, 8), "__metadata__": {"k": 1}}, None, "wrong kind"),
        (b'{"a":%s,"a":%s}' % ((json.dumps(entry(0, 8)).encode(),) * 2), None, "twice"),
        pytest.param(b'{"a":{"b":' + b"[" * 10**6, None, "wrong kind", id="deep"),
    ],
)
def test_a_header_that_lies(header, length, naming):
    by_hand("m.safetensors", header, bytes(8), length)
    refused("reduce m.safetensors", code=1, naming=naming)


@pytest.mark.parametrize("write", [np.savez, np.savez_compressed])
def test_a_cut_or_corrupt_archive(write):
    write("a.npz", a=np.random.default_rng(1).random(5000))
    whole = Path("a.npz").read_bytes()
    for damaged in whole[:-30], whole[:5000] + bytes([whole[5000] ^ 1]) + whole[5001:]:
        Path("a.npz").write_bytes(damaged)
        refused("scale a.npz --factor 2 -o b.npz", code=1, naming="corrupt")


def test_members_that_are_not_plain_arrays():
    np.savez("a.npz", fine=np.ones(2), pickled=np.array([{}], object))
    refused("reduce a.npz", code=1, naming="pickled object")
    assert cudakit("reduce a.npz --tensor fine").out == "2\n"
    fine = zipfile.ZipFile("a.npz").read("fine.npy")
    for member, contents, naming in [
        ("data.pkl", b"\x80\x02", "never unpickles"),
        ("a.npy", fine.replace(b"(2,), }        ", b"(2000000000,),}"), "needs 16000000000 bytes"),
    ]:
        with zipfile.ZipFile("b.npz", "w") as archive:
            archive.writestr(member, contents)
        refused("reduce b.npz", code=1, naming=naming)


def test_a_real_checkpoint(device):
    if "CUDAKIT_TEST_CHECKPOINT" not in os.environ:
        pytest.skip("needs a model: set CUDAKIT_TEST_CHECKPOINT to a .safetensors file")
    path = os.environ["CUDAKIT_TEST_CHECKPOINT"]
    arrays = safetensors().load_file(path)
    found = report(f"reduce --op summary,sum --require-finite {device}", path)["results"]
    assert len(found) == len(arrays)
    for each in found:
        a = arrays[each["name"]].astype("f8").ravel()
        assert [each[op] for op in ("p25", "median", "p75")] == np.percentile(
            a, [25, 50, 75]
        ).tolist()
        assert (each["sum"], each["std"]) == (math.fsum(a), pytest.approx(a.std(), rel=1e-12))
    cudakit(f"add --weights 25%,75% -o same.safetensors {device}", path, path)
    same = safetensors().load_file("same.safetensors")
    assert all(np.array_equal(same[name], array) for name, array in arrays.items())


def test_the_recipes_run(device, monkeypatch):
    np.save("images.npy", np.ones((2, 4, 4, 3), "u1"))
    np.save("dark_row.npy", np.arange(3, dtype="u2"))
    for k in range(3):
        np.save(f"frame{k}.npy", np.full((2, 3), k, "u2"))
    for name in "model", "a", "b":
        by_hand(f"{name}.safetensors", {"w": entry(0, 8)}, bytes(8))
    Path("requests.csv.gz").write_bytes(gzip.compress(b"latency_ms,bytes\n1,2\n3,4\n"))
    monkeypatch.setenv("CUDAKIT_DEVICE", device.split()[1])
    recipes = re.findall(r"\| `cudakit (.*)` \|", (SOURCE / "docs/vectors.md").read_text())
    assert len(recipes) == 7
    for recipe in recipes:
        cudakit(recipe.replace("frame*.npy", "frame0.npy frame1.npy frame2.npy"))
    assert np.load("clean.npy").tolist() == [[1, 0, -1]] * 2


@pytest.mark.parametrize(
    "kind, options",
    [("npz", ""), ("safetensors", "--tensor x"), ("safetensors", "--integers compute")],
)
def test_integers_are_computed_as_in_a_npy_file(kind, options):
    save(f"a.{kind}", {"x": np.array([0, 51, 255], "u1")})
    save(f"b.{kind}", {"x": np.array([10, 1, 255], "u1")})
    assert cudakit(f"scale a.{kind} --factor 1/255 {options}").out.split() == ["0", "0.2", "1"]
    assert cudakit(f"add a.{kind} b.{kind} --mean {options}").out.split() == ["5", "26", "255"]


@pytest.mark.parametrize(
    "job, is_kept",
    [
        ("scale A --factor 1 --out-dtype f16", True),
        ("add A A A --mean", True),
        ("add A A A --weights 1/3,1/3,1/3", True),
        ("add A A A --weights 1,-1,1", True),
        ("add A B --mean", False),
        ("add A A", False),
        ("add A A --weights 1.0,-1.0", False),
        ("scale A --factor 2 --tensor *", False),
        ("add A --scalar 0.5", False),
    ],
)
def test_a_models_integers_are_kept_where_that_is_the_answer(job, is_kept):
    ids = np.arange(70_000)
    save("a.safetensors", {"w": np.ones(2, "f4"), "ids": ids, "mask": np.ones(2, bool)})
    save("b.safetensors", load("a.safetensors") | {"ids": np.minimum(ids, 69_998)})
    job = job.replace("A", "a.safetensors").replace("B", "b.safetensors") + " -o c.safetensors"
    if not is_kept:
        refused(job, code=1, naming="--integers")
    cudakit(job + " --integers keep" * (not is_kept))
    found = load("c.safetensors")
    assert (found["ids"].dtype, found["mask"].dtype) == ("i8", "?") and (found["ids"] == ids).all()


def test_a_npz_is_the_same_in_every_time_zone():
    np.savez("a.npz", a=np.arange(6.0))
    for zone in "UTC0", "JST-9", "PST8PDT":
        cudakit(f"scale a.npz --factor 2 -o {zone}.npz", env=os.environ | {"TZ": zone})
        assert Path(f"{zone}.npz").read_bytes() == Path("UTC0.npz").read_bytes()
