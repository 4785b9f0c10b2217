"""The settings of the k-means engine."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from kmeans_studio.errors import SettingsError
from kmeans_studio.settings.limits import check_choice, check_number

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike, DTypeLike

METHODS = ("auto", "lloyd", "minibatch")
STARTS = ("k-means++", "random", "positions", "split")
ALGORITHMS = ("auto", "lloyd", "elkan")


@dataclass(frozen=True, repr=False)
class GivenCenters:
    """Starting centres as a value. Unlike an array, it compares, hashes and cannot be changed.

    `np.array(given)` gives the rows back. NumPy is imported late, since every command loads the settings.
    """

    count: int
    coordinates: bytes  # float64, row by row

    @classmethod
    def of(cls, rows: "ArrayLike") -> "GivenCenters":
        import numpy as np

        try:
            table = np.asarray(rows, np.float64)
        except (TypeError, ValueError):
            table = np.empty(0)
        if table.ndim != 2 or not table.size:
            raise SettingsError("The starting centres must be rows of numbers, all of one length.")
        return cls(len(table), table.tobytes())

    def __len__(self) -> int:
        return self.count

    def __array__(self, dtype: "DTypeLike | None" = None, copy: bool | None = None) -> "np.ndarray":
        import numpy as np

        return np.array(np.frombuffer(self.coordinates).reshape(self.count, -1), dtype)


@dataclass(frozen=True)
class FitSettings:
    """Everything that decides a k-means fit, besides its samples."""

    k: int = 8
    init: Any = "k-means++"  # one of STARTS, or rows of any kind, which are kept as `GivenCenters`
    n_init: int = 1
    method: str = "auto"
    algorithm: str = "auto"
    swaps: bool | None = None  # None: swap unless the centres are given
    max_iter: int = 300
    tol: float = 1e-4
    seed: int = 0
    batch_size: int = 1024
    max_no_improvement: int | None = 10
    reassignment_ratio: float = 0.01
    init_size: int | None = None
    max_swaps: int = 200
    min_gain: float = 0.0  # stop when an iteration lowers the inertia by less than this share
    relaxation: float = 1.0  # how far centres go towards their means; below 2 the inertia still falls
    float32_centers: bool = False  # round the final centres to float32, before the final labels are taken

    def __post_init__(self) -> None:
        check_number("The number of clusters", self.k, 1)
        if not isinstance(self.init, str | GivenCenters):
            object.__setattr__(self, "init", GivenCenters.of(self.init))
        if isinstance(self.init, str):
            check_choice("init", self.init, STARTS)
        elif len(self.init) != self.k:
            raise SettingsError(f"{len(self.init)} starting centres were given for {self.k} clusters.")
        check_number("n_init", self.n_init, 1)
        check_choice("method", self.method, METHODS)
        check_choice("algorithm", self.algorithm, ALGORITHMS)
        check_number("max_iter", self.max_iter, 1)
        check_number("tol", self.tol, 0, whole=False)
        check_number("seed", self.seed, 0)
        check_number("batch_size", self.batch_size, 1)
        check_number("reassignment_ratio", self.reassignment_ratio, 0, whole=False)
        if self.max_no_improvement is not None:
            check_number("max_no_improvement", self.max_no_improvement, 0)
        if self.init_size is not None:
            check_number("init_size", self.init_size, 1)

    @property
    def swapping(self) -> bool:
        return isinstance(self.init, str) if self.swaps is None else self.swaps
