from io import BytesIO

import numpy as np
import pytest
from PIL import Image

import kmeans_studio as ks
from kmeans_studio.animation.stillness import flat_areas
from kmeans_studio.formats.images.reading import read_image
from kmeans_studio.formats.images.writing import encode
from kmeans_studio.native.threads import THREADS_VARIABLE
from tests.animation.clips import (
    as_file,
    at_times_of,
    backdrop,
    film,
    in_pillow,
    indexed_gif,
    opaque,
    quantized,
    screen,
    shown,
    sticker,
    two_scenes,
)

FORMATS = ["gif", "png", "webp"]


def hex_of(colour):
    return "#" + bytes(colour).hex()


def assert_saved_as_shown(result):
    assert np.array_equal(at_times_of(result, *in_pillow(result.encode())), shown(result))


@pytest.mark.parametrize("format", FORMATS)
def test_thrift_saves_bytes(format):
    best, thrifty = (quantized(film(noise=2.5), format=format, thrift=thrift) for thrift in (0, 1))
    assert len(thrifty.encode()) < 0.6 * len(best.encode())
    assert thrifty.psnr > 31


def test_thrift_shrinks_a_still_gif():
    best, thrifty = (
        ks.quantize(film(1, noise=3, width=240, height=160)[0], format="gif", thrift=thrift) for thrift in (0, 1)
    )
    assert len(thrifty.encode()) < 0.8 * len(best.encode())
    assert np.array_equal(read_image(thrifty.encode()).frames, shown(thrifty))


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("dither", ["auto", "floyd-steinberg"])
def test_what_stands_still_does_not_flicker_and_nothing_leaves_a_trail(format, dither):
    result = quantized(film(noise=0), 16, format, dither=dither, one_palette=True)
    assert (result.frames[:, :40] == result.frames[0, :40]).all()
    assert (result.frames[-1, :, 20:50] == result.frames[0, :, 20:50]).all()


@pytest.mark.parametrize("format", FORMATS)
def test_a_slow_fade_is_followed(format):
    frames = opaque([backdrop(48, 32) - 0.75 * step for step in range(48)])
    errors = shown(quantized(frames, format=format, thrift=1, one_palette=True)).astype(int) - frames
    assert np.abs(errors[..., :3].mean(axis=(1, 2, 3))).max() < 7  # of a fade of 36 levels


@pytest.mark.parametrize("format", FORMATS)
def test_a_screen_is_exact_if_its_colours_fit_and_has_no_stale_panel_if_not(format):
    assert np.array_equal(shown(quantized(screen(), format=format, thrift=1)), screen())
    frames = screen(inks=300)
    plain = shown(quantized(frames, 128, format, thrift=1, lock="#1e1e1e"))[:, 56:60, 30:90]
    assert (plain == plain[:, :1, :1]).all()
    assert (plain[1::2] != plain[::2]).any()


@pytest.mark.parametrize("format", FORMATS)
def test_locked_colours_stay_exact(format):
    frames = film()
    for number, frame in enumerate(frames):
        frame[10, number:90:3, :3] = (140, 110, 70)
    result = quantized(frames, 32, format, thrift=1, lock="#8c6e46")
    locked = (frames == (140, 110, 70, 255)).all(axis=-1)
    assert np.array_equal(shown(result)[locked], frames[locked])


def test_a_protected_area_keeps_more_of_its_look():
    frames = film(noise=0.5, tint=(0.7, 0.7, 0.7))
    mask = np.zeros(frames.shape[1:3], np.uint8)
    mask[:32] = 255
    results = quantized(frames), quantized(frames, thrift=1, protect=mask), quantized(frames, thrift=1)
    best, protected, ordinary = (((shown(result).astype(int) - frames)[:, :32] ** 2).mean() for result in results)
    assert protected - best < 0.5 * (ordinary - best)


@pytest.mark.parametrize("options", [{"dither": "none"}, {"strength": 0}, {"min_region": 9, "thrift": 1}])
def test_labelling_treats_each_frame_as_a_still(options):
    frames = film()
    result = quantized(frames, 8, one_palette=True, **options)
    alone = ks.quantize(frames[5], palette=result.to_palette(), **options)
    assert np.array_equal(result.frames[5], alone.indices)


@pytest.mark.parametrize("format", FORMATS)
def test_a_new_scene_gets_new_colours(format):
    frames = two_scenes()
    result = quantized(frames, 16, format)
    assert [scene.frames for scene in result.scenes] == [range(5), range(5, 10)]
    assert all(len(np.unique(frame.reshape(-1, 4), axis=0)) <= 16 for frame in shown(result))
    assert result.psnr > quantized(frames, 16, format, one_palette=True).psnr + 2
    assert len(quantized(film(), 16, format).scenes) == 1


def test_a_batch_reports_the_k_of_a_scene(tmp_path):
    quantized(two_scenes(), 64, "gif").save(tmp_path / "in.gif")
    (outcome,) = ks.quantize_files(tmp_path / "in.gif", 6)
    assert (outcome.as_json()["k"], len(outcome.palette) > 6) == (6, True)


def test_the_figures_and_labels_of_several_scenes_are_true(tmp_path):
    frames = two_scenes()
    result = quantized(frames, 6)
    error = ((shown(result).astype(float) - frames)[..., :3] ** 2).mean()
    assert result.psnr == pytest.approx(10 * np.log10(255**2 / error), abs=0.01)
    assert result.counts.tolist() == np.bincount(result.frames.ravel()).tolist()
    assert np.array_equal(result.palette[result.frames], read_image(result.encode()).frames)
    assert np.array_equal(result.to_pil().convert("RGBA"), result.palette[result.indices])

    result.save_labels(tmp_path / "labels.npy")
    labels = np.load(tmp_path / "labels.npy")
    assert np.array_equal(np.array(result.to_palette().colours)[labels], shown(result))
    masks = result.save_masks(tmp_path)
    assert len(masks) == 12
    assert np.array_equal(read_image(masks[8]).frames[..., 0] > 0, labels == 8)


def test_frames_that_each_fit_k_stay_exact():
    frames = screen(inks=8)
    frames[3:, ..., :3] //= 2
    assert np.array_equal(shown(quantized(frames, 12)), frames)


@pytest.mark.parametrize("format", ["gif", "png"])
def test_a_given_palette_keeps_its_table(format):
    frames = film(2, noise=15, width=200, height=120)  # enough to fill a dictionary
    colours = quantized(film(), 40).palette[::-1]
    for table in (colours, np.repeat(colours, 6, axis=0)):
        result = quantized(frames, format=format, palette=",".join(map(hex_of, table)), thrift=0.3)
        assert Image.open(BytesIO(result.encode())).getpalette()[: 3 * len(table)] == table[:, :3].ravel().tolist()
        assert_saved_as_shown(result)


def test_edits_reach_the_saved_codes():
    frames = film()
    plain = quantized(frames, 128, one_palette=True)
    moving, other = (hex_of(plain.palette[plain.frames[3, 48, x]]) for x in (30, 80))
    assert plain.patches
    for edit in ({"order": "hue"}, {"recolour": f"{moving}={other}"}, {"recolour": f"{moving}=#00000000"}):
        assert_saved_as_shown(quantized(frames, 128, **edit))


def test_a_flat_area_is_found_up_to_its_edges():
    frame = np.arange(400, dtype=np.uint32).reshape(20, 20)
    frame[5:12, 6:15] = 1000
    assert np.array_equal(flat_areas(frame)[1:-1, 1:-1], (frame == 1000)[1:-1, 1:-1])


@pytest.mark.parametrize("format", FORMATS)
def test_translucent_frames_play_as_shown(format):
    frames = sticker(film())
    frames[:, 30:, :, 3] //= 2
    assert_saved_as_shown(quantized(frames, 32, format, thrift=0.5))


@pytest.mark.parametrize("format", FORMATS)
def test_repeated_frames_merge_unless_browsers_would_play_that_differently(format):
    indices = np.zeros((6, 4, 4), np.uint8)
    indices[2:, 0] = 1
    palette = opaque([(0, 0, 0), (9, 9, 9)])
    data = encode(indices, palette, format, durations=(30, 40, 0, 0, 60_000, 60_000))
    assert read_image(data).durations == (70, 0, 0, 60_000, 60_000)


def test_a_frame_that_is_not_worth_painting_is_left_out():
    frames = np.repeat(film(1), 6, axis=0)
    frames[1::2, 20, 20, 0] += 1
    frames[5] = frames[5, ::-1]
    result = quantized(frames, 64, thrift=1)
    assert in_pillow(result.encode())[1] == [250, 50]


def test_the_bytes_do_not_depend_on_the_threads(monkeypatch):
    source = as_file(film(2, width=400, height=200))
    files = set()
    for threads in ("1", "3"):
        monkeypatch.setenv(THREADS_VARIABLE, threads)
        files.add(ks.quantize(source, format="gif", thrift=0.3).encode())
    assert len(files) == 1


@pytest.mark.parametrize("k", [256, 120, 60, 20])
def test_a_gif_that_was_coded_with_loss_does_not_grow(k):
    source = quantized(film(noise=6, width=160), 128, thrift=0.6).encode()
    result = ks.quantize(source, k)
    assert len(result.encode()) <= len(source)
    assert all(len(scene.palette) <= k for scene in result.scenes)
    assert_saved_as_shown(result)


def test_two_small_movers_on_noise_cost_little_more_than_the_noise():
    rng = np.random.default_rng(0)
    colours = opaque(rng.uniform(0, 255, (120, 3)))
    frames = np.repeat(colours[rng.integers(120, size=(1, 96, 96))], 12, axis=0)
    for number, frame in enumerate(frames):
        frame[:6, 3 * number : 3 * number + 6] = frame[-6:, 80 - 3 * number : 86 - 3 * number] = colours[0]
    assert len(quantized(frames, 64).encode()) < len(indexed_gif(frames))


def test_the_movers_of_the_corpus_do_not_grow(corpus):
    path = corpus / "faults" / "two-movers.gif"
    assert len(ks.quantize(path, 64).encode()) <= path.stat().st_size


@pytest.mark.parametrize("seed", range(24))
def test_any_small_animation_is_saved_as_it_is_shown(seed):
    rng = np.random.default_rng(seed)
    height, width = rng.choice([1, 2, 5, 33], 2)
    frames = two_scenes()[:, 64 - height :, :width].copy()
    for frame in frames[rng.integers(12) :]:
        frame[rng.integers(height) :, rng.integers(width) :] = 0
    frames[0, 0, 0] = (255, 0, 255, 255)
    source = as_file(frames, rng.choice([20, 50, 1000], len(frames)))
    for format in FORMATS:
        assert_saved_as_shown(ks.quantize(source, int(rng.choice([2, 9, 64, 256])), format=format, thrift=seed % 3 / 2))


def test_a_goal_that_one_palette_misses_gets_a_palette_for_each_frame():
    rng = np.random.default_rng(0)
    inks = rng.integers(256, size=(6, 280, 3))
    frames = opaque(np.array([ink[rng.integers(280, size=(32, 48))] for ink in inks]))
    frames[:, :16] = frames[0, :16, :1]
    source = as_file(frames)
    usual = ks.quantize(source, format="gif")
    goal = ks.quantize(source, format="gif", quality=usual.quality + 1)
    assert len(usual.scenes) < len(goal.scenes) == 6
    assert_saved_as_shown(goal)
