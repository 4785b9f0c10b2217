"""What scikit-learn expects of any estimator: parameters, tags, column names and the form of the output.

scikit-learn is never imported. Whoever catches its errors or changes its settings has loaded it already, so it is
looked up among the loaded modules.
"""

import inspect
import sys
from functools import cache
from importlib import import_module
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from kmeans_studio.clustering.inputs import column_names
from kmeans_studio.errors import SettingsError
from kmeans_studio.settings.limits import check_choice


class NotFittedError(SettingsError, AttributeError):
    """An estimator was used before `fit`."""


class ConvergenceWarning(UserWarning):
    """A fit found fewer clusters than were asked for."""


def also_scikit_learns(ours: type) -> Any:
    """A class that is caught both as ours and as scikit-learn's of the same name."""
    theirs = getattr(sys.modules.get("sklearn.exceptions"), ours.__name__, None)
    return _both(ours, theirs) if theirs else ours


@cache
def _both(ours: type, theirs: type) -> type[Exception]:
    # Pickle cannot find a class made here, and parallel searches send errors between processes.
    members = {"__module__": __name__, "__reduce__": lambda error: (_rebuilt, (ours, error.args))}
    return type(ours.__name__, (ours, theirs), members)


def _rebuilt(ours: type[Exception], arguments: tuple[object, ...]) -> Exception:
    return also_scikit_learns(ours)(*arguments)


class Conventions:
    """A subclass keeps each argument of its constructor, unchanged, in an attribute of the same name."""

    n_features_in_: int

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    def set_params(self, **params: object) -> Self:
        if unknown := params.keys() - self.get_params().keys():
            raise SettingsError(f"{type(self).__name__} has no parameter {min(unknown)!r}.")
        vars(self).update(params)
        return self

    def __repr__(self) -> str:
        defaults = inspect.signature(type(self)).parameters
        changed = [
            f"{name}={value!r}"
            for name, value in self.get_params().items()
            if repr(value) != repr(defaults[name].default)
        ]
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sklearn_tags__(self) -> object:
        utils = sys.modules["sklearn.utils"]
        transformer = utils.TransformerTags(preserves_dtype=["float64", "float32"])
        return utils.Tags("clusterer", utils.TargetTags(required=False), transformer)

    def set_output(self, *, transform: str | None = None) -> Self:
        """Have `transform` give a "pandas" or "polars" data frame, or the "default" array."""
        if transform is not None:
            check_choice("transform", transform, ("default", "pandas", "polars"))
            self._sklearn_output_config = {"transform": transform}  # the name that `clone` copies
        return self

    def _as_output(self, values: np.ndarray, names: np.ndarray, source: object) -> Any:
        """In the form that `set_output` asked for, or else scikit-learn's global `transform_output`."""
        form = getattr(self, "_sklearn_output_config", {}).get("transform")
        if form is None and "sklearn" in sys.modules:
            form = sys.modules["sklearn"].get_config()["transform_output"]
        if form == "pandas":
            pandas = import_module("pandas")
            return pandas.DataFrame(values, source.index if isinstance(source, pandas.DataFrame) else None, names)
        if form == "polars":
            return import_module("polars").DataFrame(values, list(names), orient="row")
        return values

    def _remember_columns(self, X: ArrayLike, count: int) -> None:
        self.n_features_in_ = count
        vars(self).pop("feature_names_in_", None)
        if names := column_names(X):
            self.feature_names_in_ = np.array(names, object)

    def _check_columns(self, X: ArrayLike, count: int) -> None:
        names = column_names(X)
        fitted = list(getattr(self, "feature_names_in_", ()))
        if names and fitted and names != fitted:
            raise SettingsError(f"The columns must be those of the fit, in its order: {', '.join(fitted)}.")
        expected = getattr(self, "n_features_in_", count)
        if count != expected:
            name = type(self).__name__
            raise SettingsError(f"X has {count} features, but {name} is expecting {expected} features as input.")

    def _check_input_features(self, input_features: ArrayLike | None) -> None:
        if input_features is None:
            return
        names = np.asarray(input_features, object).ravel().tolist()
        fitted = list(getattr(self, "feature_names_in_", names))
        if names != fitted:
            raise SettingsError(f"input_features is not equal to feature_names_in_, which is {', '.join(fitted)}.")
        expected = getattr(self, "n_features_in_", len(names))
        if len(names) != expected:
            raise SettingsError(f"input_features should have length equal to the {expected} columns of the fit.")
