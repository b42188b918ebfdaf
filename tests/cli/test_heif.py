"""HEIC and AVIF, against libavif's decoder, libheif's converter and the encoders' input."""

import io
import re
import struct
from pathlib import Path

import numpy as np
import pngs
import pytest
from harness import refused, unsanitized
from pictures import assert_camera_exif, brightened, camera_exif, distance, icc_profile, scene, tool
from PIL import Image, ImageCms


def encoded(name, options="", channels=3, **extras):
    Image.fromarray(scene(channels).squeeze()).save("source.png", **extras)
    if name.endswith("avif"):
        tool(f"avifenc --speed 10 --min 0 --max 4 {options} source.png {name}")
    else:
        tool(f"heif-enc -q 90 -p preset=ultrafast {options} source.png -o {name}")
    return name


def in_8_bits(name):
    file = Path(name).read_bytes()
    return pngs.decode(file) / (257 if file[24] == 16 else 1)


@pytest.mark.parametrize("channels", [3, 4])
def test_heic(channels):
    assert brightened(encoded("a.heic", channels=channels), "b.png") == ""
    assert distance(Image.open("b.png"), pngs.adjusted(scene(channels), 8, factor=1.2)) < 2
    tool("heif-convert a.heic c.png")
    expected = pngs.adjusted(np.array(Image.open("c.png")), 8, factor=1.2)
    assert distance(Image.open("b.png"), expected) < 0.5


@pytest.mark.parametrize("depth", [8, 10, 12])
@pytest.mark.parametrize(
    "channels,options",
    [(3, "-y 420"), (3, "-r limited"), (4, ""), (4, "--premultiply"), (3, "--cicp 1/13/1")],
)
def test_avif(depth, channels, options):
    assert (
        brightened(encoded("a.avif", f"-d {depth} {options}", channels), "b.png", "--factor 1")
        == ""
    )
    assert Path("b.png").read_bytes()[24] == (8 if depth == 8 else 16)
    tool("avifdec a.avif c.png")
    assert distance(in_8_bits("b.png"), in_8_bits("c.png")) < 1


@pytest.mark.parametrize("options", ["", "-r limited", "-r limited -d 10"])
def test_grey_stays_grey(options):
    brightened(encoded("a.avif", f"-y 400 {options}", 1), "b.png", "--factor 1")
    assert distance(in_8_bits("b.png"), scene(1)) < 1


def test_a_grid_of_tiles():
    pixels = scene(height=128, width=192)
    Image.fromarray(pixels).save("a.png")
    tool("avifenc --speed 10 --min 0 --max 4 --grid 3x2 a.png a.avif")
    brightened("a.avif", "b.png", "--factor 1 --threads 3")
    assert distance(Image.open("b.png"), pixels) < 1


@pytest.mark.parametrize("depth", [8, 10])
@pytest.mark.parametrize("turns,mirror", [(1, None), (2, None), (3, 0), (0, 1), (1, 1)])
def test_it_comes_out_upright_and_its_exif_says_so(depth, turns, mirror):
    Path("exif").write_bytes(camera_exif().tobytes()[6:])
    options = f"-d {depth} --exif exif --irot {turns}"
    encoded("a.avif", options + ("" if mirror is None else f" --imir {mirror}"))
    assert "upright" not in brightened("a.avif", "b.png", "--factor 1")
    expected = np.rot90(scene(), turns)
    assert (
        distance(in_8_bits("b.png"), expected if mirror is None else np.flip(expected, mirror)) < 1
    )
    assert_camera_exif("b.png", orientation=1)


def test_a_rotation_that_is_listed_before_the_size():
    file = bytearray(Path(encoded("a.avif", "--irot 1")).read_bytes())
    count = file.index(b"ipma") + 14
    properties = slice(count + 1, count + 1 + file[count])
    file[properties] = file[properties][::-1]
    Path("a.avif").write_bytes(file)
    brightened("a.avif", "b.png", "--factor 1")
    assert distance(Image.open("b.png"), np.rot90(scene())) < 1


def test_the_profile_is_carried_and_the_rest_is_named():
    profile = icc_profile()
    Path("icc").write_bytes(profile)
    Path("xmp").write_text("<x/>")
    said = brightened(encoded("a.avif", "--icc icc --xmp xmp"), "b.jpg")
    assert said.endswith("drops XMP") and Image.open("b.jpg").info["icc_profile"] == profile
    assert "1 thumbnail" in brightened(encoded("a.heic", "-t 32"), "b.png")


def test_display_p3_becomes_a_profile():
    assert brightened(encoded("a.avif", "--cicp 12/13/6"), "b.png") == ""
    profile = ImageCms.ImageCmsProfile(io.BytesIO(Image.open("b.png").info["icc_profile"]))
    # sRGB's red, and a grey, as Display P3 spells them.
    colours = Image.fromarray(np.array([[[234, 51, 35], [99, 99, 99]]], np.uint8))
    in_srgb = ImageCms.profileToProfile(colours, profile, ImageCms.createProfile("sRGB"))
    assert distance(in_srgb, [[[255, 0, 0], [99, 99, 99]]]) < 2
    assert "colour space" in brightened("a.avif", "b.bmp")


def test_hdr_keeps_its_codes_and_gets_a_warning():
    said = brightened(encoded("a.avif", "-d 10 --cicp 9/16/9"), "b.png", "--exposure 1")
    assert "HDR highlights" in said
    assert b"cicp\0\0\0\0\x09\x10\0\1" in Image.open("b.png").info["icc_profile"]
    refused(
        "brighten-image -o c.png", encoded("a.avif", "--cicp 10/13/6"), code=1, naming="colours"
    )


@pytest.mark.parametrize("name", ["a.heic", "a.avif"])
def test_it_cannot_be_written(name):
    encoded(name)
    for options in "--in-place", "-o b", "-o b --codec stb":
        refused(f"brighten-image {name} {options}", code=1, naming="give --out-format")
    refused(f"brighten-image source.png -o b{name}", code=2, naming="cannot write that format")


def test_an_animation_is_refused():
    refused("brighten-image -o b.png", encoded("a.avif", "source.png"), code=1, naming="animated")


@pytest.mark.parametrize("name", ["a.heic", "a.avif"])
def test_damage_is_named(name):
    def is_refused(file, naming, options=""):
        refused(f"brighten-image - -o b.png {options}", stdin=file, code=1, naming=naming)

    whole = Path(encoded(name)).read_bytes()
    at = whole.index(b"ispe") + 8

    def claiming(width, height):
        return whole[:at] + struct.pack(">II", width, height) + whole[at + 8 :]

    is_refused(whole, "96x64 is over the limit", "--max-pixels 6000")
    is_refused(whole[:100], "cut short")
    is_refused(whole[:-10], "cut short")
    is_refused(whole.replace(b"iloc", b"free"), "is damaged")
    is_refused(claiming(60000, 60000), "over the limit")
    is_refused(claiming(30000, 30000), "is damaged")
    is_refused(claiming(8, 8), "is damaged")


def box(kind, *parts, version=None):
    body = b"".join(parts) if version is None else bytes([version, 0, 0, 0]) + b"".join(parts)
    return struct.pack(">I", len(body) + 8) + kind + body


def coded(options="", channels=3, kind="avif"):
    """An item: its type, its data, and its codec's and size's boxes."""
    file = Path(encoded(f"part.{kind}", options, channels)).read_bytes()

    def find(name):
        at = file.index(name) - 4
        return file[at : at + struct.unpack_from(">I", file, at)[0]]

    item_type, configuration = (b"av01", b"av1C") if kind == "avif" else (b"hvc1", b"hvcC")
    return item_type, find(b"mdat")[8:], [find(configuration), find(b"ispe")]


def assemble(name, items, references=()):
    """The first item is the primary one. Their data comes first, so its offsets are known."""
    start = box(b"ftyp", name[-4:].encode(), bytes(4), b"mif1")
    places, entries, associations, properties = [], [], [], []
    offset = len(start) + 8
    for number, (kind, data, own) in enumerate(items, 1):
        places.append(struct.pack(">3H2I", number, 0, 1, offset, len(data)))
        offset += len(data)
        entries.append(box(b"infe", struct.pack(">2H", number, 0), kind, b"\0", version=2))
        indices = range(len(properties) + 1, len(properties) + 1 + len(own))
        associations.append(struct.pack(">HB", number, len(own)) + bytes(indices))
        properties += own
    links = [box(k, struct.pack(f">{2 + len(to)}H", of, len(to), *to)) for k, of, to in references]
    count = struct.pack(">H", len(items))
    meta = [
        box(b"hdlr", bytes(4), b"pict", bytes(13), version=0),
        box(b"pitm", b"\0\1", version=0),
        box(b"iloc", b"\x44\0", count, *places, version=0),
        box(b"iinf", count, *entries, version=0),
        box(b"iref", *links, version=0),
        box(
            b"iprp",
            box(b"ipco", *properties),
            box(b"ipma", b"\0\0", count, *associations, version=0),
        ),
    ]
    data = box(b"mdat", *(item[1] for item in items))
    Path(name).write_bytes(start + data + box(b"meta", *meta, version=0))
    return brightened(name, "b.png", "--factor 1")


def with_more(item, *properties, first=False):
    return item[0], item[1], [*properties, *item[2]] if first else [*item[2], *properties]


def role(name):
    return box(b"auxC", name, b"\0", version=0)


def test_references_with_two_targets_as_ios_18_writes_them():
    photo = coded(kind="heic")
    gain_map = with_more(photo, role(b"urn:com:apple:photo:2020:aux:hdrgainmap"))
    exif = b"Exif", b"\0\0\0\6" + camera_exif().tobytes(), []
    said = assemble(
        "a.heic",
        [photo, gain_map, (b"tmap", bytes(62), photo[2][1:]), exif],
        [(b"auxl", 2, [1, 3]), (b"dimg", 3, [1, 2]), (b"cdsc", 4, [1, 3])],
    )
    assert said.endswith("drops 1 gain map or other auxiliary image")
    assert distance(Image.open("b.png"), scene()) < 2
    assert_camera_exif("b.png", orientation=1)


@pytest.mark.parametrize("own_turn", [False, True])
@pytest.mark.parametrize("options", ["-r full", "-r limited", "-r limited -d 10"])
def test_alpha_turns_with_the_colours_and_fills_its_range(options, own_turn):
    turn = box(b"irot", b"\1")
    alpha = with_more(
        coded(f"-y 400 {options}", 1), role(b"urn:mpeg:mpegB:cicp:systems:auxiliary:alpha")
    )
    items = [with_more(coded(), turn), with_more(alpha, *[turn] * own_turn)]
    assemble("a.avif", items, [(b"auxl", 2, [1])])
    assert distance(in_8_bits("b.png"), np.rot90(np.dstack([scene(), scene(1)]))) < 1


@pytest.mark.parametrize("first", [False, True])
def test_a_crop_may_be_listed_before_the_size(first):
    crop = box(b"clap", struct.pack(">8i", 41, 1, 24, 1, -9, 2, 3, 1))
    assemble("a.avif", [with_more(coded(), crop, first=first)])
    assert distance(Image.open("b.png"), scene()[23:47, 23:64]) < 1


@pytest.mark.parametrize("channels, options", [(1, "-y 400"), (1, "-y 400 -d 10"), (3, "")])
def test_a_grid_of_limited_range(channels, options):
    pixels = scene(channels, height=64, width=128)
    Image.fromarray(pixels.squeeze()).save("a.png")
    tool(f"avifenc --speed 10 --min 0 --max 4 -r limited {options} --grid 2x1 a.png a.avif")
    brightened("a.avif", "b.png", "--factor 1")
    assert distance(in_8_bits("b.png"), pixels) < 1


@unsanitized
def test_a_missing_hevc_plugin_is_named(monkeypatch):
    """The stand-in says that it has no decoder, and leaves the rest to the real library."""
    encoded("a.heic")
    real = re.search(r"libheif.so.1 .*=> (.*)", tool("/sbin/ldconfig -p"))[1]
    Path("libreal.so.1").write_bytes(
        Path(real).read_bytes().replace(b"libheif.so.1", b"libreal.so.1")
    )
    Path("none.c").write_text("int heif_have_decoder_for_format(int format) { return 0; }")
    tool("cc -shared -o libheif.so.1 none.c -Wl,--no-as-needed ./libreal.so.1")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(Path.cwd()))
    refused("brighten-image a.heic -o b.png", code=1, naming="libheif-plugin-libde265")
