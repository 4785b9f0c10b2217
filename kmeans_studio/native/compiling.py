"""Decorators for the hot loops.

Kernels are serial, release the GIL and allocate nothing: threads come from `threads.spread`, and
buffers from the caller or `simd.scratch`. Without allocation there is no reference counting in a loop.
"""

import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import TypeVar

import numba
import numpy as np

from kmeans_studio.native.cache import COMPILING, cache_folder

Function = TypeVar("Function", bound=Callable[..., object])

_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_wrapping = threading.Lock()


@cache
def _say_compiling() -> None:
    logging.getLogger("kmeans_studio").warning("%s…", COMPILING)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, on first use, and keep it on disk."""
    # The setting is read when the function is wrapped; other users of Numba get theirs back. A thread that saw it
    # emptied by another would keep its kernels in the working folder.
    with _wrapping:
        theirs = numba.config.CACHE_DIR
        numba.config.CACHE_DIR = str(cache_folder())
        try:
            compiled = numba.jit(cache=True, **_OPTIONS)(function)
        finally:
            numba.config.CACHE_DIR = theirs
    # Before it loads anything, Numba imports all that it could need to compile, which is a quarter of a short
    # run. Kernels that allocate nothing load without that.
    with suppress(AttributeError):
        load = compiled._cache._load_overload
        compiled._cache.load_overload = lambda *asked: load(*asked) or _say_compiling()
    return compiled


def inline(function: Function) -> Function:
    """Compile a function that only kernels call."""
    return numba.jit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function)


def frozen(array: np.ndarray) -> np.ndarray:
    """A read-only view. Inputs go in this way so that a kernel compiles once, not once for each flag."""
    view = array.view()
    view.flags.writeable = False
    return view
