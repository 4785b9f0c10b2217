"""`KMeans` and `MiniBatchKMeans`, with scikit-learn's names and conventions but not its code or its import."""

import warnings
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from kmeans_studio.clustering.choosing import Sweep, sweep
from kmeans_studio.clustering.conventions import Conventions, ConvergenceWarning, NotFittedError, also_scikit_learns
from kmeans_studio.clustering.fitting import Fit, fit, start_batches
from kmeans_studio.clustering.inputs import RandomState, as_points, as_seed, as_weights
from kmeans_studio.clustering.minibatch import MiniBatch
from kmeans_studio.clustering.nearest import distances, nearest, tally
from kmeans_studio.clustering.samples import Samples
from kmeans_studio.errors import SettingsError
from kmeans_studio.jobs import finish
from kmeans_studio.native.compiling import frozen
from kmeans_studio.settings.fit import FitSettings
from kmeans_studio.settings.limits import check_number

Init = str | ArrayLike | Callable[..., ArrayLike]


def _checked_samples(points: np.ndarray, sample_weight: ArrayLike | None) -> Samples:
    samples = Samples(points, as_weights(sample_weight, len(points)))
    samples.check()
    return samples


class _Estimator(Conventions):
    _METHOD = "lloyd"
    _SHARED_NAMES: tuple[str, ...] = ()  # parameters that `FitSettings` takes as they are
    _seed = 0  # decides ties; this default serves centres that were set by hand

    n_clusters: int
    init: Init
    n_init: int | str
    random_state: RandomState
    verbose: int
    cluster_centers_: np.ndarray

    def fit(self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        points = as_points(X)
        samples = _checked_samples(points, sample_weight)
        settings = self._settings(points)
        result = finish(fit(samples, settings))
        self._adopt(result, points.dtype)
        self._remember_columns(X, samples.dimensions)
        self._warn_of(settings, result)
        if self.verbose:
            self._report(result)
        return self

    def fit_predict(self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None) -> np.ndarray:
        return self.fit(X, sample_weight=sample_weight).labels_

    def fit_transform(self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None) -> Any:
        return self.fit(X, sample_weight=sample_weight).transform(X)

    def predict(self, X: ArrayLike) -> np.ndarray:
        return nearest(self._like_training(X), self._centers(), self._seed)

    def transform(self, X: ArrayLike) -> Any:
        """The distance from each point to each centre: an array, or a data frame if `set_output` asked for one."""
        points = self._like_training(X)
        found = distances(points, self._centers()).astype(points.dtype, copy=False)
        return self._as_output(found, self.get_feature_names_out(), X)

    def score(self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None) -> float:
        """Minus the inertia of these points."""
        points = self._like_training(X)
        _, inertia = self._label(Samples(points, as_weights(sample_weight, len(points))))
        return -inertia

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> np.ndarray:
        count = len(self._centers())
        self._check_input_features(input_features)
        return np.array([f"{type(self).__name__.lower()}{number}" for number in range(count)], object)

    def _settings(self, points: np.ndarray) -> FitSettings:
        check_number("n_clusters", self.n_clusters, 1)
        if len(points) < self.n_clusters:
            raise SettingsError(
                f"n_samples={len(points)} should be >= n_clusters={self.n_clusters}: "
                "the clusters cannot be more than the points."
            )
        seed = as_seed(self.random_state)
        is_auto = isinstance(self.n_init, str) and self.n_init == "auto"
        shared = {name: getattr(self, name) for name in self._SHARED_NAMES}
        shared["n_init"] = 1 if is_auto else self.n_init
        return FitSettings(
            k=self.n_clusters,
            init=self._start(points, seed),
            seed=seed,
            method=self._METHOD,
            float32_centers=points.dtype == np.float32,
            **shared,
        )

    def _start(self, points: np.ndarray, seed: int) -> str | np.ndarray:
        if isinstance(self.init, str):
            return self.init
        if callable(self.init):
            given = self.init(frozen(points), self.n_clusters, random_state=np.random.RandomState(seed % 2**32))
        else:
            given = self.init
        centers = as_points(given, "init")
        mismatch = f"The shape of the initial centers {centers.shape} does not match the number of"
        if len(centers) != self.n_clusters:
            raise SettingsError(f"{mismatch} clusters: give {self.n_clusters} starting centres.")
        if centers.shape[1] != points.shape[1]:
            raise SettingsError(f"{mismatch} features of the data: each needs {points.shape[1]} coordinates.")
        return centers

    def _adopt(self, result: Fit, dtype: np.dtype) -> None:
        self.cluster_centers_ = result.centers.astype(dtype)
        self.labels_ = result.labels
        self.inertia_ = result.inertia
        self.n_iter_ = result.n_iter
        self.stop_reason_ = result.stopped
        self.inertia_history_ = np.array([iteration.inertia for iteration in result.history])
        self.restart_inertias_ = np.array([end.inertia for end in result.restarts])
        self.distances_skipped_ = result.skipped
        self._seed = result.seed

    def _warn_of(self, settings: FitSettings, result: Fit) -> None:
        """Programs filter these by their class and their first words, which are therefore scikit-learn's."""
        if settings.n_init > 1 and not isinstance(settings.init, str):
            message = "Explicit initial center position passed: performing only one init, since all would be alike."
            warnings.warn(message, RuntimeWarning, stacklevel=3)
        if settings.init_size is not None and settings.init_size < settings.k:
            message = f"init_size={settings.init_size} should be larger than n_clusters, so {settings.k} is used."
            warnings.warn(message, RuntimeWarning, stacklevel=3)
        for notice in result.notices:
            message = f"Number of distinct clusters ({len(result.centers)}) found smaller than n_clusters"
            warnings.warn(f"{message} ({settings.k}). {notice}", also_scikit_learns(ConvergenceWarning), stacklevel=3)

    def _report(self, result: Fit) -> None:
        for number, iteration in enumerate(result.history):
            print(f"Iteration {number}, inertia {iteration.inertia:.6g}")
        print(f"Stopped because {result.stopped}.")

    def _centers(self) -> np.ndarray:
        """`cluster_centers_`, which a caller may have replaced."""
        if not hasattr(self, "cluster_centers_"):
            raise also_scikit_learns(NotFittedError)(f"This {type(self).__name__} is not fitted yet: call fit first.")
        centers = as_points(self.cluster_centers_, "cluster_centers_")
        if not np.isfinite(centers).all():
            raise SettingsError("cluster_centers_ must not hold NaN or infinity.")
        return centers

    def _like_training(self, X: ArrayLike) -> np.ndarray:
        width = self._centers().shape[1]
        points = as_points(X)
        self._check_columns(X, points.shape[1])
        if width != points.shape[1]:
            raise SettingsError(f"cluster_centers_ has {width} columns, but X has {points.shape[1]}.")
        Samples(points).check()
        return points

    def _label(self, samples: Samples) -> tuple[np.ndarray, float]:
        """The labels and the inertia."""
        centers = self._centers()
        labels = nearest(samples.points, centers, self._seed)
        return labels, float(tally(samples.points, samples.weights, labels, centers).error.sum())


class KMeans(_Estimator):
    """k-means that escapes local minima by swapping centres, so one start is enough.

    `init` is "k-means++", "random" (distinct points), "positions" (anywhere in the bounding box) or the
    centres. Given centres run plain Lloyd unless `swaps` is True. X is never changed, whatever `copy_x`.
    """

    _SHARED_NAMES = ("max_iter", "tol", "algorithm", "swaps")

    def __init__(
        self,
        n_clusters: int = FitSettings.k,
        *,
        init: Init = FitSettings.init,
        n_init: int | str = "auto",
        max_iter: int = FitSettings.max_iter,
        tol: float = FitSettings.tol,
        verbose: int = 0,
        random_state: RandomState = None,
        copy_x: bool = True,
        algorithm: str = FitSettings.algorithm,
        swaps: bool | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.verbose = verbose
        self.random_state = random_state
        self.copy_x = copy_x
        self.algorithm = algorithm
        self.swaps = swaps


class MiniBatchKMeans(_Estimator):
    """k-means on random batches. `max_iter` counts passes over the data; `partial_fit` takes one batch."""

    _METHOD = "minibatch"
    _SHARED_NAMES = ("max_iter", "tol", "batch_size", "max_no_improvement", "init_size", "reassignment_ratio", "swaps")

    def __init__(
        self,
        n_clusters: int = FitSettings.k,
        *,
        init: Init = FitSettings.init,
        max_iter: int = 100,
        batch_size: int = FitSettings.batch_size,
        verbose: int = 0,
        compute_labels: bool = True,
        random_state: RandomState = None,
        tol: float = 0.0,
        max_no_improvement: int | None = FitSettings.max_no_improvement,
        init_size: int | None = None,
        n_init: int | str = "auto",
        reassignment_ratio: float = FitSettings.reassignment_ratio,
        swaps: bool | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.max_iter = max_iter
        self.batch_size = batch_size
        self.verbose = verbose
        self.compute_labels = compute_labels
        self.random_state = random_state
        self.tol = tol
        self.max_no_improvement = max_no_improvement
        self.init_size = init_size
        self.n_init = n_init
        self.reassignment_ratio = reassignment_ratio
        self.swaps = swaps

    def _adopt(self, result: Fit, dtype: np.dtype) -> None:
        super()._adopt(result, dtype)
        assert result.batches is not None
        self._batches: MiniBatch = result.batches
        self.n_steps_ = self._batches.steps

    def partial_fit(self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        if hasattr(self, "_batches"):
            points = self._like_training(X)
            samples = Samples(points, as_weights(sample_weight, len(points)))
        else:
            points = as_points(X)
            samples = _checked_samples(points, sample_weight)
            settings = self._settings(points)
            self._batches = finish(start_batches(samples, settings, np.random.default_rng(settings.seed)))
            self._seed = settings.seed
            self._remember_columns(X, samples.dimensions)
        self._batches.step(samples.points, samples.weights)
        is_single = self._batches.settings.float32_centers
        self.cluster_centers_ = self._batches.centers.astype(np.float32 if is_single else np.float64)
        self.n_steps_ = self._batches.steps
        if self.compute_labels:
            self.labels_, self.inertia_ = self._label(samples)
        return self


def choose_k(
    X: ArrayLike, max_k: int | None = None, *, sample_weight: ArrayLike | None = None, random_state: RandomState = 0
) -> Sweep:
    """Inertia and sampled silhouette for K = 1, 2, ..., the `elbow` among them, and whether it `stands_out`.

    The answer depends on the points alone: `random_state` is accepted and has no effect.
    """
    if max_k is not None:
        check_number("max_k", max_k, 1)
    samples = _checked_samples(as_points(X), sample_weight)
    return finish(sweep(samples, FitSettings(), max_k, silhouette=True))
