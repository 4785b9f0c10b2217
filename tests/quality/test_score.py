"""SSIMULACRA 2 against a plain version of itself, and against values from the `ssimulacra2` package."""

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from kmeans_studio import srgb
from kmeans_studio.errors import SettingsError
from kmeans_studio.picture import Picture
from kmeans_studio.quality import Reference, pooling, score, score_frames, score_pictures


def waves(height, width):
    y, x = np.mgrid[:height, :width]
    channels = [np.sin(x / 9 + y / 23), np.sin(x * y / 900), np.cos(y / 5) * np.sin(x / 31), np.ones_like(x)]
    return np.rint(127.5 + 127.5 * np.stack(channels, axis=-1)).astype(np.uint8)


def coarse(pixels, step):
    result = pixels.copy()
    result[..., :3] = pixels[..., :3] // step * step + step // 2
    return result


def plain_score(source, result):
    def opponents(light):
        mix = [[0.3, 0.622, 0.078], [0.23, 0.692, 0.078], [0.24342269, 0.20476744, 0.55180987]]
        long, medium, short = np.moveaxis(np.cbrt(light @ np.transpose(mix) + 0.00379307) - np.cbrt(0.00379307), 2, 0)
        lightness = (long + medium) / 2
        return np.stack([7 * (long - medium) + 0.42, lightness + 0.01, short - lightness + 0.55])

    def blur(planes):
        return gaussian_filter(planes, 1.5, radius=5, mode=("reflect", "constant"), axes=(1, 2))

    def halved(light):
        light = np.pad(light, ((0, len(light) % 2), (0, light.shape[1] % 2), (0, 0)), mode="edge")
        return (light[::2, ::2] + light[1::2, ::2] + light[::2, 1::2] + light[1::2, 1::2]) / 4

    lights = [srgb.to_linear(pixels[..., :3] / 255) for pixels in (source, result)]
    means = []
    while len(means) < 6 and min(lights[0].shape[:2]) >= 8:
        a, b = map(opponents, lights)
        mean_a, mean_b = blur(a), blur(b)
        covariance = blur(a * b) - mean_a * mean_b
        variances = blur(a * a + b * b) - mean_a**2 - mean_b**2
        structure = 1 - (1 - (mean_a - mean_b) ** 2) * (2 * covariance + 0.0009) / (variances + 0.0009)
        edges = (1 + abs(b - mean_b)) / (1 + abs(a - mean_a)) - 1
        errors = np.maximum(np.stack([structure, edges, -edges], axis=1), 0)
        means.append(np.stack([errors.mean((2, 3)), (errors**4).mean((2, 3))], axis=1))
        lights = [halved(light) for light in lights]
    return pooling.pooled(np.array(means))


@pytest.mark.parametrize("size", [(8, 8), (15, 33), (64, 17), (131, 250), (257, 259), (531, 226)])
@pytest.mark.parametrize("step", [2, 32])
def test_it_agrees_with_the_plain_version(size, step):
    source = waves(*size)
    result = coarse(source, step)
    assert score(source, result) == pytest.approx(plain_score(source, result), abs=0.02)


@pytest.mark.parametrize(
    ("size", "step", "published"), [((300, 261), 4, 94.943), ((300, 261), 32, 56.427), ((50, 90), 64, 26.074)]
)
def test_it_agrees_with_the_package(size, step, published):
    source = waves(*size)
    assert score(source, coarse(source, step)) == pytest.approx(published, abs=0.02)


def test_a_reference_gives_the_same_scores_again_and_again():
    source = waves(300, 270)
    reference = Reference(source)
    for step in (4, 32, 4):
        assert reference.score(coarse(source, step)) == score(source, coarse(source, step))
    assert reference.score(source) == 100


def test_alpha_is_judged_on_the_worse_ground():
    source = waves(240, 240)
    source[..., 3] = np.arange(240)
    result = coarse(source, 16)
    grounds = [score(*(srgb.on_matte(x, (level,) * 3) for x in (source, result))) for level in (0, 255)]
    assert abs(grounds[0] - grounds[1]) > 0.3
    assert score(source, result) == min(grounds)


def test_lost_alpha_counts_and_hidden_colour_does_not():
    opaque = waves(240, 240)
    opaque[:100, :, :3] = 0
    clear = opaque.copy()
    clear[:100, :, 3] = 0
    hiding = clear.copy()
    hiding[:100, :, :3] = 99
    assert score(clear, hiding) == 100
    assert score(clear, opaque) < 0
    assert score(opaque, clear) < 0


@pytest.mark.parametrize("size", [(1, 1), (3, 7), (1, 5000), (900, 2)])
def test_tiny_pictures_are_ranked_sensibly(size):
    source = waves(*size)
    wrong = source ^ np.array([128, 128, 128, 0], np.uint8)
    assert score(source, source) == 100
    assert 100 > score(source, coarse(source, 2)) > 80 > 50 > score(source, wrong)


def test_pictures_of_different_sizes_are_refused():
    with pytest.raises(SettingsError, match="20 × 10 and 10 × 20"):
        score(waves(10, 20), waves(20, 10))


def test_frames_are_matched_by_time():
    first = waves(40, 40)
    last = first[::-1].copy()
    source = Picture(np.stack([first, first, last]), durations=(100, 100, 600))
    merged = Picture(np.stack([first, last]), durations=(200, 600))
    late = Picture(np.stack([first, last]), durations=(100, 700))
    assert score_pictures(source, merged) == (100, 100)

    found = score_pictures(source, late)
    assert found.worst == score(first, last)
    assert found.mean == pytest.approx((7 * 100 + found.worst) / 8)
    assert found.worst < found.overall < found.mean


def test_a_long_animation_can_be_judged_on_some_frames():
    frames = np.stack([waves(16, 16)] * 9)
    asked = []
    score_frames(frames, lambda number: asked.append(number) or frames[number], most_frames=3)
    assert sorted(asked) == [0, 4, 8]
