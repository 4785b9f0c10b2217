"""The table of nearest entries, the poster's vote and the absorbing of regions, against plain versions."""

import numpy as np
import pytest
from scipy import ndimage

from kmeans_studio.imaging import lookup, poster
from kmeans_studio.imaging.binning import count_in_bins
from kmeans_studio.imaging.colour import OPAQUE, SPACES, pack, points_of, unpack
from kmeans_studio.imaging.regions import absorb_small_regions
from kmeans_studio.imaging.rendering import canonical
from kmeans_studio.jobs import finish
from tests.making import photo


def packed(rgb):
    return pack(np.dstack([rgb, np.full(rgb.shape[:2], 255, np.uint8)]))


def some_colours(count):
    return canonical(np.random.default_rng(count).integers(OPAQUE, 2**32, count, np.uint32))


@pytest.mark.parametrize("space", SPACES.values(), ids=SPACES)
def test_the_table_gives_each_pixel_its_nearest_entry(space):
    pixels = packed(photo(1003, 701) // 2 + 60)
    colours = some_colours(200)
    job = lookup.nearest_entries(pixels, colours, space)
    assert next(job).stage == "Mapping colours"  # the table's own stage
    indices = finish(job).ravel()
    probes = np.r_[0 : pixels.size : 197, -40:0]
    errors = ((points_of(pixels.ravel()[probes], space)[:, None] - points_of(colours, space)) ** 2).sum(2)
    assert errors[np.arange(len(probes)), indices[probes]] == pytest.approx(errors.min(1), rel=1e-3)


def test_each_bin_has_the_count_and_the_mean_of_its_pixels():
    image = photo(90, 70)
    image[:20] = (9, 200, 77)  # long runs are counted at a stroke
    pixels = packed(image).ravel()
    bins = count_in_bins(pixels, step=1, depth=4, room=5000)
    keys = pixels & 0xF0F0F0
    assert len(bins.colours) == len(np.unique(keys))
    for colour, count in zip(bins.colours, bins.counts, strict=True):
        members = pixels[keys == colour & 0xF0F0F0]
        assert count == len(members)
        assert np.abs(unpack(members).mean(0) - unpack(np.array([colour]))).max() <= 0.5


@pytest.mark.parametrize(("count", "radius", "shape"), [(3, 3, (200, 410)), (20, 5, (31, 17)), (4, 9, (5, 3))])
def test_the_vote_agrees_with_a_plain_filter(count, radius, shape):
    rng = np.random.default_rng(count)
    indices = rng.integers(0, count, shape, np.uint8)
    tent = radius - np.abs(np.arange(1 - radius, radius))
    votes = [
        ndimage.convolve((indices == entry).astype(int), np.outer(tent, tent), mode="nearest") for entry in range(count)
    ]
    winners = finish(poster._vote(indices, radius, np.zeros((count, count))))
    assert (np.take_along_axis(np.array(votes), winners[None], 0)[0] >= np.max(votes, 0) - 1).all()


@pytest.mark.parametrize("seed", range(6))
def test_no_small_region_is_left_and_no_large_one_changes(seed):
    def region_sizes(labels):
        sizes = np.zeros(labels.shape, int)
        for entry in np.unique(labels):
            regions, _ = ndimage.label(labels == entry)
            sizes += np.bincount(regions.ravel())[regions] * (regions > 0)
        return sizes

    least = 3 + 7 * seed
    before = (photo(70, 50, seed)[..., 0] // 32).astype(np.uint8)
    after = before.copy()
    finish(absorb_small_regions(after, some_colours(8), least))
    assert region_sizes(before).min() < least <= region_sizes(after).min()
    assert (after == before)[region_sizes(before) >= least].all()


def test_a_small_region_takes_the_closest_colour_that_it_touches():
    colours = packed(np.array([[[0, 0, 0], [200, 200, 200], [255, 255, 255]]], np.uint8))[0]
    labels = np.array([[0, 0, 0, 0, 1, 2, 2, 2]], np.uint8)
    finish(absorb_small_regions(labels, colours, 2))
    assert labels.tolist() == [[0, 0, 0, 0, 2, 2, 2, 2]]
