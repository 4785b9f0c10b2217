import pickle

import numpy as np
import pytest
from sklearn import datasets, metrics

import kmeans_studio as ks
from benchmarks import point_sets
from tests.making import SEVEN, blobs


def verdict(points, **options):
    found = ks.choose_k(points, **options)
    return found.elbow, found.stands_out


@pytest.mark.parametrize("k", [2, 3, 5, 9, 30])
def test_separate_blobs(k):
    points = blobs(60 * k, 5, k, seed=k)
    found = ks.choose_k(points)
    assert (found.elbow, found.stands_out) == (k, True)
    if len(points) <= 600:
        labels = np.arange(len(points)) % k
        assert found.silhouettes[k - 1] == pytest.approx(metrics.silhouette_score(points, labels))


def test_it_unpacks_as_four_values():
    ks_, inertias, silhouettes, elbow = ks.choose_k(SEVEN, 3)
    assert (ks_, len(silhouettes), elbow) == ((1, 2, 3), 3, 2)
    assert inertias[1] == pytest.approx(17.21, abs=0.01)


@pytest.mark.parametrize("dimensions", [2, 6])
def test_touching_clusters_beside_distant_ones(dimensions):
    centers = np.zeros((4, dimensions))
    centers[:, 0] = [0, 2.9, 40, 90]
    points = centers.repeat(250, 0) + np.random.default_rng(0).normal(size=(1000, dimensions))
    assert verdict(points) == (4, True)


@pytest.mark.parametrize("seed", range(200, 210))
def test_no_clusters_stand_out_of_noise(seed):
    elbow, stands_out = verdict(point_sets.noise(seed)[0], max_k=12)
    assert not stands_out
    assert elbow > 1


@pytest.mark.parametrize("family", [point_sets.touching, point_sets.uneven, point_sets.stretched])
def test_most_random_sets_are_counted_right(family):
    sets = [family(seed) for seed in range(200, 210)]
    assert sum(verdict(points, max_k=16) == (k, True) for points, k in sets) >= 9


@pytest.mark.parametrize(
    "points",
    [datasets.load_iris().data, point_sets.anywhere(29)[0][:900], np.random.default_rng(0).random((500, 6))],
)
def test_seed_order_and_rounding_change_nothing(points):
    shuffled = np.random.default_rng(1).permutation(points)
    assert ks.choose_k(shuffled, random_state=7).inertias == ks.choose_k(points).inertias
    assert verdict(points) == verdict(points.astype(np.float32)) == verdict(points.round(4))


def test_a_large_set_is_sampled_alike_in_any_order():
    points = blobs(20_000, 2, 4, spread=2)
    assert ks.choose_k(points, 5).inertias == pytest.approx(ks.choose_k(points[::-1], 5).inertias, rel=1e-12)


def test_weights_count():
    points = blobs(600, 3, 4)
    assert verdict(points, sample_weight=np.arange(600) % 4 > 0) == (3, True)


def test_one_wild_row_does_not_hide_the_clusters():
    assert verdict(np.vstack([blobs(300, 2, 3, seed=1), [1e4, 0]])) == (4, True)


@pytest.mark.parametrize(
    ("points", "expected"),
    [
        ([[1.0, 2]], (1, False)),
        (np.ones((50, 3)), (1, False)),
        (SEVEN[:3].repeat(20, 0), (3, True)),
        (blobs(12, 2, 3, seed=1), (3, True)),
        (blobs(90, 4, 3) * 1e140, (3, True)),
        (blobs(90, 4, 3) * 1e-100, (3, True)),
    ],
)
def test_small_and_extreme_sets(points, expected):
    assert verdict(points) == expected


def test_it_is_a_tuple_that_keeps_its_verdict_when_pickled():
    found = ks.choose_k(np.random.default_rng(0).random((200, 2)))
    assert (len(found), found[0], found[-1]) == (4, found.ks, found.elbow)
    assert found._asdict()["elbow"] == found.elbow
    assert not pickle.loads(pickle.dumps(found)).stands_out


@pytest.mark.parametrize(("stray", "k"), [(14, 3), (400, 4)])
def test_a_stray_point_is_a_cluster_only_if_it_would_take_the_centre_of_one(stray, k):
    points = np.random.default_rng(1).normal(size=(300, 2)) + np.repeat([[0, 0], [7, 0], [3, 7]], 100, axis=0)
    assert verdict(np.vstack([points, [stray, stray]])) == (k, True)
