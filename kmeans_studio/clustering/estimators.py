"""`KMeans` and `MiniBatchKMeans`, with scikit-learn's names and conventions but not its code or its import."""

import inspect
import sys
import warnings
from typing import Any, Self

import numpy as np

from kmeans_studio.clustering.choosing import Sweep, sweep
from kmeans_studio.clustering.fitting import Fit, fit, start_batches
from kmeans_studio.clustering.inputs import as_points, as_seed, as_weights, column_names
from kmeans_studio.clustering.minibatch import MiniBatch
from kmeans_studio.clustering.nearest import distances, nearest, tally
from kmeans_studio.clustering.samples import Samples
from kmeans_studio.errors import SettingsError
from kmeans_studio.jobs import finish
from kmeans_studio.settings.fit import FitSettings
from kmeans_studio.settings.limits import check_choice, check_number


class NotFittedError(SettingsError, AttributeError):
    """An estimator was used before `fit`."""


class _Estimator:
    _METHOD = "lloyd"
    _SHARED_NAMES: tuple[str, ...] = ()  # parameters that `FitSettings` takes as they are
    n_clusters: int
    init: Any
    n_init: Any
    random_state: Any
    verbose: int

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    def set_params(self, **params: Any) -> Self:
        if unknown := params.keys() - self.get_params().keys():
            raise SettingsError(f"{type(self).__name__} has no parameter {min(unknown)!r}.")
        vars(self).update(params)
        return self

    def __repr__(self) -> str:
        defaults = inspect.signature(type(self)).parameters
        changed = [f"{n}={v!r}" for n, v in self.get_params().items() if repr(v) != repr(defaults[n].default)]
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sklearn_tags__(self) -> Any:
        # Only scikit-learn calls this, so it is loaded already.
        utils = sys.modules["sklearn.utils"]
        return utils.Tags("clusterer", utils.TargetTags(required=False), utils.TransformerTags())

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        samples = self._samples(X, sample_weight)
        self._adopt(finish(fit(samples, self._settings(samples))))
        self._remember_columns(X, samples)
        return self

    def fit_predict(self, X: Any, y: Any = None, sample_weight: Any = None) -> np.ndarray:
        return self.fit(X, sample_weight=sample_weight).labels_

    def fit_transform(self, X: Any, y: Any = None, sample_weight: Any = None) -> np.ndarray:
        return self.fit(X, sample_weight=sample_weight).transform(X)

    def predict(self, X: Any) -> np.ndarray:
        return nearest(self._like_training(X), self.cluster_centers_, self._seed)

    def transform(self, X: Any) -> Any:
        """The distance from each point to each centre."""
        found = distances(self._like_training(X), self.cluster_centers_)
        if getattr(self, "_sklearn_output_config", {}).get("transform") != "pandas":
            return found
        import pandas

        index = X.index if isinstance(X, pandas.DataFrame) else None
        return pandas.DataFrame(found, index, self.get_feature_names_out())

    def set_output(self, *, transform: str | None = None) -> Self:
        if transform is not None:
            check_choice("transform", transform, ("default", "pandas"))
            self._sklearn_output_config = {"transform": transform}  # the name that `clone` copies
        return self

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Minus the inertia of these points."""
        samples = Samples(points := self._like_training(X), as_weights(sample_weight, len(points)))
        centers = np.array(self.cluster_centers_, float, order="C")
        return -float(tally(samples.points, samples.weights, nearest(points, centers), centers).error.sum())

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        self._check_fitted()
        return np.array([f"{type(self).__name__.lower()}{n}" for n in range(len(self.cluster_centers_))], object)

    def _samples(self, X: Any, sample_weight: Any) -> Samples:
        check_number("n_clusters", self.n_clusters, 1)
        samples = Samples(points := as_points(X), as_weights(sample_weight, len(points)))
        if samples.count < self.n_clusters:
            raise SettingsError(f"n_clusters={self.n_clusters} is more than the {samples.count} points given.")
        samples.check()
        return samples

    def _settings(self, samples: Samples) -> FitSettings:
        seed, init = as_seed(self.random_state), self.init
        if callable(init):
            init = init(samples.points, self.n_clusters, random_state=np.random.RandomState(seed % 2**32))
        if not isinstance(init, str):
            init = as_points(init, "init")
        names = {field: getattr(self, field) for field in self._SHARED_NAMES}
        n_init = 1 if isinstance(self.n_init, str) and self.n_init == "auto" else self.n_init
        return FitSettings(k=self.n_clusters, init=init, n_init=n_init, seed=seed, method=self._METHOD, **names)

    def _adopt(self, result: Fit) -> None:
        self.cluster_centers_, self.labels_, self.inertia_ = result.centers, result.labels, result.inertia
        self.n_iter_, self.stop_reason_, self._seed = result.n_iter, result.stopped, result.seed
        self.inertia_history_ = np.array([iteration.inertia for iteration in result.history])
        self.restart_inertias_ = np.array([end.inertia for end in result.restarts])
        self.distances_skipped_ = result.skipped
        for notice in result.notices:
            warnings.warn(notice, stacklevel=3)
        if self.verbose:
            for number, inertia in enumerate(self.inertia_history_):
                print(f"Iteration {number}, inertia {inertia:.6g}")
            print(f"Stopped because {result.stopped}.")

    def _remember_columns(self, X: Any, samples: Samples) -> None:
        self.n_features_in_ = samples.dimensions
        vars(self).pop("feature_names_in_", None)
        if names := column_names(X):
            self.feature_names_in_ = np.array(names, object)

    def _check_fitted(self) -> None:
        if not hasattr(self, "cluster_centers_"):
            # Code that catches scikit-learn's error has loaded it.
            theirs = getattr(sys.modules.get("sklearn.exceptions"), "NotFittedError", None)
            kind = type("NotFittedError", (NotFittedError, theirs), {}) if theirs else NotFittedError
            raise kind(f"This {type(self).__name__} is not fitted yet: call fit first.")

    def _like_training(self, X: Any) -> np.ndarray:
        self._check_fitted()
        points, names, fitted = as_points(X), column_names(X), list(getattr(self, "feature_names_in_", ()))
        if points.shape[1] != self.n_features_in_:
            raise SettingsError(
                f"X has {points.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        if names and fitted and names != fitted:
            raise SettingsError(f"The columns must be those of the fit, in its order: {', '.join(fitted)}.")
        Samples(points).check()
        return points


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
        init: Any = FitSettings.init,
        n_init: int | str = "auto",
        max_iter: int = FitSettings.max_iter,
        tol: float = FitSettings.tol,
        verbose: int = 0,
        random_state: Any = None,
        copy_x: bool = True,
        algorithm: str = FitSettings.algorithm,
        swaps: bool | None = None,
    ) -> None:
        self.n_clusters, self.init, self.n_init, self.max_iter, self.tol = (n_clusters, init, n_init, max_iter, tol)
        self.verbose, self.random_state, self.copy_x = verbose, random_state, copy_x
        self.algorithm, self.swaps = algorithm, swaps


class MiniBatchKMeans(_Estimator):
    """k-means on random batches. `max_iter` counts passes over the data; `partial_fit` takes one batch."""

    _METHOD = "minibatch"
    _SHARED_NAMES = ("max_iter", "tol", "batch_size", "max_no_improvement", "init_size", "reassignment_ratio", "swaps")

    def __init__(
        self,
        n_clusters: int = FitSettings.k,
        *,
        init: Any = FitSettings.init,
        max_iter: int = 100,
        batch_size: int = FitSettings.batch_size,
        verbose: int = 0,
        compute_labels: bool = True,
        random_state: Any = None,
        tol: float = 0.0,
        max_no_improvement: int | None = FitSettings.max_no_improvement,
        init_size: int | None = None,
        n_init: int | str = "auto",
        reassignment_ratio: float = FitSettings.reassignment_ratio,
        swaps: bool | None = None,
    ) -> None:
        self.n_clusters, self.init, self.n_init, self.max_iter, self.tol = (n_clusters, init, n_init, max_iter, tol)
        self.verbose, self.random_state, self.compute_labels = verbose, random_state, compute_labels
        self.batch_size, self.max_no_improvement, self.init_size = batch_size, max_no_improvement, init_size
        self.reassignment_ratio, self.swaps = reassignment_ratio, swaps

    def _adopt(self, result: Fit) -> None:
        super()._adopt(result)
        assert result.batches is not None
        self._batches: MiniBatch = result.batches
        self.n_steps_ = self._batches.steps

    def partial_fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        if hasattr(self, "_batches"):
            samples = Samples(points := self._like_training(X), as_weights(sample_weight, len(points)))
        else:
            settings = self._settings(samples := self._samples(X, sample_weight))
            self._batches = finish(start_batches(samples, settings, np.random.default_rng(settings.seed)))
            self._seed = settings.seed
            self._remember_columns(X, samples)
        self._batches.step(samples.points, samples.weights)
        self.cluster_centers_, self.n_steps_ = self._batches.centers, self._batches.steps
        if self.compute_labels:
            self.labels_ = nearest(samples.points, self.cluster_centers_, self._seed)
            totals = tally(samples.points, samples.weights, self.labels_, self.cluster_centers_)
            self.inertia_ = float(totals.error.sum())
        return self


def choose_k(X: Any, max_k: int | None = None, *, sample_weight: Any = None, random_state: Any = 0) -> Sweep:
    """Inertia and sampled silhouette for K = 1, 2, ..., and the `elbow` among them."""
    if max_k is not None:
        check_number("max_k", max_k, 1)
    samples = Samples(points := as_points(X), as_weights(sample_weight, len(points)))
    samples.check()
    return finish(sweep(samples, FitSettings(seed=as_seed(random_state)), max_k, silhouette=True))
