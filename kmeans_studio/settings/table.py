"""The settings for a table."""

from dataclasses import dataclass
from typing import Any, Literal

from kmeans_studio.errors import SettingsError
from kmeans_studio.settings.fit import FitSettings


@dataclass(frozen=True)
class PointSettings:
    """Everything that decides how a table is clustered."""

    k: int | Literal["auto"] = "auto"
    columns: tuple[str, ...] | None = None  # None: every column of numbers, bar row numbers
    standardize: bool = False
    init: Any = FitSettings.init  # given centres are a tuple of rows, in the table's own units
    n_init: int = FitSettings.n_init
    method: str = FitSettings.method
    algorithm: str = FitSettings.algorithm
    swaps: bool | None = FitSettings.swaps
    batch_size: int = FitSettings.batch_size
    seed: int = FitSettings.seed

    def __post_init__(self) -> None:
        if self.columns and len(set(self.columns)) < len(self.columns):
            raise SettingsError("A column is named twice.")
        self.for_fit(1 if self.stated_k == "auto" else self.stated_k)

    @property
    def stated_k(self) -> int | Literal["auto"]:
        """K as asked for, or as implied by given centres; "auto" if it is left to the elbow."""
        return len(self.init) if self.k == "auto" and not isinstance(self.init, str) else self.k

    def for_fit(self, k: int) -> FitSettings:
        shared = ("init", "n_init", "method", "algorithm", "swaps", "batch_size", "seed")
        # A table is run until nothing moves, so that each centre is exactly the mean of its cluster.
        return FitSettings(k=k, tol=0, **{name: getattr(self, name) for name in shared})
