"""A kernel's key changes with all that its machine code depends on, and with nothing else."""

import sys
from types import ModuleType
from typing import NamedTuple

import numba
import pytest

from kmeans_studio.native import fingerprint

SOURCES = {
    "facts": """
import numpy as np
from typing import NamedTuple
GAIN = 3
OFFSET = np.float32(0.5)
TABLE = np.arange(5000)
UNUSED = 1
class Pair(NamedTuple):
    low: int
    high: int
LIMITS = Pair(0, 9)
""",
    "helpers": """
from kmeans_studio.native.compiling import inline
from facts import GAIN
@inline
def scaled(value, shift=2):
    return GAIN * value >> shift
@inline
def indirect(value):
    return scaled(value) + 1
def not_a_kernel():
    return 11
""",
    "kernels": '''
import facts
from kmeans_studio.native.compiling import kernel
from facts import LIMITS, TABLE
from helpers import indirect
@kernel
def subject(value):
    """What it does."""
    return indirect(value) + TABLE[value] + facts.OFFSET + LIMITS.high + 100  # why
@kernel
def neighbour():
    return 22
''',
}


def key_after(monkeypatch, old="", new=""):
    assert any(old in source for source in SOURCES.values())
    for name, source in SOURCES.items():
        module = ModuleType(name)
        monkeypatch.setitem(sys.modules, name, module)
        exec(source.replace(old, new), vars(module))
    return fingerprint.of_kernel(module.subject)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("+ 100", "+ 101"),
        ("+ 100", "+ 100.0"),
        ("+ 100", "- 100"),
        ("GAIN = 3", "GAIN = 4"),
        ("float32(0.5)", "float32(0.25)"),
        ("float32(0.5)", "float64(0.5)"),
        ("np.arange(5000)", "np.where(np.arange(5000) == 2500, 0, np.arange(5000))"),
        ("Pair(0, 9)", "Pair(0, 8)"),
        ("low: int\n    high: int", "high: int\n    low: int"),
        ("shift=2", "shift=1"),
        (">> shift", "<< shift"),
    ],
)
def test_a_change_to_anything_that_it_reaches_changes_the_key(old, new, monkeypatch):
    assert key_after(monkeypatch, old, new) != key_after(monkeypatch)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("UNUSED = 1", "UNUSED = 2"),
        ("return 11", "return 12"),
        ("return 22", "return 23"),
        ("# why", "# a better reason"),
        ("What it does.", "What it really does."),
        ("import facts\n", "import facts\n\n\n"),
    ],
)
def test_other_changes_keep_the_key(old, new, monkeypatch):
    assert key_after(monkeypatch, old, new) == key_after(monkeypatch)


def test_arguments_differ_by_the_order_of_their_fields():
    def key(*fields):
        box = NamedTuple("Box", [(field, int) for field in fields])
        return fingerprint.of_arguments([numba.typeof((1.0, box(1, 2)))])

    assert key("width", "height") == key("width", "height") != key("height", "width")
