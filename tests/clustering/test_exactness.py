"""The tuned kernels against plain NumPy in float64."""

import numpy as np
import pytest

import kmeans_studio as ks
from kmeans_studio.clustering import elkan
from kmeans_studio.clustering.fitting import fit
from kmeans_studio.clustering.nearest import distances, nearest, squared_errors, tally
from kmeans_studio.clustering.samples import Samples
from kmeans_studio.clustering.seeding import starting_centers
from kmeans_studio.clustering.splitting import split_centers
from kmeans_studio.jobs import finish
from kmeans_studio.settings.fit import FitSettings
from tests.making import blobs


def gaps(points, centers):
    return np.stack([((points - center) ** 2).sum(1) for center in np.asarray(centers, float)], 1)


def assert_nearest(points, centers, labels):
    table = gaps(points, centers)
    assert (table[np.arange(len(points)), labels] <= table.min(1) * (1 + 1e-14)).all()


def awkward(seed):
    """Points of some size, type and shape that is hard on float32, and some centres to start from."""
    rng = np.random.default_rng(seed)
    count = rng.choice([50, 65, 257, 700])
    dimensions = rng.choice([1, 3, 5, 8, 13, 24, 33, 100])
    points = blobs(count, dimensions, 5, seed, 2.0)
    match seed % 7:
        case 1:
            points = rng.integers(0, 3, points.shape).astype(float)  # exact ties
        case 2:
            points += 1e4
        case 3:
            points *= 10.0 ** rng.choice([-30, -9, 9, 30])
        case 4:
            points[0] = 1e7
        case 5:
            points = blobs(count, dimensions, 3, seed, 1e-4)  # several centres within float32's rounding error
    points = points.astype(rng.choice([np.float32, np.float64]))
    start = points[rng.choice(count, rng.choice([1, 2, 8, 9, 40]), replace=False)].astype(float)
    if seed % 7 == 6:
        start[-1] = 10.0 ** rng.choice([3, 19, 25, 60])
    return points, start


@pytest.mark.parametrize("seed", range(70))
def test_every_iteration_is_that_of_exact_arithmetic(seed, monkeypatch):
    if seed % 3 == 0:
        monkeypatch.setattr(elkan, "_BOUNDS_BYTES", 2000)  # so that groups take several panels
    points, start = awkward(seed)
    weights = np.random.default_rng(seed).integers(1, 4, len(points))
    fits = [
        finish(fit(Samples(points, weights), FitSettings(k=len(start), init=start, algorithm=algorithm, tol=0)))
        for algorithm in ("lloyd", "elkan")
    ]
    for found in fits:
        assert_nearest(points, found.centers, found.labels)
        true = [gaps(points, step.centers).min(1) @ weights for step in found.history]
        assert [step.inertia for step in found.history] == pytest.approx(true, rel=1e-6, abs=1e-20 * true[-1] + 1e-99)
        assert (np.diff(true) <= 1e-12 * np.array(true[1:])).all()
    if seed % 7 != 1:  # the two add up in different orders, so means can differ in the last bit and part a tie
        assert (fits[0].labels == fits[1].labels).all()


@pytest.mark.parametrize("seed", range(70))
def test_one_off_passes(seed):
    points, centers = awkward(seed)
    labels = nearest(points, centers)
    assert_nearest(points, centers, labels)
    table = gaps(points, centers)
    np.testing.assert_allclose(distances(points, centers) ** 2, table, 1e-12)
    np.testing.assert_allclose(squared_errors(points, labels, centers), table.min(1), 1e-12)
    totals = tally(points, np.ones(len(points)), labels, centers)
    np.testing.assert_allclose(totals.error, np.bincount(labels, table.min(1), len(centers)), 1e-12)
    samples = Samples(points)
    assert (samples.low == points.min(0)).all() and (samples.high == points.max(0)).all()
    np.testing.assert_allclose(samples.variances, points.var(0, dtype=float), 1e-9)


@pytest.mark.parametrize("dimensions", [2, 30, 768])
def test_points_a_hair_from_the_border(dimensions):
    rng = np.random.default_rng(0)
    centers = rng.normal(size=(2, dimensions))
    across = centers[1] - centers[0]
    along = rng.normal(size=(300, dimensions))
    along -= np.outer(along @ across / (across @ across), across)
    sides = rng.integers(2, size=300)
    points = centers.mean(0) + along + np.outer(sides - 0.5, across) * 1e-10
    assert (nearest(points, centers) == sides).all()


@pytest.mark.parametrize("far", [1e10, 1e19, 1e25, 1e40, 1e140])
def test_points_far_outside_the_centres(far):
    rng = np.random.default_rng(0)
    for dimensions in (2, 40):
        centers = rng.normal(size=(11, dimensions))
        points = rng.normal(size=(70, dimensions)) * far
        assert_nearest(points, centers, nearest(points, centers))


@pytest.mark.parametrize("algorithm", ["lloyd", "elkan"])
@pytest.mark.parametrize("offset", [0, 1e5])
def test_float32_stays_float32_with_labels_and_inertia_to_match(algorithm, offset):
    points = (blobs(3000, 30, 3, spread=0.5) + offset).astype(np.float32)
    assert np.shares_memory(Samples(points).points, points)
    model = ks.KMeans(20, init=points[:20], algorithm=algorithm).fit(points)
    assert model.cluster_centers_.dtype == model.transform(points).dtype == np.float32
    assert_nearest(points, model.cluster_centers_, model.labels_)
    assert model.inertia_ == pytest.approx(gaps(points, model.cluster_centers_).min(1).sum(), rel=1e-9)


def test_greedy_seeding_is_that_of_the_paper():
    points = blobs(500, 6, 9, spread=2)
    weights = np.random.default_rng(1).integers(0, 5, 500)
    found = finish(starting_centers(Samples(points, weights), FitSettings(k=9), np.random.default_rng(0)))

    lots = np.random.default_rng(0).random((9, 4))
    seeds = [points[weights.cumsum().searchsorted(lots[0, 0] * weights.sum())]]
    for draws in lots[1:]:
        cumulative = (gaps(points, seeds).min(1) * weights).cumsum()
        trials = points[cumulative.searchsorted(draws * cumulative[-1])]
        seeds.append(min(trials, key=lambda trial: gaps(points, [*seeds, trial]).min(1) @ weights))
    assert (found == seeds).all()


def test_splitting_cuts_the_widest_cluster_across_its_principal_axis():
    points = blobs(400, 3, 400) * [9, 2, 0.3]

    def principal(cluster):
        values, vectors = np.linalg.eigh(np.cov(cluster.T, ddof=0) * len(cluster))
        return values[-1], vectors[:, -1]

    clusters = [points]
    for _ in range(3):
        widest = clusters.pop(np.argmax([principal(cluster)[0] for cluster in clusters]))
        side = (widest - widest.mean(0)) @ principal(widest)[1] > 0
        clusters += [widest[side], widest[~side]]
    means = np.array([cluster.mean(0) for cluster in clusters])
    assert np.sort(split_centers(Samples(points), 4), 0) == pytest.approx(np.sort(means, 0), abs=1e-3)


@pytest.mark.parametrize(
    "call",
    [
        lambda points: nearest(points, np.ones((2, 3))),
        lambda points: nearest(points, np.ones((0, 30))),
        lambda points: nearest(points[0], points),
        lambda points: distances(points, np.ones((2, 3))),
        lambda points: squared_errors(points, np.full(9, 2), points[:2]),
        lambda points: squared_errors(points, np.zeros(8, int), points[:2]),
        lambda points: tally(points, np.ones(8), np.zeros(9, int), points[:2]),
        lambda points: tally(points, np.ones(9), np.full(9, -1), points[:2]),
        lambda points: Samples(points, np.ones(8)),
        lambda points: finish(fit(Samples(points), FitSettings(k=2), fixed=np.ones((1, 3)))),
        lambda points: finish(fit(Samples(points[:0]), FitSettings(k=2))),
    ],
)
def test_no_kernel_sees_an_array_of_the_wrong_shape(call):
    with pytest.raises(ks.SettingsError):
        call(blobs(9, 30, 2))


def test_an_unused_start_beyond_float32_is_dropped():
    points = np.array([[0], [0], [5]], np.float32)
    with pytest.warns(UserWarning, match="2 of the 3"):
        model = ks.KMeans(3, init=[[0], [5], [1e60]]).fit(points)
    assert (model.cluster_centers_.ravel().tolist(), model.inertia_) == ([0, 5], 0)
