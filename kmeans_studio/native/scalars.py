"""NumPy's scalar conversions, for kernels that mix them with plain numbers.

In a kernel, `np.uint32(5)` is one more integer, but to mypy it is no `int`. These are NumPy's own types, which
mypy is told give an `int` or a `float`. Where a dtype is wanted, use `np.uint32` itself.
"""

from collections.abc import Callable
from typing import SupportsFloat, SupportsInt, cast

import numpy as np

_ToInt = Callable[[SupportsInt], int]
_ToFloat = Callable[[SupportsFloat], float]

uint8 = cast(_ToInt, np.uint8)
uint16 = cast(_ToInt, np.uint16)
uint32 = cast(_ToInt, np.uint32)
uint64 = cast(_ToInt, np.uint64)
int16 = cast(_ToInt, np.int16)
int32 = cast(_ToInt, np.int32)
int64 = cast(_ToInt, np.int64)
float32 = cast(_ToFloat, np.float32)
float64 = cast(_ToFloat, np.float64)
