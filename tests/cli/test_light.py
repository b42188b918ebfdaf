"""The adjustments that read a whole pixel, or its neighbours: lift, shadows and denoising."""

import struct
from pathlib import Path

import numpy as np
import pngs
import pytest
from harness import cudakit, files_here, refused, report
from PIL import Image
from scenes import as_options, backlit, hue, load, save, scene

LOCAL = "--exposure 0.5 --lift 0.5 --shadows 2 --denoise 6"


def result(samples, options):
    save("a.png", samples)
    cudakit(f"brighten-image a.png -o b.png --verify {options}")
    return load("b.png")


def noisy(samples, deviation):
    noise = np.random.default_rng(1).normal(0, deviation, samples.shape)
    return np.clip(samples + noise + 0.5, 0, 255).astype("u1")


@pytest.mark.parametrize("depth", [8, 16])
@pytest.mark.parametrize("stops", [{"lift": 2.5}, {"lift": -1}, {"exposure": 1, "lift": 1}])
def test_a_pixels_channels_share_one_lift(depth, stops, device):
    samples = pngs.noise(1, 100, 100, 3, depth)
    Path("a.png").write_bytes(pngs.build(samples, depth))
    cudakit(f"brighten-image a.png -o b.png --verify {as_options(stops)} {device}")
    errors = pngs.decode(Path("b.png").read_bytes()) - pngs.adjusted(
        samples, depth, **stops
    ).astype(int)
    assert np.abs(errors).max() <= 1 and abs(errors.mean()) < 0.02


@pytest.mark.parametrize("options", ["--lift 2", "--shadows 3", "--auto", "--target 120"])
def test_an_orange_lamp_stays_orange(options, device):
    samples = scene(1, 0.1, (160, 120))
    samples[50:70, 70:90] = lamp = (250, 140, 30)
    assert abs(hue(result(samples, f"{options} {device}")[60, 80]) - hue(lamp)) < 2


@pytest.mark.parametrize("options", ["--shadows 3", "--auto"])
def test_a_backlit_room_is_lit_and_its_window_kept(options, device):
    before = backlit()
    after = result(before, f"{options} {device}")
    assert after[:, :100].mean() > 1.8 * before[:, :100].mean()
    assert np.abs(after[40:120, 125:] - before[40:120, 125:].astype(int)).max() <= 6


def test_shadows_leave_no_halo_and_no_grey_black():
    samples = np.full((300, 400, 3), 35, "u1")
    samples[:, 200:] = 200
    samples[10:20, 10:20] = 0
    after = result(samples, "--shadows 3")
    row = after[200, :, 0]
    assert row[0] > 70 and np.ptp(row[:197]) <= 3 and np.ptp(row[200:]) <= 3
    assert not after[10:20, 10:20].any()


def test_shadows_look_the_same_at_any_resolution():
    small = backlit()
    large = result(small.repeat(6, axis=0).repeat(6, axis=1), "--shadows 3")
    assert np.abs(large[3::6, 3::6] - result(small, "--shadows 3").astype(int)).mean() < 1


@pytest.mark.parametrize("amount", ["6", "auto"])
def test_denoising_smooths_noise_and_keeps_an_edge(amount, device):
    clean = np.full((200, 200, 3), 70, "u1")
    clean[:, 100:] = 150
    errors = result(noisy(clean, 6), f"--denoise {amount} {device}") - clean.astype(float)
    assert errors.std() < 2.5
    assert np.abs(errors.mean(axis=(0, 2))).max() < 1.5


@pytest.mark.parametrize("deviation", [0, 4, 10])
def test_the_noise_is_measured_after_the_gain(deviation):
    save("a.png", noisy(np.full((200, 200, 3), 60), deviation / 2))
    file = report("brighten-image a.png --stats --factor 2 --denoise auto")["files"][0]
    assert file["adjustment"]["denoise"] == pytest.approx(deviation, rel=0.15)


def test_auto_denoises_a_very_dark_photo_unless_told_not_to(device):
    dark = noisy(np.tile(np.linspace(10, 25, 200)[None, :, None], (150, 1, 3)), 1.5)
    raw, smooth = (result(dark, f"--auto {option} {device}") for option in ("--denoise 0", ""))
    assert smooth.mean() > 90
    assert smooth.std(axis=0).mean() < raw.std(axis=0).mean() / 2


@pytest.mark.parametrize("suffix", [".png", ".jpg"])
def test_auto_keeps_its_own_results_and_reports_how_it_made_them(suffix, device):
    for k, samples in enumerate([backlit(), *(noisy(scene(k, 0.5**k), 1) for k in range(1, 5))]):
        save(f"in/{k}{suffix}", samples, quality=92)
    for file in report(f"brighten-image in --auto --out-dir once {device}")["files"]:
        cudakit(f"brighten-image {file['input']} -o again{suffix} {as_options(file['adjustment'])}")
        assert np.array_equal(load(f"again{suffix}"), load(file["output"]))
        assert load(file["output"]).mean() > load(file["input"]).mean() + 10
    cudakit(f"brighten-image once --auto --out-dir twice {device}")
    assert files_here("twice") == files_here("once")


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize("depth", [8, 16])
def test_every_kind_and_size_has_the_cpus_pixels_at_every_block(channels, depth, device):
    Path("in").mkdir()
    for height, width in (1, 1), (1, 70), (70, 1), (45, 131):
        samples = pngs.noise(height, height, width, channels, depth) // 3
        Path(f"in/{height}x{width}.png").write_bytes(pngs.build(samples, depth))
    cudakit(f"brighten-image in --out-dir cpu {LOCAL} --device cpu --threads 1")
    for block in "", "--block 32x4":
        cudakit(f"brighten-image in --out-dir out {LOCAL} {block} --verify {device}")
        for name, file in files_here("out").items():
            found, source = pngs.decode(file), pngs.decode(Path("in", name).read_bytes())
            assert np.array_equal(found, pngs.decode(Path("cpu", name).read_bytes()))
            assert np.array_equal(found[..., -1], source[..., -1]) == (channels in (2, 4))


@pytest.mark.parametrize("suffix", [".tif", ".webp", ".bmp", ".tga", ".ppm"])
def test_every_lossless_format_gives_the_same_pixels(suffix):
    save(f"a{suffix}", backlit(), lossless=True)
    cudakit(f"brighten-image a{suffix} --in-place {LOCAL} --verify")
    assert np.array_equal(load(f"a{suffix}"), result(backlit(), LOCAL))


def test_hidden_colours_do_not_leak_into_visible_ones():
    results = []
    for hidden in 0, 255:
        samples = np.dstack([scene(1, 0.2), np.full((48, 64), 255, "u1")])
        samples[:, 30:] = (hidden, hidden, hidden, 0)
        results.append(result(samples, LOCAL)[:, :30])
    assert np.array_equal(*results)


@pytest.mark.parametrize("suffix", [".png", ".tif", ".bmp"])
def test_a_palette_is_kept_by_lift_and_refused_in_place_by_shadows(suffix):
    image = Image.fromarray(backlit()).quantize(200)
    image.save(name := f"palette{suffix}")
    shown = np.asarray(image.convert("RGB"))
    cudakit(f"brighten-image {name} -o c{suffix} --lift 2")
    assert Image.open(f"c{suffix}").mode == "P"
    assert np.array_equal(Image.open(f"c{suffix}").convert("RGB"), result(shown, "--lift 2"))
    refused(f"brighten-image {name} --in-place --shadows 2 -q", code=1, naming="palette")
    assert "palette" in cudakit(f"brighten-image {name} -o c{suffix} --shadows 2").log
    assert np.array_equal(load(f"c{suffix}"), result(shown, "--shadows 2"))


def test_a_colour_key_stays_transparent():
    samples = scene(1, 0.3).astype("u2")
    samples[:20] = 9
    key = [(b"tRNS", struct.pack(">3H", 9, 9, 9))]
    Path("a.png").write_bytes(pngs.build(samples, before=key))
    cudakit(f"brighten-image a.png -o b.png {LOCAL}")
    alpha = np.asarray(Image.open("b.png").convert("RGBA"))[..., 3]
    assert np.array_equal(alpha == 0, (samples == 9).all(axis=2))


@pytest.mark.parametrize("suffix", [".png", ".webp"])
def test_an_animation_does_not_flicker(suffix):
    """Each later frame is stored as the small part that changed."""
    frames = [backlit() for _ in range(4)]
    for k, frame in enumerate(frames):
        frame[60:80, 10 + 20 * k :][:, :20] = 250
    first, *rest = map(Image.fromarray, frames)
    first.save(f"a{suffix}", save_all=True, append_images=rest, lossless=True, duration=70, loop=3)
    cudakit(f"brighten-image a{suffix} -o b{suffix} --shadows 3 --verify")
    film, shown = Image.open(f"b{suffix}"), []
    for k in range(4):
        film.seek(k)
        shown.append(np.asarray(film.convert("RGB")))
        assert (film.info["duration"], film.info["loop"]) == (70, 3)
    still = np.ptp(frames, axis=0).max(axis=2) == 0
    assert np.ptp(shown, axis=0)[still].max() == 0
    assert shown[0][still].mean() > frames[0][still].mean() + 10


def test_a_journal_tells_these_jobs_apart():
    save("in/a.png", backlit())
    job = "brighten-image in --out-dir out --journal j --shadows 1"
    assert [report(job)["files"][0]["status"] for _ in range(2)] == ["ok", "skipped"]
    for more in "--denoise 3", "--max-size 99", "--strip gps", "--background white":
        assert "another job" in cudakit(f"{job} {more}", code=2).log


def test_a_low_key_portrait_keeps_its_dark_ground():
    samples = scene(1, 0.15, (160, 120))
    samples[40:70, 60:85] = (200, 150, 120)
    lit = result(samples, "--auto")
    assert samples.mean() + 10 < lit.mean() < 80
    assert np.array_equal(result(lit, "--auto"), lit)
