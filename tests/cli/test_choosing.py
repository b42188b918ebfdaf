"""Measuring images, and choosing their adjustments."""

import io
import os
import struct
from pathlib import Path

import numpy as np
import pngs
import pytest
from harness import cudakit, files_here, refused, report
from PIL import Image
from scenes import as_options, assert_measured, brightness, load, measured, save, scene

NOTHING = dict.fromkeys(["exposure", "lift", "shadows", "denoise", "offset"], 0)
NOTHING |= {"gamma": 1, "factor": 1}


@pytest.mark.parametrize("colour, depth", pngs.KINDS)
def test_every_kind_of_png_is_measured_and_brought_to_its_target(colour, depth, device):
    os.mkdir("in")
    stored = pngs.noise(depth, 40, 53, pngs.CHANNELS[colour], depth) // (1 if depth < 8 else 3)
    stored[:10, :, -1] = 0
    palette = pngs.noise(1, 1, 2**depth)[0].astype("u1") // 3 if colour == 3 else None
    before = [(b"PLTE", palette.tobytes())] if colour == 3 else []
    for name in "ab":
        Path(f"in/{name}.png").write_bytes(pngs.build(stored, depth, colour, before=before))
    shown, shown_depth = (palette[stored[..., 0]], 8) if colour == 3 else (stored, depth)

    file = report(f"brighten-image in --out-dir out --target 140 --verify {device}")["files"][0]
    assert_measured(file["before"], shown, shown_depth)
    after = pngs.adjusted(shown, shown_depth, **file["adjustment"])
    assert file["after"]["brightness"] == pytest.approx(
        measured(after, shown_depth)["brightness"], abs=0.02
    )
    assert (abs(file["after"]["brightness"] - 140) > 1) == ("warnings" in file)
    assert shown_depth < 8 or "warnings" not in file
    assert all(256 * stops % 1 == 0 for stops in file["adjustment"].values())
    cudakit(f"brighten-image in/a.png -o fixed.png --device cpu {as_options(file['adjustment'])}")
    assert (
        Image.open("out/a.png").convert("RGBA").tobytes()
        == Image.open("fixed.png").convert("RGBA").tobytes()
    )
    forecast = report(f"brighten-image in --stats --target 140 --verify {device}")["files"][0]
    assert forecast == file | {"output": ""}


@pytest.mark.parametrize("name", ["a.png", "a.jpg", "a.bmp", "a.tga", "a.ppm"])
@pytest.mark.parametrize("copies", [1, 40])
def test_the_reported_adjustment_makes_the_same_pixels(name, copies, device):
    for k in range(copies):
        save(f"in/{k}{name}", scene(k % 3, 0.5))
    file = report(f"brighten-image in --out-dir auto --auto {device}")["files"][0]
    assert_measured(file["before"], load(file["input"]))
    assert brightness(file["output"]) > 85
    cudakit(f"brighten-image {file['input']} -o {name} {as_options(file['adjustment'])}")
    assert np.array_equal(load(name), load(file["output"]))


@pytest.mark.parametrize("name, mode", [("a.jpg", "RGB"), ("a.jpg", "L"), ("a.ppm", "RGB")])
def test_large_images_of_odd_sizes_are_counted_exactly(name, mode):
    Image.fromarray(scene(1, 1, (1301, 1001))).convert(mode).save(name)
    for job in "--stats", f"--auto -o b{name}":
        (file,) = report(f"brighten-image {name} --threads 1 {job}")["files"]
        assert_measured(file["before"], load(name))


def test_a_colour_key_and_an_animation_count_as_one_image():
    samples = scene(1, 0.4).astype("u2")
    samples[:20] = 250
    Path("key.png").write_bytes(
        pngs.build(samples, before=[(b"tRNS", struct.pack(">3H", *[250] * 3))])
    )
    frames = [scene(1, 0.1), scene(2, 1)]
    save("film.png", frames[0], save_all=True, append_images=[Image.fromarray(frames[1])])
    film, key = report("brighten-image key.png film.png --out-dir out --target 80")["files"]
    assert_measured(key["before"], samples[20:])
    assert_measured(film["before"], np.vstack(frames))
    result = np.vstack(pngs.frames_of(Path("out/film.png").read_bytes()))
    assert np.array_equal(result, pngs.adjusted(np.vstack(frames), 8, **film["adjustment"]))


@pytest.mark.parametrize("depth", [8, 16])
@pytest.mark.parametrize("stops", [{"lift": 2.5}, {"lift": -1}, {"exposure": 1, "lift": 1}])
def test_lift_follows_its_formula(depth, stops):
    samples = np.arange(2**depth).astype("u2").reshape(16, -1, 1)
    Path("a.png").write_bytes(pngs.build(samples, depth))
    result = report(f"brighten-image a.png -o b.png --verify {as_options(stops)}")["result"]
    assert np.array_equal(
        pngs.decode(Path("b.png").read_bytes()), pngs.adjusted(samples, depth, **stops)
    )
    assert (result["clipped"] > 0) == ("exposure" in stops)


def test_a_backlit_picture_gets_lift_and_keeps_its_sky():
    samples = scene(3, 0.2)
    samples[:8] = np.linspace(200, 250, 64).astype("u1")[:, None]
    save("a.png", samples)
    file = report("brighten-image a.png -o b.png --target 110")["files"][0]
    assert 0 < file["adjustment"]["exposure"] < 0.3 < file["adjustment"]["lift"]
    exposed = pngs.adjusted(samples, 8, exposure=file["adjustment"]["exposure"])
    assert np.mean(exposed == 255) <= 0.005
    assert abs(brightness("b.png") - 110) < 1


def test_auto_keeps_the_bytes_of_what_needs_nothing(device):
    for name in "bright.jpg", "bright.png":
        save(f"in/{name}", scene(1, 6))
    save("in/black.png", np.zeros((9, 9, 3), "u1"))
    save("in/clear.png", np.zeros((9, 9, 4), "u1"))
    stars = np.random.default_rng(1).random((600, 900, 1)) ** 1000
    save("in/night.png", (2 + 253 * stars).astype("u1").repeat(3, axis=2))
    for file in report(f"brighten-image in --out-dir out --auto {device}")["files"]:
        assert file["adjustment"] == NOTHING
        assert Path(file["output"]).read_bytes() == Path(file["input"]).read_bytes()
        assert ("warnings" in file) == ("clear" in file["input"])


@pytest.mark.parametrize("rule", ["--auto", "--target 110"])
def test_max_stops_limits_a_choice_and_bias_adds_to_it(rule):
    def stops(options):
        chosen = report(f"brighten-image a.png --stats {rule} {options}")["files"][0]["adjustment"]
        return chosen["exposure"] + chosen["lift"] + chosen["shadows"]

    save("a.png", scene(1, 0.08))
    assert 4 < stops("") <= 6
    assert stops("--max-stops 2.5") == pytest.approx(2.5, abs=0.07)
    for bias in -1, 0.5:
        assert stops(f"--bias {bias}") == pytest.approx(stops("") + bias, abs=0.01)


def product_shot(backdrop, product):
    samples = np.full((90, 120, 3), backdrop, "u1")
    samples[15:75, 20:100] = product
    return samples


def test_match_goes_by_the_backdrop_when_both_have_one(device):
    save("reference.png", product_shot(245, 200))
    save("shop/dim.png", product_shot(190, 120))
    save("shop/right.png", product_shot(245, 25))
    cudakit(f"brighten-image shop --match reference.png --out-dir even {device}")
    assert Path("even/right.png").read_bytes() == Path("shop/right.png").read_bytes()
    assert load("even/dim.png")[0, 0].tolist() == [245] * 3
    cudakit(f"brighten-image shop --match reference.png --meter mean --out-dir mean {device}")
    assert abs(brightness("mean/dim.png") - brightness("reference.png")) < 1


def test_a_product_that_is_paler_than_its_backdrop_keeps_its_folds(device):
    save("reference.png", product_shot(245, 60))
    save("shop/shirt.png", product_shot(190, np.arange(208, 228).repeat(4)[:, None]))
    disc = np.hypot(*np.mgrid[-200:200, -200:200])[..., None].repeat(3, 2)
    save("shop/plate.png", np.clip(190 + 3 * (120 - disc), 190, 204).astype("u1"))
    labelled = product_shot(190, 40)
    labelled[40:48, 50:60] = 225
    save("shop/shoe.png", labelled)
    glow = 30 * np.outer(np.hanning(90), np.hanning(120))[..., None]
    glow[15:75, 20:50] = -150
    save("shop/spotlit.png", (product_shot(190, 190) + glow).astype("u1"))
    log = cudakit(f"brighten-image shop --match reference.png --in-place {device}").log
    shirt = load("shop/shirt.png")
    assert shirt[0, 0, 0] > 205 and len(np.unique(shirt[15:75, 20:100])) == 20
    assert "shirt.png: its backdrop only reaches" in log and log.count("warning") == 2
    assert load("shop/plate.png").max() < 255
    assert (
        load("shop/shoe.png")[0, 0, 0] == 245 and abs(load("shop/spotlit.png")[0, 0, 0] - 244.5) < 2
    )


def test_a_backdrop_that_is_asked_for_must_be_there():
    save("shop/a.png", product_shot(190, 20))
    save("shop/b.png", pngs.noise(1, 90, 120).astype("u1"))
    plain, busy = report("brighten-image shop --target 240 --meter backdrop --out-dir out", code=1)[
        "files"
    ]
    assert load(plain["output"])[0, 0].tolist() == [240] * 3
    assert "--meter mean" in busy["error"]


def test_stats_gives_the_mean_and_deviation_of_a_whole_dataset(device):
    images = [scene(k, 0.5 + k, (40 + 30 * k, 30)) for k in range(3)]
    for k, samples in enumerate(images):
        save(f"set/{k}/a.png", samples)
        save(f"set/{k}/a.mask.png", np.full((30, 30, 3), 255, "u1"))
    job = f"brighten-image set -r --exclude *.mask.png --stats {device}"
    pixels = np.vstack([samples.reshape(-1, 3) for samples in images])
    result = report(job)["result"]
    assert result["mean"] == pytest.approx(pixels.mean(axis=0), rel=1e-12)
    assert result["std"] == pytest.approx(pixels.std(axis=0), rel=1e-9)
    assert f"{pixels[:, 0].mean():.3f}" in cudakit(job).log


def test_match_takes_the_brightness_of_a_file():
    save("reference.jpg", scene(9, 1.5))
    for gain in 0.3, 5:
        save(f"shop/{gain}.png", scene(1, gain))
    dark, bright = report("brighten-image shop --match reference.jpg --out-dir even")["files"]
    assert bright["adjustment"]["exposure"] < 0 == bright["adjustment"]["lift"]
    for file in dark, bright:
        assert abs(brightness(file["output"]) - brightness("reference.jpg")) < 1


def test_stats_prints_a_table_and_writes_nothing():
    save("in/a\tb\n.png", scene(1))
    Path("in/broken.png").write_text("no")
    before = files_here()
    head, row = (
        line.split("\t") for line in cudakit("brighten-image in --stats", code=1).out.splitlines()
    )
    assert head == "file width height brightness p1 median p99 black white".split()
    assert row[:3] == ["in/a\\tb\\n.png", "64", "48"]
    assert dict(zip(head[3:], map(float, row[3:]))) == pytest.approx(measured(scene(1)), abs=1e-3)
    outcome = cudakit("brighten-image in --stats --target 110 --in-place --journal j", code=1)
    chosen = dict(zip(*(line.split("\t") for line in outcome.out.splitlines()), strict=True))
    assert float(chosen["exposure"]) > 0 and abs(float(chosen["after_brightness"]) - 110) < 1
    assert "no image is brightened with --stats" in outcome.log
    assert files_here() == before


def test_stats_on_a_whole_command_foretell_its_default_adjustment():
    def row(job):
        lines = cudakit(f"brighten-image {job} --stats").out.splitlines()
        return dict(zip(*(line.split("\t") for line in lines), strict=True))

    save("a.png", scene(1))
    foretold = row("a.png -o b.png")
    cudakit("brighten-image a.png -o b.png")
    assert foretold["after_brightness"] == row("b.png")["brightness"] != foretold["brightness"]


def test_every_file_has_an_adjustment_and_only_measured_ones_more():
    save("a.png", scene(1))
    done, failed = report("brighten-image a.png b.png --out-dir out --gamma 2", code=1)["files"]
    assert done["adjustment"] == failed["adjustment"] == NOTHING | {"gamma": 2}
    assert "before" not in done and "after" not in done


def test_much_clipping_gets_one_warning():
    for k in range(5):
        save(f"in/{k}.png", scene(k, 4))
    (warning,) = report("brighten-image in --out-dir out --factor 1.6")["warnings"]
    assert "--lift" in warning and "--auto" in warning and "4 other images" in warning
    assert report("brighten-image in --out-dir out --lift 3")["warnings"] == []


@pytest.mark.parametrize(
    "options, naming",
    [
        ("--auto --factor 2", "exclude"),
        ("--lift 1 --target 90", "exclude"),
        ("--match a.png --deflicker 5", "exclude"),
        ("--target 256", "--target"),
        ("--target nan", "--target"),
        ("--deflicker 1", "--deflicker"),
        ("--auto --shadows 1", "exclude"),
        ("--shadows -1", "--shadows"),
        ("--denoise much", "--denoise"),
        ("--factor 2 --bias 1", "--bias"),
        ("--lift 1 --max-stops 3", "--max-stops"),
        ("--auto --meter backdrop", "--meter"),
        ("--max-size 0", "--max-size"),
        ("--background #12345", "--background"),
        ("--strip exif", "--strip"),
    ],
)
def test_choices_that_mean_nothing_are_refused(options, naming):
    save("a.png", scene(1))
    refused(f"brighten-image a.png --out-dir out {options}", code=2, naming=naming)


def test_a_reference_that_cannot_be_measured_stops_the_batch():
    save("a.png", scene(1))
    Path("notes.txt").write_text("words")
    for name in "missing.jpg", "notes.txt":
        refused(f"brighten-image a.png --in-place --match {name}", code=1, naming=name)


def test_a_preview_shows_twelve_and_writes_only_itself():
    for k in range(30):
        save(f"in/{k:02}.png", np.full((40, 60, 3), (40 + k, 30, 20), "u1"))
    before = files_here()
    files = report("brighten-image in --target 110 --in-place --preview sheet.png")["files"]
    assert [file["input"] for file in (files[0], files[-1])] == ["in/00.png", "in/29.png"]
    assert len(files) == 12 and files_here().items() - before.items() == {
        ("sheet.png", Path("sheet.png").read_bytes())
    }
    colours = {
        colour for count, colour in Image.open("sheet.png").getcolors(1 << 20) if count > 1000
    }
    for file in files:
        pixel = load(file["input"])[:1, :1]
        assert tuple(pixel[0, 0]) in colours
        assert tuple(pngs.adjusted(pixel, 8, **file["adjustment"])[0, 0]) in colours
    assert "other.png" in cudakit("brighten-image in --preview other.png --dry-run").log
    assert not Path("other.png").exists()
    refused("brighten-image in --preview in/03.png", code=2, naming="not a sheet")
    refused(
        "brighten-image in -q --match sheet.png --preview in/04.png", code=2, naming="not a sheet"
    )
    refused("brighten-image in --preview sheet.pdf", code=2, naming=".png")


def large_areas(sheet):
    return [colour for count, colour in Image.open(sheet).getcolors(1 << 20) if count > 20_000]


@pytest.mark.parametrize("side", [600, 1200])
def test_a_preview_lights_the_shadows_and_flattens_as_the_run_does(side):
    picture = np.full((side, side, 4), (230, 225, 220, 255), "u1")
    picture[:, : side // 2] = 30, 20, 12, 255
    picture[: side // 4, side // 2 :] = 0
    save("a.png", picture)
    job = "brighten-image a.png --shadows 2 --background #0000ff -o b.png"
    cudakit(job)
    cudakit(f"{job} --preview sheet.png")
    for place in (-20, 20), (-20, -20), (20, -20):
        assert np.abs(np.array(large_areas("sheet.png")) - load("b.png")[place]).max(1).min() <= 1
    assert load("b.png")[-20, 20, 0] > 50


def test_a_preview_of_a_small_picture_does_not_brighten_its_dithering():
    save("a.png", (np.indices((900, 900, 3))[:2].sum(0) % 2 * 255).astype("u1"))
    cudakit("brighten-image a.png --exposure 2 --preview sheet.png")
    cudakit("brighten-image a.png --exposure 0.001 --preview same.png")
    middle = slice(300, 800)
    assert np.array_equal(load("sheet.png")[middle], load("same.png")[middle])


def test_a_preview_measures_every_frame_of_an_animation():
    dark, bright = (Image.new("RGB", (40, 30), (level, level // 2, 9)) for level in (10, 150))
    dark.save("a.png", save_all=True, append_images=[bright])
    for job in "--lift 1", "--shadows 2":
        shown, measured = (
            report(f"brighten-image a.png {job} {how}")["files"][0]["after"]
            for how in ("--preview sheet.png", "--stats")
        )
        assert shown == measured


def test_a_films_preview_follows_the_film():
    for k in range(10, 0, -1):
        save(f"film/{k}.png", np.full((40, 60, 3), (100, 100, 100 + k), "u1"))
    cudakit("brighten-image film --deflicker 3 --preview sheet.png")
    sheet = load("sheet.png")
    places = [np.flatnonzero((sheet == (100, 100, 100 + k)).all(2))[:1] for k in (1, 4, 7, 10)]
    assert np.all(np.diff(np.concatenate(places)) > 0) and all(map(len, places))


def test_a_sheet_among_the_images_is_replaced_and_changes_nothing():
    save("scans/a.tif", scene(1))
    for job in "--preview scans/sheet.png", "--preview scans/sheet.png", "--stats":
        files = report(f"brighten-image scans {job}")["files"]
        assert [file["input"] for file in files if file["status"] != "skipped"] == ["scans/a.tif"]


def test_stdin_cannot_serve_twice():
    for job in "- --stats --preview s.png", "- --match - -o x.png":
        refused(f"brighten-image {job}", code=2, naming="only once")


def exif_with(thumbnail, order, after):
    """A first directory with an orientation, a second with the thumbnail, and more after that."""
    head = {"<": b"II", ">": b"MM"}[order] + struct.pack(f"{order}HI", 42, 8)
    head += struct.pack(f"{order}HHHIHHI", 1, 0x112, 3, 1, 1, 0, 26)
    head += struct.pack(f"{order}HHHIIHHIII", 2, 0x201, 4, 1, 56, 0x202, 4, 1, len(thumbnail), 0)
    return head + thumbnail + after


@pytest.mark.parametrize("output", ["b.jpg", "b.png"])
@pytest.mark.parametrize(
    "order, after",
    [("<", b""), (">", b"a maker's note"), ("<", b"x" * 61_000)],
    ids=["last", "inside", "full"],
)
def test_the_exif_thumbnail_is_brightened_too(order, after, output, device):
    Image.fromarray(scene(1, 0.05, (160, 120))).save(small := io.BytesIO(), "JPEG", quality=90)
    old = exif_with(small.getvalue(), order, after)
    save("a.jpg", scene(1, 0.05, (320, 240)), exif=b"Exif\0\0" + old)
    cudakit(f"brighten-image a.jpg -o {output} --target 110 {device}")
    new = Image.open(output).info["exif"].removeprefix(b"Exif\0\0")
    start, length = (struct.unpack_from(f"{order}I", new, at)[0] for at in (36, 48))
    assert abs(brightness(io.BytesIO(new[start : start + length])) - brightness(output)) < 2
    assert new[:36] == old[:36] and new[len(old) - len(after) :].startswith(after)
    assert small.getvalue()[-200:] not in new


def test_a_damaged_thumbnail_is_kept_with_a_warning():
    exif = b"Exif\0\0" + exif_with(b"\xff\xd8\xff\xdb broken", "<", b"")
    save("a.jpg", scene(1), exif=exif)
    assert "thumbnail is left as it was" in cudakit("brighten-image a.jpg -o b.jpg").log
    assert Image.open("b.jpg").info["exif"] == exif
