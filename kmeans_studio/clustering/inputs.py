"""What callers pass to the estimators, checked and turned into arrays.

Where scikit-learn's users and its own checks look for certain words in a message, the message has those words.
"""

import numpy as np
from numpy.typing import ArrayLike

from kmeans_studio.errors import SettingsError
from kmeans_studio.settings.limits import check_number

RandomState = int | np.random.RandomState | np.random.Generator | None


class WrongTypeError(SettingsError, TypeError):
    """Input of a kind that cannot be clustered at all."""


def as_points(values: ArrayLike, name: str = "X") -> np.ndarray:
    """An (n, d) array with at least one row and one column: float32 if it was, and otherwise float64."""
    if hasattr(values, "toarray"):
        raise WrongTypeError(f"Sparse input is not supported: pass {name}.toarray().")
    if np.ma.is_masked(values):
        raise SettingsError(f"{name} has masked values: drop or fill those rows first.")
    try:
        array = np.asarray(values)
        if array.dtype.kind == "c":
            raise ValueError("Complex data not supported")
        if array.dtype.kind in "mM":
            raise ValueError(f"it holds {array.dtype}")
        points = np.asarray(array, np.float32 if array.dtype == np.float32 else np.float64, order="C")
    except (TypeError, ValueError) as error:
        kind = WrongTypeError if isinstance(error, TypeError) else SettingsError
        raise kind(f"{name} must hold only real numbers, with no NaN or gaps ({error}).") from None

    if points.ndim != 2:
        hint = f" Reshape your data: for one column, pass {name}.reshape(-1, 1)." if points.ndim == 1 else ""
        raise SettingsError(f"{name} must be a 2D table with a row for each point, not of shape {points.shape}.{hint}")
    if not points.size:
        lacking = "feature(s)" if len(points) else "sample(s)"
        raise SettingsError(f"{name} has 0 {lacking} (shape={points.shape}) while a minimum of 1 is required.")
    return points


def as_weights(values: ArrayLike | None, count: int) -> np.ndarray | None:
    """One weight for each of `count` points. A single number stands for all."""
    if values is None:
        return None
    try:
        weights = np.asarray(values, float)
    except (TypeError, ValueError):
        weights = np.empty(0)
    if weights.ndim == 0:
        weights = np.full(count, weights)
    if weights.shape != (count,) or not np.isfinite(weights).all() or weights.min() < 0 or not weights.any():
        raise SettingsError(f"sample_weight must be {count} finite numbers, none negative and not all zero.")
    return weights


def as_seed(random_state: RandomState) -> int:
    """As in scikit-learn, None draws from NumPy's global generator, and a generator is advanced."""
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**31))
    if random_state is None or isinstance(random_state, np.random.RandomState):
        return int((random_state or np.random).randint(2**31 - 1))
    check_number("random_state", random_state, 0)
    return int(random_state)


def column_names(values: object) -> list[str]:
    """Of a data frame whose columns are all named by text; otherwise none."""
    names = list(getattr(values, "columns", ()))
    return names if all(isinstance(name, str) for name in names) else []
