"""The last stage: centres with their preparation and names, which can be saved and can label new rows."""

from collections import Counter
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from kmeans_studio.clustering.inputs import as_points
from kmeans_studio.clustering.nearest import nearest
from kmeans_studio.clustering.samples import Samples
from kmeans_studio.errors import FileError, SettingsError
from kmeans_studio.formats.tables.columns import NamedColumns
from kmeans_studio.pipeline.table.names import default_name
from kmeans_studio.pipeline.table.prepare import Preparation
from kmeans_studio.project.base import Stored
from kmeans_studio.project.versioned import VersionedFormat

_FORMAT = VersionedFormat("model", 1)
_LARGEST_VALUE = 1e150  # beyond this, squared distances overflow


@dataclass(frozen=True, eq=False)
class Model:
    preparation: Preparation
    prepared_centers: np.ndarray  # (k, columns)
    names: tuple[str, ...]
    seed: int = 0  # decides exact ties

    @property
    def k(self) -> int:
        return len(self.names)

    @property
    def columns(self) -> tuple[str, ...]:
        return self.preparation.columns

    @property
    def centers(self) -> np.ndarray:
        """In the table's own units."""
        return self.preparation.undo(self.prepared_centers)

    @property
    def given_names(self) -> tuple[str, ...] | None:
        """For an export, which has a column of names only if they say more than the numbers."""
        is_default = all(name == default_name(number) for number, name in enumerate(self.names))
        return None if is_default else self.names

    def columns_in(self, table: NamedColumns) -> tuple[str, ...]:
        """The table's names for the model's columns, in the model's order. Case counts only if it must."""
        exact = {column.name for column in table.columns}
        by_case = {name.casefold(): name for name in exact}
        spellings = Counter(name.casefold() for name in [*exact, *set(self.columns) & exact])
        found, missing = [], []
        for name in self.columns:
            if name in exact:
                found.append(name)
            elif spellings[name.casefold()] == 1:
                found.append(by_case[name.casefold()])
            else:
                missing.append(repr(name))
        if missing:
            listed = ", ".join(missing[:10]) + (f" and {len(missing) - 10} more" if len(missing) > 10 else "")
            lacks = f"the column {listed}" if len(missing) == 1 else f"the columns {listed}"
            raise FileError(f"Cannot label {table.name}: it lacks {lacks}, which the model needs.")
        return tuple(found)

    def label(self, rows: ArrayLike) -> np.ndarray:
        """Each row's cluster, or -1 if it has NaN. A row has the model's columns, in the table's units."""
        values = as_points(rows, "The rows")
        if values.shape[1] != len(self.columns):
            raise SettingsError(f"Each row must have {len(self.columns)} values, not {values.shape[1]}.")
        complete = ~np.isnan(values).any(axis=1)
        labels = np.full(len(values), -1)
        if complete.any():
            samples = Samples(self.preparation.apply(values[complete]))
            samples.check()
            labels[complete] = nearest(samples.points, self.prepared_centers, self.seed)
        return labels

    def save(self, path: str | PathLike[str]) -> None:
        preparation = self.preparation
        steps = zip(preparation.log_scales.tolist(), preparation.shift.tolist(), preparation.unit.tolist(), strict=True)
        content = {
            "columns": list(self.columns),
            "preparation": [{"log_scale": scale or None, "shift": shift, "unit": unit} for scale, shift, unit in steps],
            "centers": self.centers.tolist(),
            "names": list(self.names),
            "seed": int(self.seed),
        }
        _FORMAT.write(Path(path), content)


def read_model(path: str | PathLike[str]) -> Model:
    return _FORMAT.read(Path(path), _as_model)


def _as_model(content: Stored) -> Model:
    columns = _texts(content, "columns")
    if len(set(columns)) < len(columns):
        raise _damaged("columns")
    names = _texts(content, "names")
    centers = _numbers(content.get("centers"), (len(names), len(columns)), "centers")

    steps = content.get("preparation")
    if not isinstance(steps, list) or not all(isinstance(step, dict) and "log_scale" in step for step in steps):
        raise _damaged("preparation")
    rows = [[step["log_scale"] or 0, step.get("shift"), step.get("unit")] for step in steps]
    log_scales, shift, unit = _numbers(rows, (len(columns), 3), "preparation").T
    if (unit <= 0).any() or (log_scales < 0).any():
        raise _damaged("preparation")
    preparation = Preparation(columns, log_scales, shift, unit)
    with np.errstate(over="ignore"):
        prepared_centers = _numbers(preparation.apply(centers), centers.shape, "preparation")

    seed = content.get("seed", 0)
    if not isinstance(seed, int) or seed < 0:
        raise _damaged("seed")
    return Model(preparation, prepared_centers, names, seed)


def _texts(content: Stored, key: str) -> tuple[str, ...]:
    texts = content.get(key)
    if not isinstance(texts, list) or not texts or not all(isinstance(text, str) for text in texts):
        raise _damaged(key)
    return tuple(texts)


def _numbers(value: object, shape: tuple[int, ...], key: str) -> np.ndarray:
    try:
        numbers = np.array(value, np.float64)
    except (TypeError, ValueError, OverflowError):
        raise _damaged(key) from None
    if numbers.shape != shape or not (np.abs(numbers) <= _LARGEST_VALUE).all():
        raise _damaged(key)
    return numbers


def _damaged(key: str) -> SettingsError:
    return SettingsError(f"Its {key!r} is missing or does not fit the rest.")
