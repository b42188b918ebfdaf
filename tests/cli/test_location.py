"""--strip, as exiftool sees it."""

import json
import shutil
from pathlib import Path

import numpy as np
import pictures
import pytest
from harness import cudakit
from PIL import Image, ImageOps, PngImagePlugin
from pictures import tool
from scenes import load, save

PLACE = "Ultima"
LOCATION = (
    "-EXIF:GPSLatitude=48.8584 -EXIF:GPSLatitudeRef=N -EXIF:GPSLongitude=2.2945"
    f" -EXIF:GPSAreaInformation={PLACE} -XMP-exif:GPSLatitude=48.8584 -XMP-photoshop:City={PLACE}"
    f" -XMP-iptcCore:Location={PLACE} -XMP-iptcExt:LocationCreatedCity={PLACE}"
    f" -XMP-dc:Coverage={PLACE}"
    f" -XMP-drone-dji:AbsoluteAltitude=35 -IPTC:City={PLACE} -IPTC:Sub-location={PLACE}"
)
CREDIT = "-EXIF:Artist=Studio -XMP-dc:Rights=Reserved"


def tag(name, tags=LOCATION):
    tool(f"exiftool -q -m -overwrite_original {tags} {CREDIT} {name}")


def tags_of(name):
    (tags,) = json.loads(tool(f"exiftool -j -a -u -ee -G0:4 -n {name}"))
    return tags


def places_in(name):
    words = "gps", "latitude", "longitude", "altitude", "location", "city"
    keys = [key.lower() for key in tags_of(name) if not key.startswith("ICC")]
    found = [key for key in keys if any(word in key for word in words)]
    return found + [PLACE] * Path(name).read_bytes().count(PLACE.encode())


def located(name):
    if Path(name).suffix in (".heic", ".avif"):
        save("plain.png", pictures.scene())
        tool(f"heif-enc plain.png -o {name}" if "heic" in name else f"avifenc plain.png {name}")
    else:
        save(name, pictures.scene(), icc_profile=pictures.icc_profile())
    tag(name)
    assert len(places_in(name)) > 8
    return name


@pytest.mark.parametrize("source", [".jpg", ".png", ".webp", ".tif", ".heic", ".avif"])
@pytest.mark.parametrize("target", [".jpg", ".png", ".webp", ".tif"])
def test_no_location_is_left_and_the_credit_is(source, target, device):
    cudakit(f"brighten-image {located(f'a{source}')} -o b{target} --strip gps {device}")
    assert places_in(f"b{target}") == []
    tags = tags_of(f"b{target}")
    assert tags["EXIF:Artist"] == "Studio"
    assert tags.get("XMP:Rights") == ("Reserved" if source == target else None)
    assert "ExifTool:Warning" not in tags


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".tif"])
def test_a_file_that_needs_no_brightening_loses_only_its_location(suffix, device):
    before = load(located(name := f"a{suffix}"))
    cudakit(f"brighten-image {name} --in-place --factor 1 --strip gps --yes {device}")
    assert places_in(name) == [] and np.array_equal(load(name), before)
    stripped = Path(name).read_bytes()
    cudakit(f"brighten-image {name} --in-place --factor 1 --strip gps {device}")
    assert Path(name).read_bytes() == stripped


def test_embedded_images_and_trailers_hide_no_location(device):
    small = Path(located("small.jpg")).read_bytes()
    save("a.jpg", pictures.scene())
    tag("a.jpg", "-ThumbnailImage<=small.jpg -XMP:ThumbnailImage<=small.jpg")
    save("b.jpg", pictures.scene())
    Path("b.jpg").write_bytes(Path("b.jpg").read_bytes() + b"\0\0\0\x18ftypmp42" + PLACE.encode())
    exif = Image.Exif()
    exif[0x8769] = {0x927C: f"Panasonic\0\0\0{PLACE}".encode()}
    save("c.jpg", pictures.scene(), exif=exif)
    first = Image.fromarray(pictures.scene())
    first.save("d.jpg", "MPO", save_all=True, append_images=[first])
    file = Path("d.jpg").read_bytes()
    Path("d.jpg").write_bytes(file[: file.rindex(b"\xff\xd8\xff")] + small)
    for factor in 1, 2:
        job = f"brighten-image a.jpg b.jpg c.jpg d.jpg --out-dir out --factor {factor} --strip gps"
        cudakit(f"{job} {device}")
        assert [places_in(f"out/{name}.jpg") for name in "abcd"] == [[]] * 4


@pytest.mark.parametrize("what", ["gps", "all"])
@pytest.mark.parametrize("before", [b"\xff\xdb", b"\xff\xc0", b"\xff\xda"], ids=bytes.hex)
def test_the_bytes_between_a_jpegs_segments_go(before, what):
    save("a.jpg", pictures.scene())
    clean = Path("a.jpg").read_bytes()
    clean = clean[:2] + clean[clean.index(b"\xff\xdb") :]
    body = clean[2:].replace(before, PLACE.encode() * 20 + before, 1)
    file = clean[:2] + b"\xff\xe5\0\4hi" + body
    result = cudakit(f"brighten-image - -o - --factor 1 --strip {what}", stdin=file)
    assert result.raw == clean
    assert ("dropped the data between its segments" in result.log) == (what == "gps")


def test_a_jpeg_may_end_in_a_comment_of_zeros():
    save("a.jpg", pictures.scene())
    unended = Path("a.jpg").read_bytes()[:-2]
    file = unended + b"\xff\xfe\0\x22" + bytes(32)
    assert cudakit("brighten-image - -o - --factor 1 --strip all", stdin=file).raw == unended


def test_a_pngs_texts_hide_no_location():
    """ImageMagick writes EXIF as a text in hex, and each of its tags as another."""
    exif = Image.open(located("a.jpg")).info["exif"]
    texts = PngImagePlugin.PngInfo()
    texts.add_text("Raw profile type exif", f"\nexif\n{len(exif):8}\n{exif.hex()}\n", zip=True)
    texts.add_text("exif:GPSLatitude", "48/1, 51/1, 30/1")
    texts.add_itxt("XML:com.adobe.xmp", tool("exiftool -b -xmp a.jpg"), zip=True)
    texts.add_text("Title", "Tower")
    save("a.png", pictures.scene(), pnginfo=texts)
    cudakit("brighten-image a.png -o b.png --strip gps")
    assert places_in("a.png") != [] == places_in("b.png")
    assert tags_of("b.png")["PNG:Title"] == "Tower"


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".tif"])
@pytest.mark.parametrize("orientation", [1, 6])
def test_strip_all_keeps_the_profile_and_turns_the_pixels(suffix, orientation, device):
    tag(located(name := f"a{suffix}"), f"-EXIF:Orientation#={orientation} -Comment=Studio")
    shutil.copy(name, f"b{suffix}")
    cudakit(f"brighten-image b{suffix} --in-place --factor 1 --strip all {device}")
    file = Path(f"b{suffix}").read_bytes()
    assert places_in(f"b{suffix}") == [] and b"Studio" not in file and b"Reserved" not in file
    assert tags_of(f"b{suffix}").get("EXIF:Orientation", 1) == 1
    result, upright = Image.open(f"b{suffix}"), Image.fromarray(pictures.scene())
    assert result.info["icc_profile"] == Image.open(name).info["icc_profile"]
    upright.getexif()[0x0112] = orientation
    assert pictures.distance(result, ImageOps.exif_transpose(upright)) < 3
