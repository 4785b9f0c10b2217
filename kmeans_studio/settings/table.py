"""The settings for a table, and the part of them that each stage sees."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from math import isfinite
from numbers import Real
from typing import Literal, NamedTuple

from kmeans_studio.errors import SettingsError
from kmeans_studio.settings import limits
from kmeans_studio.settings.fit import FitSettings
from kmeans_studio.settings.limits import check_number

Centers = tuple[tuple[float, ...], ...]  # one row for each, in the table's own units
Cell = tuple[int, str, float]  # a row from 1, a column's name, and its new value

MAX_ADDED_ROWS = 100_000
_BESIDE_A_MODEL = ("model", "names", "name_rows", "set_cells", "drop_rows")


class Preparing(NamedTuple):
    """What decides the points that are clustered. The fields are those of `PointSettings`."""

    columns: tuple[str, ...] | None = None
    standardize: bool | None = None
    log: tuple[str, ...] | None = None
    raw: bool = False
    set_cells: tuple[Cell, ...] = ()
    drop_rows: tuple[int, ...] = ()


class Fitting(NamedTuple):
    """What decides the clusters of given points. The fields are those of `PointSettings`."""

    k: int | Literal["auto"]
    init: str | Centers
    n_init: int
    method: str
    algorithm: str
    swaps: bool | None
    batch_size: int
    seed: int

    def for_engine(self, k: int) -> FitSettings:
        # A table is run until nothing moves, so that each centre is exactly the mean of its cluster.
        return FitSettings(**self._replace(k=k)._asdict(), tol=0)


class Naming(NamedTuple):
    """What decides the clusters' names and colours. The fields are those of `PointSettings`."""

    names: tuple[str, ...] = ()
    name_rows: tuple[int, ...] = ()


@dataclass(frozen=True)
class PointSettings:
    """Everything that decides how a table is clustered. None leaves a choice to be made from the table."""

    k: int | Literal["auto"] = "auto"

    columns: tuple[str, ...] | None = None
    standardize: bool | None = None
    log: tuple[str, ...] | None = None  # the columns whose logarithm is clustered
    raw: bool = False  # where the three above are None: every column of numbers, as it is
    set_cells: tuple[Cell, ...] = ()  # points moved by hand, or added in rows past the table's last
    drop_rows: tuple[int, ...] = ()  # points deleted by hand, as rows from 1

    init: str | Centers = "k-means++"
    n_init: int = FitSettings.n_init
    method: str = FitSettings.method
    algorithm: str = FitSettings.algorithm
    swaps: bool | None = FitSettings.swaps
    batch_size: int = FitSettings.batch_size
    seed: int = FitSettings.seed

    names: tuple[str, ...] = ()  # of clusters 0, 1, ...; an empty one leaves the default
    name_rows: tuple[int, ...] = ()  # if given, each name goes to the cluster that holds its row (0: to none)

    model: str | None = None  # the path of a saved model, which then labels the rows; nothing is fitted

    def __post_init__(self) -> None:
        for name in ("columns", "log", "names"):
            object.__setattr__(self, name, _as_texts(name, getattr(self, name)))
        object.__setattr__(self, "drop_rows", _as_rows("drop_rows", self.drop_rows))
        object.__setattr__(self, "name_rows", _as_rows("name_rows", self.name_rows, first=0))
        object.__setattr__(self, "init", _as_start(self.init))
        object.__setattr__(self, "set_cells", _as_cells(self.set_cells))

        if self.standardize not in (None, True, False):
            raise SettingsError(f"standardize must be True, False or None, not {self.standardize!r}.")
        if self.columns and len(set(self.columns)) < len(self.columns):
            raise SettingsError("A column is named twice.")
        given_names = [name for name in self.names if name]
        if len(set(given_names)) < len(given_names):
            raise SettingsError("Two clusters cannot have the same name.")
        if self.name_rows and len(self.name_rows) != len(self.names):
            raise SettingsError("name_rows must give one row for each name.")
        self.fitting.for_engine(1 if self.stated_k == "auto" else self.stated_k)
        if self.model is not None:
            self.check_nothing_is_fitted()

    def check_nothing_is_fitted(self) -> None:
        """A saved model brings its own columns, preparation and centres."""
        for field in fields(self):
            if field.name not in _BESIDE_A_MODEL and getattr(self, field.name) != field.default:
                raise SettingsError(f"A saved model fits nothing, so {field.name} cannot be given with it.")

    @property
    def stated_k(self) -> int | Literal["auto"]:
        """K as asked for, or as implied by given centres; "auto" if it is left to be found."""
        return len(self.init) if self.k == "auto" and not isinstance(self.init, str) else self.k

    @property
    def preparing(self) -> Preparing:
        return Preparing(self.columns, self.standardize, self.log, self.raw, self.set_cells, self.drop_rows)

    @property
    def fitting(self) -> Fitting:
        return Fitting(
            k=self.stated_k,
            init=self.init,
            n_init=self.n_init,
            method=self.method,
            algorithm=self.algorithm,
            swaps=self.swaps,
            batch_size=self.batch_size,
            seed=self.seed,
        )

    @property
    def naming(self) -> Naming:
        return Naming(self.names, self.name_rows)


# Callers pass lists and arrays. The settings keep tuples, so that they compare, hash and go into JSON.


def _as_list(name: str, value: object) -> list:
    if not isinstance(value, Iterable):
        raise SettingsError(f"{name} must be a list, not {value!r}.")
    return [value] if isinstance(value, str) else list(value)


def _as_texts(name: str, value: object) -> tuple[str, ...] | None:
    if value is None and name != "names":
        return None
    texts = _as_list(name, value)
    if not all(isinstance(text, str) for text in texts):
        raise SettingsError(f"{name} must be a list of names, not {value!r}.")
    return tuple(map(str, texts))


def _as_rows(name: str, value: object, first: int = 1) -> tuple[int, ...]:
    rows = _as_list(name, value)
    for row in rows:
        check_number(f"A row in {name}", row, first, limits.MAX_ROWS + MAX_ADDED_ROWS)
    return tuple(map(int, rows))


def _as_number(name: str, value: object) -> float:
    if not isinstance(value, Real) or not isfinite(value):
        raise SettingsError(f"{name} must hold finite numbers, not {value!r}.")
    return float(value)


def _as_start(value: object) -> str | Centers:
    if isinstance(value, str):
        return value
    rows = [_as_list("Each centre in init", row) for row in _as_list("init", value)]
    return tuple(tuple(_as_number("init", number) for number in row) for row in rows)


def _as_cells(value: object) -> tuple[Cell, ...]:
    cells = []
    for cell in _as_list("set_cells", value):
        match _as_list("Each cell in set_cells", cell):
            case [row, str(column), number]:
                (row,) = _as_rows("set_cells", [row])
                cells.append((row, column, _as_number("set_cells", number)))
            case _:
                raise SettingsError(f"Each cell in set_cells must be a row, a column and a number, not {cell!r}.")
    return tuple(cells)
