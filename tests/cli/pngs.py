"""Builds PNG files of every kind, and reads them back with decoders that are not cudakit's."""

import struct
import zlib

import numpy as np

SIGNATURE = b"\x89PNG\r\n\x1a\n"
CHANNELS = {0: 1, 2: 3, 3: 1, 4: 2, 6: 4}
KINDS = [(0, 1), (0, 2), (0, 4), (3, 1), (3, 2), (3, 4), (3, 8)]
KINDS += [(colour, depth) for colour in (0, 2, 4, 6) for depth in (8, 16)]
ADAM7 = [
    (0, 0, 8, 8),
    (4, 0, 8, 8),
    (0, 4, 4, 8),
    (2, 0, 4, 4),
    (0, 2, 2, 4),
    (1, 0, 2, 2),
    (0, 1, 1, 2),
]


def adjusted(samples, depth, factor=1.0, offset=0.0, gamma=1.0, exposure=0.0, lift=0.0, **local):
    """The contract's formula. The last axis is the channels; alpha is left alone."""
    assert not any(local.values()), "shadows and denoising have no formula for one pixel"
    top = 2**depth - 1
    v = samples.astype(float)
    if exposure or lift:
        v = v / top
        v = np.where(v <= 0.04045, v / 12.92, ((v + 0.055) / 1.055) ** 2.4) * 2.0**exposure
        if lift:
            largest = v[..., :3].max(axis=2, keepdims=True) if is_colour(samples) else v
            g, held = 2.0**lift, np.minimum(largest, 1)
            v = v / np.maximum(largest, 1) * g / (1 + (g - 1) * held)
        v = np.where(v <= 0.0031308, v * 12.92, 1.055 * v ** (1 / 2.4) - 0.055) * top
    if gamma != 1:
        v = top * (v / top) ** (1 / gamma)
    result = np.clip(np.floor(v * factor + offset * top / 255 + 0.5), 0, top).astype(samples.dtype)
    if samples.ndim == 3 and samples.shape[2] in (2, 4):
        result[..., -1] = samples[..., -1]
    return result


def is_colour(samples):
    return samples.ndim == 3 and samples.shape[2] >= 3


def chunk(kind, data=b""):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def chunks_of(file):
    found, at = [], 8
    while not found or found[-1][0] != b"IEND":
        (length,) = struct.unpack_from(">I", file, at)
        found.append((file[at + 4 : at + 8], file[at + 8 : at + 8 + length]))
        assert file[at : at + 12 + length] == chunk(*found[-1])
        at += 12 + length
    return found


def assemble(chunks):
    return SIGNATURE + b"".join(chunk(*each) for each in chunks)


def header(width, height, depth=8, colour=2, interlaced=False):
    return b"IHDR", struct.pack(">IIBBBBB", width, height, depth, colour, 0, 0, interlaced)


def filtered(samples, depth, random):
    """The rows, each with a filter chosen at random."""
    height, _, channels = samples.shape
    if depth < 8:
        bits = np.unpackbits(samples.astype("u1"), axis=2)[..., 8 - depth :]
        rows = np.packbits(bits.reshape(height, -1), axis=1)
    else:
        rows = (
            np.ascontiguousarray(samples, ">u2" if depth == 16 else "u1")
            .reshape(height, -1)
            .view("u1")
        )
    step = max(channels * depth // 8, 1)
    padded = np.pad(rows.astype(np.int16), ((1, 0), (step, 0)))
    near = np.stack([padded[1:, :-step], padded[:-1, step:], padded[:-1, :-step]])
    nearest = np.abs(near[0] + near[1] - near[2] - near).argmin(axis=0)
    predictions = [0, near[0], near[1], (near[0] + near[1]) // 2, np.choose(nearest, near)]
    filters = random.integers(0, 5, (height, 1))
    return np.hstack([filters, rows - np.choose(filters, predictions)]).astype("u1").tobytes()


def scanlines(samples, depth, interlaced=False, random=None):
    random = random or np.random.default_rng(0)
    passes = (
        [samples[y::down, x::across] for x, y, across, down in ADAM7] if interlaced else [samples]
    )
    return b"".join(filtered(each, depth, random) for each in passes if each.size)


def build(
    samples, depth=8, colour=None, interlaced=False, before=(), after=(), split=1 << 20, stream=None
):
    height, width, channels = samples.shape
    colour = {1: 0, 2: 4, 3: 2, 4: 6}[channels] if colour is None else colour
    stream = stream or zlib.compress(scanlines(samples, depth, interlaced))
    data = [(b"IDAT", stream[at : at + split]) for at in range(0, len(stream), split)]
    return assemble(
        [header(width, height, depth, colour, interlaced), *before, *data, *after, (b"IEND", b"")]
    )


def noise(seed, height=9, width=11, channels=3, depth=8):
    return np.random.default_rng(seed).integers(0, 2**depth, (height, width, channels), np.uint16)


def decode(file):
    """The samples as stored (for a palette, the indices), by pypng."""
    import png

    width, height, rows, _ = png.Reader(bytes=file).read()
    return np.array(list(rows), np.uint16).reshape(height, width, -1)


def frames_of(file):
    """The image and each further frame of an animation, as samples."""
    chunks = chunks_of(file)
    head = [each for each in chunks if each[0] in (b"IHDR", b"PLTE")]
    frames = [[head[0][1], b""]]
    for kind, data in chunks:
        if kind == b"fcTL" and frames[0][1]:
            frames.append([data[4:12] + head[0][1][8:], b""])
        if kind in (b"IDAT", b"fdAT"):
            frames[-1][1] += data if kind == b"IDAT" else data[4:]
    return [
        decode(assemble([(b"IHDR", ihdr), *head[1:], (b"IDAT", stream), (b"IEND", b"")]))
        for ihdr, stream in frames
    ]


def skeleton(file, changing):
    """The chunks, without the contents that brightening may change, such as a thumbnail."""
    kept = []
    for kind, data in chunks_of(file):
        if kind != b"IDAT" or kept[-1][0] != b"IDAT":
            kept.append(
                (kind, data[: {b"IDAT": 0, b"fdAT": 4, b"eXIf": 200, changing: 0}.get(kind)])
            )
    return kept


def assert_only_brightened(before, after, **adjustment):
    old, new = dict(chunks_of(before)), dict(chunks_of(after))
    depth, colour = old[b"IHDR"][8:10]
    changing = b"PLTE" if colour == 3 else b"tRNS"
    assert skeleton(after, changing) == skeleton(before, changing)
    if colour == 3:
        assert (
            new[b"PLTE"] == adjusted(np.frombuffer(old[b"PLTE"], "u1"), 8, **adjustment).tobytes()
        )
    for was, now in zip(frames_of(before), frames_of(after), strict=True):
        expected = was if colour == 3 else adjusted(was, depth, **adjustment)
        if colour != 3 and b"tRNS" in old:
            clear = (was == np.frombuffer(old[b"tRNS"], ">u2")).all(axis=2)
            assert np.array_equal((now == np.frombuffer(new[b"tRNS"], ">u2")).all(axis=2), clear)
            now, expected = now[~clear], expected[~clear]
        assert np.array_equal(now, expected)
