import itertools

import numpy as np
import pytest
from sklearn import metrics

import kmeans_studio as ks
from kmeans_studio.clustering.samples import Samples
from kmeans_studio.clustering.silhouette import silhouette
from kmeans_studio.clustering.stepping import Walk
from kmeans_studio.jobs import finish
from kmeans_studio.settings.fit import FitSettings
from tests.making import SEVEN, blobs


def walked(points, weights=None, fixed=None, **settings):
    walk = Walk(Samples(points, weights), FitSettings(**settings), fixed)
    finish(walk.to(10_000))
    for step, following in itertools.pairwise(walk.steps):
        assert step.next_kind == following.kind
    assert walk.steps[-1].converged
    return walk.steps


def gaps(points, centers):
    return ((points[:, None] - centers) ** 2).sum(2)


def test_the_class_example_with_j_after_both_steps():
    last = walked(SEVEN, k=2, init=[[3, 3], [4, 4]])[-1]
    assert np.round(last.inertias, 2).tolist() == [30.87, 24.19, 21.03, 17.21]
    assert [cost.kind for cost in last.costs] == ["assign", "update"] * 3 + ["assign"]
    assert last.costs[1].inertia == pytest.approx(6 * SEVEN[:6].var(0).sum())


@pytest.mark.parametrize("init", ["k-means++", "random", "positions"])
def test_j_is_true_and_never_rises_on_weighted_samples(init):
    points = blobs(300, 3, 5, spread=2)
    weights = np.random.default_rng(0).integers(0, 9, 300)
    steps = walked(points, weights, fixed=points[:1], k=7, init=init)
    for step in steps:
        assert (step.centers[0] == points[0]).all()
        if step.labels is not None:
            assert step.costs[-1].inertia == pytest.approx(((points - step.centers[step.labels]) ** 2).sum(1) @ weights)
    assert (np.diff([cost.inertia for cost in steps[-1].costs]) <= 0).all()


def test_seeds_are_drawn_by_the_chances_shown():
    weights = np.arange(7.0)
    drawn = np.zeros(7)
    for seed in range(400):
        walk = Walk(Samples(SEVEN, weights), FitSettings(k=2, seed=seed), SEVEN[3:4])
        drawn[finish(walk.to(1)).chosen] += 1
    shares = weights * gaps(SEVEN, SEVEN[3:4])[:, 0]
    assert walk.steps[0].chances == pytest.approx(shares / shares.sum())
    assert drawn / 400 == pytest.approx(walk.steps[0].chances, abs=0.07)


def test_seeding_stops_when_the_distinct_points_run_out():
    assert len(walked(SEVEN[:3].repeat(2, 0), k=5)[-1].centers) == 3


def test_elkan_skips_only_distances_that_cannot_win():
    points = blobs(400, 2, 6, spread=2)
    lloyd, elkan = (walked(points, k=6, init="random", algorithm=name) for name in ("lloyd", "elkan"))
    before = None
    for plain, step in zip(lloyd, elkan, strict=True):
        if step.assigned:
            known = np.where(step.skips.skipped, np.inf, gaps(points, step.centers))
            untouched = step.skips.skipped.all(1)
            assert (known.argmin(1) == plain.labels)[~untouched].all()
            assert not untouched.any() or (plain.labels == before)[untouched].all()
            before = plain.labels
    assert elkan[1].skips.share < 0.7 < 0.9 < elkan[-1].skips.share


def test_only_the_batch_moves_the_centres():
    points = blobs(200, 2, 3, spread=2)
    _, assign, update, *rest = walked(points, k=3, init=points[:3], method="minibatch", batch_size=30)
    assert len(assign.batch) == 30
    for cluster, center in enumerate(update.centers):
        assert center == pytest.approx(points[update.batch][assign.labels[update.batch] == cluster].mean(0))
    assert set(rest[0].batch) != set(assign.batch)


def test_the_silhouette_is_scikit_learns():
    points = blobs(500, 3, 4, spread=3)
    labels = np.arange(500) % 4
    labels[0] = 5
    found = silhouette(points, labels)
    scores = metrics.silhouette_samples(points, labels)
    assert found.mean == pytest.approx(scores.mean())
    assert found.by_cluster == pytest.approx([*(scores[labels == n].mean() for n in range(4)), np.nan, 0], nan_ok=True)
    with pytest.raises(ks.SettingsError):
        silhouette(points, labels[1:])


def test_a_sampled_silhouette_covers_small_clusters_in_any_row_order():
    points = blobs(4000, 3, 4, spread=2)
    labels = np.arange(4000) % 4
    points[:3] += 60
    labels[:3] = 4
    found = silhouette(points, labels)
    assert found.sampled
    assert found.mean == pytest.approx(metrics.silhouette_score(points, labels), abs=0.02)
    assert found.by_cluster[4] > 0.5
    assert silhouette(points[::-1], labels[::-1]) == found
