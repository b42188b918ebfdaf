"""PNG: the brightness changes, and nothing else does."""

import struct
import zlib
from pathlib import Path

import numpy as np
import pngs
import pytest
from harness import cudakit, refused, report
from PIL import Image


def brightened(file, options=""):
    return cudakit("brighten-image - -o - " + options, stdin=file).raw


def options_for(adjustment):
    return " ".join(f"--{name} {value}" for name, value in adjustment.items())


def random_file(random, colour, depth):
    height, width = random.integers(1, 40, 2) * random.choice([1, 1, 3], 2)
    samples = pngs.noise(random, height, width, pngs.CHANNELS[colour], depth)
    if random.random() < 0.5:
        samples.sort(axis=random.integers(2))
    before = [(b"gAMA", random.bytes(4)), (b"prVt", random.bytes(7))]
    if colour == 3:
        before += [(b"PLTE", random.bytes(3 << depth)), (b"tRNS", random.bytes(2))]
    elif colour in (0, 2) and random.random() < 0.5:
        before.append((b"tRNS", samples[-1, -1].astype(">u2").tobytes()))
    return pngs.build(
        samples,
        depth,
        colour,
        random.random() < 0.5,
        before,
        [(b"tEXt", b"k\0v")],
        random.integers(1, 3000),
    )


@pytest.mark.parametrize("seed", range(8))
def test_random_images_of_every_kind(seed):
    random = np.random.default_rng(seed)
    ranges = {"factor": (0.3, 3), "offset": (-60, 60), "gamma": (0.4, 2.5), "exposure": (-2, 2)}
    adjustment = {
        name: random.uniform(*span) for name, span in ranges.items() if random.random() < 0.6
    }
    adjustment.setdefault("factor", 1)
    files = {f"{k}.png": random_file(random, *kind) for k, kind in enumerate(pngs.KINDS * 3)}
    for name, file in files.items():
        Path(name).write_bytes(file)
    effort = "small" if seed % 2 else "fast"
    cudakit(
        f"brighten-image . --out-dir out --verify --compression {effort} " + options_for(adjustment)
    )
    for name, file in files.items():
        pngs.assert_only_brightened(file, Path("out", name).read_bytes(), **adjustment)


@pytest.mark.parametrize("effort", ["fast", "small"])
@pytest.mark.parametrize("content", ["noise", "smooth", "flat"])
def test_an_image_compressed_in_pieces(effort, content):
    samples = pngs.noise(1, 700, 1001).astype("u1")
    samples = {"noise": samples, "smooth": np.sort(samples, axis=1), "flat": samples // 255 * 9}[
        content
    ]
    Image.fromarray(samples).save("a.png", compress_level=1)
    for threads in ["1", "4"]:
        cudakit(f"brighten-image a.png -o b.png --compression {effort} --threads {threads}")
        assert np.array_equal(Image.open("b.png"), pngs.adjusted(samples, 8, factor=1.2))
        pieces = [
            data for kind, data in pngs.chunks_of(Path("b.png").read_bytes()) if kind == b"IDAT"
        ]
        assert (len(pieces) > 1) == (threads == "4" or effort == "fast")
        assert len(zlib.decompress(b"".join(pieces))) == 700 * 3004


def test_an_offset_clips_and_leaves_alpha_alone():
    Path("a.png").write_bytes(pngs.build(np.array([[[170, 10, 0, 128]]])))
    assert (
        "33.33% of the samples clipped" in cudakit("brighten-image a.png -o b.png --offset 100").log
    )
    assert pngs.decode(Path("b.png").read_bytes()).tolist() == [[[255, 110, 100, 128]]]


def test_sixteen_bits_stay_sixteen():
    result = brightened(pngs.build(np.array([[[1001, 0, 60000]]]), 16), "--factor 1.5 --offset 1")
    assert pngs.decode(result).tolist() == [[[1759, 257, 65535]]]


def test_only_a_palette_changes_and_clipping_counts_pixels():
    extras = [(b"PLTE", bytes([10, 20, 30, 250, 0, 0])), (b"tRNS", b"\x80")]
    file = pngs.build(np.array([[[1], [1], [1], [0]]]), 1, 3, before=extras)
    Path("a.png").write_bytes(file)
    result = report("brighten-image a.png -o b.png --factor 2")["result"]
    assert (result["clipped"], result["samples"]) == (3, 12)
    expected = [
        (k, bytes([20, 40, 60, 255, 0, 0]) if k == b"PLTE" else d) for k, d in pngs.chunks_of(file)
    ]
    assert Path("b.png").read_bytes() == pngs.assemble(expected)


@pytest.mark.parametrize("depth,channels", [(8, 3), (8, 1), (16, 1), (2, 1), (1, 1)])
@pytest.mark.parametrize("adjustment", [{"offset": 200}, {"factor": 0}])
def test_a_colour_key_that_other_pixels_clip_to(depth, channels, adjustment):
    every_grey = np.arange(2**depth).repeat(channels).reshape(1, -1, channels)
    file = pngs.build(
        every_grey, depth, before=[(b"tRNS", struct.pack(">H", 2**depth - 1) * channels)]
    )
    pngs.assert_only_brightened(file, brightened(file, options_for(adjustment)), **adjustment)


def test_metadata_and_a_trailer_are_kept_byte_for_byte():
    kinds = [
        b"gAMA",
        b"cHRM",
        b"sRGB",
        b"iCCP",
        b"pHYs",
        b"eXIf",
        b"tEXt",
        b"zTXt",
        b"iTXt",
        b"tIME",
    ]
    extras = [(kind, kind * 3) for kind in kinds]
    file = pngs.build(pngs.noise(1), before=extras[:7], after=extras[7:]) + b"appended"
    result = brightened(file)
    pngs.assert_only_brightened(file, result, factor=1.2)
    assert result.endswith(pngs.chunk(b"IEND") + b"appended")


def animation(extras=(), numbers=(0, 1, 2, 3)):
    def control(number, side):
        return b"fcTL", struct.pack(">5I2H2B", number, side, side, 0, 0, 7, 100, 1, 1)

    second = zlib.compress(pngs.scanlines(np.full((3, 3, 3), 250), 8))
    parts = [
        (b"fdAT", struct.pack(">I", n) + part)
        for n, part in zip(numbers[2:], [second[:5], second[5:]])
    ]
    before = [*extras, (b"acTL", struct.pack(">II", 2, 0)), control(numbers[0], 5)]
    first = np.full((5, 5, 3), 100) + np.eye(5, dtype=int)[..., None] * 155
    return pngs.build(first, before=before, after=[control(numbers[1], 3), *parts])


@pytest.mark.parametrize("extras", [[], [(b"tRNS", b"\0\xff" * 3)]])
def test_every_frame_of_an_animation_is_brightened(extras):
    Path("b.png").write_bytes(brightened(animation(extras)))
    pngs.assert_only_brightened(animation(extras), Path("b.png").read_bytes(), factor=1.2)
    assert Image.open("b.png").n_frames == 2


def damaged_files():
    samples = pngs.noise(1)
    good, raw = pngs.build(samples), pngs.scanlines(samples, 8)
    stream = zlib.compress(raw)

    def holding(data):
        return pngs.build(samples, stream=data)

    def claiming(side):
        return pngs.assemble([pngs.header(side, side), (b"IDAT", stream), (b"IEND", b"")])

    return {
        "the file is empty": b"",
        "inside IDAT": good[: len(good) // 2],
        "before IEND": good[:-12],
        "wrong CRC": good[:60] + bytes([good[60] ^ 1]) + good[61:],
        "fdAT chunk at byte": animation()[:-13] + b"?" + animation()[-12:],
        "Adler-32": holding(stream[:-1] + bytes([stream[-1] ^ 1])),
        "too little": holding(zlib.compress(raw[:-1])),
        "too much": holding(zlib.compress(raw + bytes(17 << 20))),
        "unknown filter": holding(zlib.compress(b"\5" + raw[1:])),
        "cannot hold 30000x30000": claiming(30_000),
        "cannot hold 2147483647": claiming(2**31 - 1),
        "no palette": pngs.build(samples[..., :1], colour=3),
        "critical chunk": pngs.build(samples, before=[(b"WHAT", b"")]),
        "out of sequence": animation(numbers=(0, 1, 3, 2)),
    }


@pytest.mark.parametrize("cause,file", damaged_files().items(), ids=list(damaged_files()))
def test_a_damaged_file_is_refused_with_its_cause(cause, file):
    Path("a.png").write_bytes(file)
    refused("brighten-image a.png -o b.png", code=1, naming=cause)
    refused("brighten-image a.png --in-place", code=1, naming="a.png: ")


def flawed_files():
    samples = pngs.noise(1)
    raw = pngs.scanlines(samples, 8)
    stream, note = zlib.compress(raw), (b"tEXt", b"a\0b")
    return {
        "a wrong CRC": pngs.build(samples, before=[note]).replace(b"a\0b", b"a\0c"),
        "extra image data": pngs.build(samples, stream=zlib.compress(raw * 3)),
        "after the last row": pngs.build(samples, stream=stream + b"more"),
        "not together": pngs.build(samples, after=[note, (b"IDAT", b"")]),
        "PLTE chunk is out of place": pngs.build(samples, after=[(b"PLTE", bytes(3))]),
        "PLTE chunk has a wrong length": pngs.build(samples, before=[(b"PLTE", bytes(4))]),
        "IEND chunk is not empty": pngs.build(samples)[:-12] + pngs.chunk(b"IEND", b"x"),
        "sRGB chunk is repeated": pngs.build(samples, before=[(b"sRGB", b"\0")] * 2),
        "pHYs chunk is out of place": pngs.build(samples, after=[(b"pHYs", bytes(9))]),
        "tRNS chunk has a length": pngs.build(samples, before=[(b"tRNS", b"\0")]),
    }


@pytest.mark.parametrize("flaw,file", flawed_files().items(), ids=list(flawed_files()))
def test_a_flaw_that_costs_no_pixel_gets_a_warning(flaw, file):
    Path("a.png").write_bytes(file)
    expected = pngs.adjusted(pngs.noise(1), 8, factor=1.2)
    for output in ["b.png", "b.ppm"]:
        assert flaw in report("brighten-image a.png -o", output)["files"][0]["warnings"][0]
    chunks = pngs.chunks_of(Path("b.png").read_bytes())  # Which checks each CRC.
    image = pngs.assemble([each for each in chunks if each[0][:1] == b"I"])
    assert np.array_equal(pngs.decode(image), expected)
    assert np.array_equal(Image.open("b.ppm"), expected)


def test_a_pixel_beyond_the_palette_is_black():
    file = pngs.build(np.array([[[0], [3]]]), 2, 3, before=[(b"PLTE", b"ddd")])
    Path("a.png").write_bytes(file)
    for output in ["b.png", "b.ppm"]:
        assert "not in its palette" in cudakit("brighten-image a.png -o", output).log
    assert Path("b.ppm").read_bytes().endswith(b"xxx\0\0\0")


@pytest.mark.parametrize("palette", [[], [(b"PLTE", bytes(range(256)) * 3)]])
def test_only_unknown_chunks_that_are_unsafe_to_copy_are_dropped(palette):
    kept = [(b"cICP", b"\1\x0d\0\1"), (b"cLLI", bytes(8)), (b"myOk", b"safe"), *palette]
    file = pngs.build(
        pngs.noise(1, channels=1),
        colour=3 if palette else 0,
        before=[(b"ofST", b"offsets"), *kept],
        after=[(b"dSIG", b"signature")],
    )
    result = cudakit("brighten-image - -o -", stdin=file)
    assert "dropped the dSIG, ofST chunks" in result.log
    kinds = [kind for kind, _ in pngs.chunks_of(result.raw)]
    assert kinds == [b"IHDR", *dict(kept), b"IDAT", b"IEND"]
    unchanged = cudakit("brighten-image - -o - --factor 1", stdin=file)
    assert unchanged.raw == file and "dropped" not in unchanged.log


def test_an_adjustment_that_changes_no_sample_keeps_the_bytes():
    black_and_white = pngs.noise(1, channels=4)
    black_and_white[..., :3] = black_and_white[..., :3] // 128 * 255
    file = pngs.build(black_and_white, split=50)
    assert brightened(file, "--factor 3") == file != brightened(file, "--compression small")
    assert brightened(animation(), "--factor 1") == animation()
    damaged = damaged_files()["Adler-32"]
    refused("brighten-image - -o - --factor 1", stdin=damaged, code=1, naming="Adler-32")


def test_max_pixels():
    Path("a.png").write_bytes(pngs.build(pngs.noise(1, 10, 10)))
    refused("brighten-image a.png -o b.png --max-pixels 99", code=1, naming="raise --max-pixels")
    cudakit("brighten-image a.png -o b.png --max-pixels 100")


@pytest.mark.parametrize("folder,corrupt", [("pngsuite", 14), ("apng", 0)])
def test_public_files(data, folder, corrupt):
    valid = len(list((data / folder).glob("*.png"))) - corrupt
    files = report(
        "brighten-image --out-dir out --factor 1.3", data / folder, code=int(corrupt > 0)
    )["files"]
    assert len(files) == valid + corrupt > corrupt and len(list(Path("out").iterdir())) == valid
    for file in files:
        source = Path(file["input"])
        assert file["status"] == ("failed" if source.name.startswith("x") else "ok")
        if file["status"] == "ok":
            pngs.assert_only_brightened(
                source.read_bytes(), Path(file["output"]).read_bytes(), factor=1.3
            )
