"""A digest of all that a kernel's machine code is made from.

Numba copies into a kernel the functions that it calls and the values of the globals that it reads, yet its own cache
watches only the kernel's file. This follows those names instead, to any depth and into any module. So a changed
constant compiles again exactly the kernels that use it, and a changed comment compiles nothing.
"""

import hashlib
import inspect
import sys
from collections.abc import Iterator, Sequence
from enum import Enum, EnumMeta
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType

import numpy as np
from numba import types
from numba.core.dispatcher import Dispatcher

from kmeans_studio.native.folders import current_label

# What these hold changes only with their versions, which are in the cache's label.
_LIBRARIES = {"numba", "llvmlite", "numpy", *sys.stdlib_module_names}
_PLAIN_VALUES = (int, float, complex, str, bytes, slice, Enum, np.generic, np.dtype, types.Type)
# The operators of vectors are defined here, and a kernel uses them without naming them.
_LOWERING = Path(__file__).with_name("lowering.py")


def of_kernel(kernel: Dispatcher) -> str:
    label = current_label()
    return _digest([label.versions, label.target, _of_file(_LOWERING), *_Walk().describe(kernel)])


def of_arguments(argument_types: Sequence[types.Type]) -> str:
    return _digest([word for kind in argument_types for word in _describe_type(kind)])


def _digest(words: Sequence[str]) -> str:
    return hashlib.sha256(ascii(words).encode()).hexdigest()[:32]


@cache
def _of_file(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def _describe_type(kind: types.Type) -> Iterator[str]:
    yield str(kind)
    # That leaves out a named tuple's fields, whose order is compiled in.
    if isinstance(kind, types.BaseNamedTuple):
        yield from (kind.instance_class.__module__, *kind.fields)
    if isinstance(kind, types.BaseTuple):
        for member in kind:
            yield from _describe_type(member)


def _is_from_library(module_name: str | None) -> bool:
    return module_name is None or module_name.partition(".")[0] in _LIBRARIES


def _names_in(code: CodeType) -> list[str]:
    """The globals and attributes that some code uses, with those of the functions nested in it."""
    nested = [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    return [*code.co_names, *(name for inner in nested for name in _names_in(inner))]


class _Walk:
    """Describes a value in words that are the same in every process, and differ if the compiled code could."""

    def __init__(self) -> None:
        self._seen: set[Dispatcher] = set()

    def describe(self, value: object) -> Iterator[str]:
        yield type(value).__name__
        if isinstance(value, _PLAIN_VALUES):
            yield repr(value)
        elif isinstance(value, np.ndarray):
            yield from (str(value.dtype), str(value.shape), hashlib.sha256(value.tobytes()).hexdigest())
        elif isinstance(value, frozenset | set):
            yield from sorted(map(repr, value))
        elif isinstance(value, tuple):
            yield from (str(len(value)), *getattr(value, "_fields", ()))
            for member in value:
                yield from self.describe(member)
        elif isinstance(value, Dispatcher):
            yield from self._describe_compiled(value)
        elif isinstance(value, CodeType):
            yield from self._describe_code(value, docstring=None)
        elif isinstance(value, EnumMeta):
            yield repr(value.__members__)
        elif isinstance(value, type):
            yield from (value.__module__, value.__qualname__, *getattr(value, "_fields", ()))
            yield from self.describe(tuple(getattr(value, "_field_defaults", {}).values()))
        elif isinstance(value, ModuleType):
            yield value.__name__
        elif callable(value):
            yield getattr(value, "__name__", "")
            # An intrinsic or an overload is Python that writes code, and may do so in any way.
            source = inspect.unwrap(value)
            if isinstance(source, FunctionType) and not _is_from_library(source.__module__):
                yield _of_file(Path(source.__code__.co_filename))
        # Numba can use no other kind of global, so this one only shares its name with an attribute.

    def _describe_compiled(self, compiled: Dispatcher) -> Iterator[str]:
        function = compiled.py_func
        yield f"{function.__module__}.{function.__qualname__}"
        if compiled in self._seen:
            return
        self._seen.add(compiled)
        yield from self.describe(tuple(sorted(compiled.targetoptions.items())))
        yield from self._describe_code(function.__code__, function.__doc__)
        yield from self.describe(function.__defaults__)
        yield from self.describe(tuple(cell.cell_contents for cell in function.__closure__ or ()))
        yield from self._describe_globals(function.__globals__, _names_in(function.__code__), within=())

    def _describe_code(self, code: CodeType, docstring: str | None) -> Iterator[str]:
        yield from (code.co_code.hex(), str(code.co_argcount), *code.co_names, *code.co_varnames)
        yield from self.describe(tuple(None if constant is docstring else constant for constant in code.co_consts))

    def _describe_globals(
        self, namespace: dict[str, object], names: Sequence[str], within: tuple[ModuleType, ...]
    ) -> Iterator[str]:
        """Describe each of `names` that `namespace` holds, and look for them in our modules that it holds, too."""
        for name in names:
            if name not in namespace:
                continue
            value = namespace[name]
            yield from (name, *self.describe(value))
            if isinstance(value, ModuleType) and not _is_from_library(value.__name__) and value not in within:
                yield from self._describe_globals(vars(value), names, (*within, value))
