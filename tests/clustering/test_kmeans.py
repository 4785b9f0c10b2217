import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import cluster, datasets, metrics
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import kmeans_studio as ks
from kmeans_studio.native.threads import chunks
from kmeans_studio.settings.fit import FitSettings
from tests.making import SEVEN, blobs


@pytest.fixture(autouse=True)
def seeded():
    np.random.seed(0)  # as in scikit-learn, a `random_state` of None draws from NumPy's global generator


def column(*values):
    return np.array(values, float)[:, None]


def gaps(points, centers):
    return ((points[:, None] - centers) ** 2).sum(2)


def test_the_class_example():
    model = ks.KMeans(n_clusters=2, init=[[3, 3], [4, 4]], n_init=1).fit(SEVEN)
    assert model.inertia_history_.round(2).tolist() == [30.87, 24.19, 21.03, 17.21]
    assert model.cluster_centers_.round(2).tolist() == [[3.05, 1.25], [2.7, 4.33]]
    assert model.transform(SEVEN)[:, 0].round(2).tolist() == [2.09, 1.57, 1.08, 2.75, 2.0, 3.37, 3.89]
    assert model.stop_reason_ == "no point changed cluster"


def test_plain_starts_reach_the_local_minima_and_the_defaults_escape_them():
    plain = [ks.KMeans(2, init="positions", swaps=False, random_state=seed).fit(SEVEN) for seed in range(300)]
    assert {17.21, 17.39, 20.71, 22.07} <= {round(model.inertia_, 2) for model in plain}
    assert {round(ks.KMeans(2, random_state=seed).fit(SEVEN).inertia_, 2) for seed in range(100)} == {17.21}


def test_fewer_distinct_points_than_clusters():
    with pytest.warns(UserWarning, match="3 of the 5"):
        model = ks.KMeans(5).fit(column(0, 0, 5, 5, 9))
    assert sorted(model.cluster_centers_.ravel()) == [0, 5, 9]
    assert model.inertia_ == 0
    assert model.n_iter_ < 5


@pytest.mark.parametrize("algorithm", ["lloyd", "elkan"])
def test_empty_clusters_are_refilled(algorithm):
    model = ks.KMeans(3, init=column(4, 0, 1), algorithm=algorithm).fit(column(1, 2, 3))
    assert model.inertia_ == 0
    assert model.cluster_centers_[model.labels_].ravel().tolist() == [1, 2, 3]


@pytest.mark.parametrize("algorithm", ["lloyd", "elkan"])
def test_large_offsets_keep_their_digits(algorithm):
    model = ks.KMeans(2, init=1.7e9 + column(0.5, 2.5), algorithm=algorithm).fit(1.7e9 + column(0, 1, 2, 3))
    assert (model.labels_.tolist(), model.inertia_) == ([0, 0, 1, 1], 1)


@pytest.mark.parametrize("seed", range(24))
def test_both_algorithms_follow_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    count, dimensions, k = rng.integers(200, 3000), rng.choice([1, 2, 3, 5, 8, 17, 64]), rng.integers(2, 40)
    points, options = blobs(count, dimensions, 7, seed, 2.0), {"max_iter": int(rng.choice([3, 300])), "n_init": 1}
    start, before = points[rng.choice(count, k, replace=False)], points.copy()
    theirs = cluster.KMeans(k, init=start, **options).fit(points)
    for algorithm in ("lloyd", "elkan"):
        ours = ks.KMeans(k, init=start, algorithm=algorithm, **options).fit(points)
        assert (ours.labels_ == theirs.labels_).all()
        assert ours.n_iter_ == theirs.n_iter_
        assert ours.inertia_ == pytest.approx(theirs.inertia_, rel=1e-9)
        assert (np.diff(ours.inertia_history_) < 0).all()
    assert (points == before).all()


def test_elkan_skips_distances_and_agrees_on_ties():
    points = np.random.default_rng(1).integers(0, 4, (4000, 6))
    lloyd, elkan = (
        ks.KMeans(20, init="random", swaps=False, algorithm=x, random_state=0).fit(points) for x in ("lloyd", "elkan")
    )
    assert (lloyd.labels_ == elkan.labels_).all()
    assert lloyd.distances_skipped_ != elkan.distances_skipped_
    assert ks.KMeans(30, algorithm="elkan", swaps=False).fit(blobs(5000, 16, 10)).distances_skipped_ > 0.3


def test_an_exact_tie_goes_by_the_seed():
    def side(seed):
        return int(ks.KMeans(2, init=column(-1, 1), random_state=seed).fit(column(-1, 1)).predict(column(0))[0])

    assert {side(seed) for seed in range(20)} == {0, 1}
    assert [side(seed) for seed in range(20)] == [side(seed) for seed in range(20)]


def test_weights_equal_repetition():
    points, weights = blobs(300, 3, 4, spread=3), np.random.default_rng(0).integers(0, 4, 300)
    weighted = ks.KMeans(4, init=points[:4], tol=0).fit(points, sample_weight=weights)
    repeated = ks.KMeans(4, init=points[:4], tol=0).fit(points.repeat(weights, 0))
    assert weighted.cluster_centers_ == pytest.approx(repeated.cluster_centers_)
    assert weighted.inertia_ == pytest.approx(repeated.inertia_)


@pytest.mark.parametrize("init", ["k-means++", "random", "positions"])
def test_restarts_keep_the_lowest_inertia(init):
    model = ks.KMeans(12, init=init, n_init=6, swaps=False).fit(points := blobs(600, 2, 40))
    assert len(set(model.restart_inertias_.round(3))) > 2
    assert model.inertia_ == pytest.approx(model.restart_inertias_.min())
    assert (model.labels_ == gaps(points, model.cluster_centers_).argmin(1)).all()


@pytest.mark.parametrize("seed", range(5))
def test_swaps_find_every_cluster_of_a_grid(seed):
    true = np.indices((8, 8)).reshape(2, -1).T * 6.0
    points = true.repeat(60, 0) + np.random.default_rng(seed).normal(size=(64 * 60, 2))
    found = ks.KMeans(64, init="random", random_state=seed).fit(points).cluster_centers_
    assert len(set(gaps(found, true).argmin(1))) == 64


@pytest.mark.parametrize("make", [ks.KMeans, ks.MiniBatchKMeans])
@pytest.mark.parametrize(("count", "dimensions"), [(80_000, 4), (15_000, 32)])
def test_the_thread_count_changes_nothing(make, count, dimensions, monkeypatch):
    points = blobs(count, dimensions, 40, spread=2)
    assert len(chunks(count, dimensions)) > 1  # or no second thread would have work
    runs = set()
    for threads in "124":
        monkeypatch.setenv("KMEANS_STUDIO_THREADS", threads)
        model = make(40, random_state=3).fit(points)
        runs.add((model.labels_.tobytes(), model.cluster_centers_.tobytes()))
    assert len(runs) == 1


def test_minibatch_comes_close_to_a_full_fit():
    points = blobs(30_000, 4, 10)
    model = ks.MiniBatchKMeans(10, batch_size=256).fit(points)
    assert model.inertia_ < 1.02 * ks.KMeans(10).fit(points).inertia_
    assert model.inertia_ == pytest.approx(gaps(points, model.cluster_centers_).min(1).sum())
    assert (np.diff(model.inertia_history_) > 0).any()


def test_partial_fit_goes_on_after_pickling():
    points, model = blobs(8000, 3, 5), ks.MiniBatchKMeans(5)
    for part in np.split(points, 8):
        model = pickle.loads(pickle.dumps(model.partial_fit(part)))
    assert -model.score(points) < 1.02 * ks.KMeans(5).fit(points).inertia_


@pytest.mark.parametrize("make", [ks.KMeans, ks.MiniBatchKMeans])
def test_it_works_inside_scikit_learn(make):
    frame = pd.DataFrame(blobs(300, 3, 3), columns=["a", "b", "c"])
    pipeline = clone(make_pipeline(StandardScaler(), make(3, random_state=1))).fit(frame)
    assert metrics.adjusted_rand_score(pickle.loads(pickle.dumps(pipeline)).predict(frame), np.arange(300) % 3) == 1
    model = make(3).fit(frame)
    assert model.score(frame) == pytest.approx(-model.inertia_)
    assert model.transform(frame) == pytest.approx(gaps(frame.to_numpy(), model.cluster_centers_) ** 0.5)
    with pytest.raises(ValueError, match="columns"):
        model.predict(frame[["b", "a", "c"]])


@pytest.mark.parametrize(
    ("options", "points", "message"),
    [
        ({}, [[1, np.nan], [2, 3]], "NaN"),
        ({}, sparse.eye(3).tocsr(), "(?i)sparse"),
        ({}, [1, 2, 3], "(?i)2-?d|two|reshape"),
        ({"n_clusters": 9}, SEVEN, "more than"),
        ({"n_clusters": 0}, SEVEN, "n_clusters"),
        ({"init": "best"}, SEVEN, "init"),
        ({"init": [[1, 2]]}, SEVEN, "starting centres"),
        ({"max_iter": 0}, SEVEN, "max_iter"),
        ({"algorithm": "full"}, SEVEN, "algorithm"),
    ],
)
def test_bad_input_is_named(options, points, message):
    with pytest.raises(ks.SettingsError, match=message):
        ks.KMeans(**{"n_clusters": 2} | options).fit(points)


@pytest.mark.parametrize("name", ["s4", "a3", "unbalance", "birch2"])
def test_published_sets(corpus, name):
    points, true = (np.loadtxt(corpus / "points" / f"{name}{tail}.txt") for tail in ("", "-centroids"))
    assert ks.choose_k(points).elbow == len(true)
    for seed in range(3):
        found = ks.KMeans(len(true), random_state=seed).fit(points).cluster_centers_
        assert len(set(gaps(found, true).argmin(1))) == len(true)


def test_points_without_weight_are_labelled_too():
    with pytest.warns(UserWarning):
        model = ks.KMeans(4).fit(column(6, 10, 15, 17), sample_weight=[1, 1, 0, 0])
    assert model.cluster_centers_[model.labels_].ravel().tolist() == [6, 10, 10, 10]


def test_scikit_learns_output_setting_and_error():
    frame = pd.DataFrame(SEVEN, index=list("abcdefg"))
    out = clone(make_pipeline(ks.KMeans(2)).set_output(transform="pandas")).fit_transform(frame)
    assert (list(out.index), list(out.columns)) == (list("abcdefg"), ["kmeans0", "kmeans1"])
    with pytest.raises(NotFittedError):
        ks.KMeans().predict(SEVEN)


def test_the_not_fitted_error_survives_a_trip_between_processes():
    with pytest.raises(NotFittedError) as caught:
        ks.KMeans().predict(SEVEN)
    assert isinstance(pickle.loads(pickle.dumps(caught.value)), NotFittedError)


@pytest.mark.parametrize("max_iter", [1, 2, 3, 5, 8, 300])
def test_swaps_stay_within_max_iter(max_iter):
    points = datasets.load_iris().data
    for seed in range(10):
        model = ks.KMeans(7, init="random", n_init=1, max_iter=max_iter, random_state=seed).fit(points)
        iterations = len(model.inertia_history_) - 1
        assert iterations <= model.n_iter_ <= min(iterations + 1, max_iter)
        assert (np.diff(model.inertia_history_) < 0).all()
        if max_iter == 1:
            assert model.inertia_ == pytest.approx(clone(model).set_params(swaps=False).fit(points).inertia_)


@pytest.mark.parametrize("method", ["predict", "transform", "score"])
@pytest.mark.parametrize("centers", [np.ones((2, 1)), np.ones((2, 9)), np.ones((0, 2)), [1, 2], [[np.nan, 1]]])
def test_centres_set_by_hand_are_checked(method, centers):
    model = ks.KMeans(2).fit(SEVEN)
    model.cluster_centers_ = centers
    with pytest.raises(ks.SettingsError, match="cluster_centers_"):
        getattr(model, method)(SEVEN)


def test_centres_set_by_hand_need_no_fit():
    model = ks.KMeans(2)
    model.cluster_centers_ = [[3, 3], [4, 4]]
    assert model.predict(SEVEN).tolist() == [0, 0, 0, 0, 0, 0, 1]


def test_settings_with_given_centres_are_plain_values():
    centers = SEVEN[:2].copy()
    settings = FitSettings(k=2, init=centers)
    centers[0] = 9
    assert settings == FitSettings(k=2, init=SEVEN[:2].tolist()) != replace(settings, init=centers)
    assert len({settings, replace(settings)}) == 1
