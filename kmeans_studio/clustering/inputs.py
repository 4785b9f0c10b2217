"""What callers pass to the estimators, checked and turned into arrays."""

from typing import Any

import numpy as np

from kmeans_studio.errors import SettingsError
from kmeans_studio.settings.limits import check_number


def as_points(values: Any, name: str = "X") -> np.ndarray:
    if hasattr(values, "toarray"):
        raise SettingsError(f"Sparse input is not supported: pass {name}.toarray().")
    if np.ma.is_masked(values):
        raise SettingsError(f"{name} has masked values: drop or fill those rows first.")
    try:
        array = np.asarray(values)
        if array.dtype.kind in "cmM":
            raise ValueError(f"it holds {array.dtype}")
        points = np.asarray(array, np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise SettingsError(f"{name} must hold only real numbers, with no NaN or gaps ({error}).") from None
    if points.ndim != 2 or not points.size:
        hint = f": for one column, pass {name}.reshape(-1, 1)" if points.ndim == 1 else ""
        raise SettingsError(f"{name} must be a 2D table with a row for each point, not of shape {points.shape}{hint}.")
    return points


def as_weights(values: Any, count: int) -> np.ndarray | None:
    if values is None:
        return None
    try:
        weights = np.full(count, values, float) if np.ndim(values) == 0 else np.asarray(values, float)
    except (TypeError, ValueError):
        weights = np.empty(0)
    if weights.shape != (count,) or not np.isfinite(weights).all() or weights.min() < 0 or not weights.any():
        raise SettingsError(f"sample_weight must be {count} finite numbers, none negative and not all zero.")
    return weights


def as_seed(random_state: Any) -> int:
    """As in scikit-learn, None draws from NumPy's global generator, and a generator is advanced."""
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**31))
    if random_state is None or isinstance(random_state, np.random.RandomState):
        return int((random_state or np.random).randint(2**31 - 1))
    check_number("random_state", random_state, 0)
    return int(random_state)


def column_names(values: Any) -> list[str]:
    names = list(getattr(values, "columns", ()))
    return names if all(isinstance(name, str) for name in names) else []
