"""Short vectors for Numba kernels.

The compiler will not vectorise a loop that tracks a minimum and its index, or that looks up a table. This
exposes LLVM's portable vector type instead, which becomes AVX-512, AVX2 or NEON as the machine allows.

Everything here works only inside a kernel. A count of `lanes` and the `size` of a scratch array must be constants.
Positions count elements from the start of a C-ordered array, and are **not checked**: whoever calls a kernel checks
the shapes first. This module says what each function means, and `lowering` how it is compiled.
"""

from collections.abc import Callable
from typing import Any, Protocol, TypeVar

import numpy as np
from numba.extending import intrinsic

from kmeans_studio.native import lowering, processor

REGISTER_LANES = processor.register_lanes()  # for sizing tiles; no result may depend on it

Declaration = TypeVar("Declaration", bound=Callable[..., object])
DType = type[np.number]
Scalar = float | np.number
# One lane's value: an int or a float, as its vector's dtype decides, which only the compiler knows.
Lane = Any


class Vector(Protocol):
    """Several numbers of one dtype, worked on together. The name is for annotations: nothing makes one in Python.

    An operator takes two vectors of one dtype, or a vector and a scalar, which is converted to that dtype.
    Comparisons give masks, which are vectors of booleans. `/` is for floats, and `>>` shifts in zeros.
    """

    def __add__(self, other: "Operand") -> "Vector": ...
    def __radd__(self, other: Scalar) -> "Vector": ...
    def __sub__(self, other: "Operand") -> "Vector": ...
    def __rsub__(self, other: Scalar) -> "Vector": ...
    def __mul__(self, other: "Operand") -> "Vector": ...
    def __rmul__(self, other: Scalar) -> "Vector": ...
    def __truediv__(self, other: "Operand") -> "Vector": ...
    def __rtruediv__(self, other: Scalar) -> "Vector": ...
    def __and__(self, other: "Operand") -> "Vector": ...
    def __or__(self, other: "Operand") -> "Vector": ...
    def __xor__(self, other: "Operand") -> "Vector": ...
    def __lshift__(self, other: "Operand") -> "Vector": ...
    def __rshift__(self, other: "Operand") -> "Vector": ...
    def __lt__(self, other: "Operand") -> "Vector": ...
    def __le__(self, other: "Operand") -> "Vector": ...
    def __gt__(self, other: "Operand") -> "Vector": ...
    def __ge__(self, other: "Operand") -> "Vector": ...
    def __eq__(self, other: "Operand") -> "Vector": ...  # type: ignore[override]
    def __ne__(self, other: "Operand") -> "Vector": ...  # type: ignore[override]


Operand = Vector | Scalar


def _compiled_by(lower: Callable[..., object], has_constants: bool = False) -> Callable[[Declaration], Declaration]:
    """Replace a declaration, which is there for readers and for mypy, with the intrinsic that does its work."""
    return lambda declaration: intrinsic(prefer_literal=has_constants)(lower)


# Memory


@_compiled_by(lowering.load, has_constants=True)
def load(array: np.ndarray, position: int | np.integer, lanes: int) -> Vector:
    """`array.flat[position : position + lanes]`."""


@_compiled_by(lowering.store)
def store(array: np.ndarray, position: int | np.integer, vector: Vector) -> None:
    """The reverse of `load`. The array and the vector must have one dtype."""


@_compiled_by(lowering.gather)
def gather(array: np.ndarray, positions: Vector) -> Vector:
    """`array.flat[positions]`, none of which may be negative."""


@_compiled_by(lowering.scratch, has_constants=True)
def scratch(size: int, dtype: DType) -> np.ndarray:
    """An uninitialised array on the stack. It must not leave the function that made it."""


# Lane by lane


@_compiled_by(lowering.full, has_constants=True)
def full(lanes: int, value: Scalar, dtype: DType) -> Vector:
    """One value in every lane."""


@_compiled_by(lowering.lane_numbers, has_constants=True)
def lane_numbers(lanes: int) -> Vector:
    """0, 1, 2 and so on, as int32."""


@_compiled_by(lowering.where)
def where(mask: Vector, chosen: Operand, otherwise: Operand) -> Vector:
    """As `np.where`. One of the two choices may be a scalar."""


@_compiled_by(lowering.convert)
def convert(vector: Vector, dtype: DType) -> Vector:
    """As `astype`. A float loses its fraction, and what is left must fit the new dtype."""


@_compiled_by(lowering.reinterpret)
def reinterpret(vector: Vector, dtype: DType) -> Vector:
    """The same bits as another dtype of the same size."""


@_compiled_by(lowering.sqrt)
def sqrt(vector: Vector) -> Vector:
    """The square roots of floats."""


@_compiled_by(lowering.absolute)
def absolute(vector: Vector) -> Vector:
    """Floats without their signs."""


def minimum(left: Operand, right: Operand) -> Vector:
    """The smaller value in each lane; `right` where either is NaN."""


def maximum(left: Operand, right: Operand) -> Vector:
    """The larger value in each lane; `right` where either is NaN."""


lowering.define_operators(minimum, maximum)


# Across lanes. No lane may be NaN.


@_compiled_by(lowering.lowest)
def lowest(vector: Vector) -> Lane:
    """The smallest of the lanes."""


@_compiled_by(lowering.highest)
def highest(vector: Vector) -> Lane:
    """The largest of the lanes."""


@_compiled_by(lowering.total)
def total(vector: Vector) -> Lane:
    """The sum of the lanes, in their own dtype. Floats are added in whichever order suits the processor."""


@_compiled_by(lowering.compress)
def compress(mask: Vector, vector: Vector) -> Vector:
    """The lanes that the mask picks, moved to the front. The lanes after those keep their values."""


# Masks as integers


@_compiled_by(lowering.bits)
def bits(mask: Vector) -> int:
    """A mask of up to 64 lanes as an integer, lane 0 lowest. Walk it with `first_bit(x)` and `x &= x - 1`."""


@_compiled_by(lowering.first_bit)
def first_bit(number: int | np.integer) -> int:
    """The place of the lowest bit that is set. The number must not be zero."""


@_compiled_by(lowering.count_bits)
def count_bits(number: int | np.integer) -> int:
    """How many bits are set."""
