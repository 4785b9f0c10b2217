"""Decorators for the hot loops.

Kernels are serial, release the GIL and allocate nothing: threads come from `threads.spread`, and buffers from the
caller or `simd.scratch`. Without allocation there is no reference counting in a loop. Indices are not checked.

Numba's own disk cache loads damaged files, misses a change to what a kernel calls, and offers no public way to do
otherwise. So this uses three of its private names: `Dispatcher._cache`, and `CompileResult._reduce` and `_rebuild`.
`pyproject.toml` admits only the versions of Numba on which their tests have passed.
"""

import logging
import pickle
from collections.abc import Callable, Sequence
from functools import cache as once
from typing import TypeVar

import numba
import numpy as np
from numba.core import serialize
from numba.core.base import BaseContext
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.dispatcher import Dispatcher

from kmeans_studio.native import cache, fingerprint
from kmeans_studio.native.warmup import COMPILING

Function = TypeVar("Function", bound=Callable[..., object])

_OPTIONS = {
    "nogil": True,
    "error_model": "numpy",  # dividing by zero gives infinity, so that it needs no check
    "_nrt": False,  # Numba's switch for allocation and reference counting
    "no_cfunc_wrapper": True,
}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, on first use, and keep it on disk."""
    compiled = numba.jit(**_OPTIONS)(function)
    compiled._cache = _CheckedCache(compiled)
    return compiled


def inline(function: Function) -> Function:
    """Compile a function that only kernels call."""
    return numba.jit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function)


def frozen(array: np.ndarray) -> np.ndarray:
    """A read-only view. Inputs go in this way so that a kernel compiles once, not once for each flag."""
    view = array.view()
    view.flags.writeable = False
    return view


class _CheckedCache(NullCache):
    """Keeps one kernel's machine code in our cache: an entry for each list of argument types that it is given."""

    def __init__(self, compiled: Dispatcher) -> None:
        self._kernel = compiled

    def load_overload(self, argument_types: Sequence[numba.types.Type], context: BaseContext) -> CompileResult | None:
        content = cache.read(self._entry_name(argument_types), fingerprint.of_kernel(self._kernel))
        if content is None:
            _say_compiling()
            return None
        # Numba would first import all that it could need to compile, which is a quarter of a short run.
        # Kernels that allocate nothing load without that.
        return CompileResult._rebuild(context, *pickle.loads(content))

    def save_overload(self, argument_types: Sequence[numba.types.Type], result: CompileResult) -> None:
        # Numba refers to a global array of over a megabyte by its address, which holds only in this process.
        if not result.library.has_dynamic_globals:
            content = serialize.dumps(result._reduce())
            cache.write(self._entry_name(argument_types), fingerprint.of_kernel(self._kernel), content)

    def _entry_name(self, argument_types: Sequence[numba.types.Type]) -> str:
        function = self._kernel.py_func
        module = function.__module__.removeprefix("kmeans_studio.")
        return f"{module}.{function.__name__}-{fingerprint.of_arguments(argument_types)[:16]}"


@once
def _say_compiling() -> None:
    logging.getLogger("kmeans_studio").warning("%s…", COMPILING)
