"""From the text of one cell to its number. The patterns in capitals suit both Python and pyarrow."""

import math
import re
import unicodedata
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from kmeans_studio.formats.file_kinds import quoted
from kmeans_studio.formats.tables.doubts import DoubtError

# An infinite cell counts as missing, which frees infinity to mark text until columns have their kinds.
TEXT = math.inf

# "Na" is sodium, and ":" is Eurostat's blank.
MISSING = (
    r"(?i:|[-–—.?:…]+|(?-i:NA|na)|n/a|n\.a\.|<na>|null|none|nil|missing|\\n|[-+]?(nan|inf|infinity|∞)"
    r"|#+|#n/a|#nv|#[\w/¡¿]+[!?]|err:\d+)"
)
PLAIN_NUMBER = r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?"
_CURRENCY = "$€£¥₹"
NUMBER_CHARACTERS = rf"[\d.,'’eEdD+\-−–()%{_CURRENCY}．，－＋\s\x00]+"

_PLAIN_SIGNS = str.maketrans("−–’", "--'", _CURRENCY + "%\0")
_TO_PYTHON = {".": str.maketrans("dD", "ee", ", '"), ",": str.maketrans(",dD", ".ee", ". '")}
_is_missing = re.compile(MISSING).fullmatch
_could_be_number = re.compile(NUMBER_CHARACTERS).fullmatch
is_whole = re.compile(r"\s*\d{1,9}\s*").fullmatch


def _grammar(decimal: str, group: str) -> re.Pattern[str]:
    groups = rf"(?:[{group} ']\d{{3}})+"
    if group == ",":
        groups += r"|(?:,\d\d)+,\d{3}"  # twos are the Indian lakh and crore
    grouped = rf"[1-9]\d{{0,2}}(?:{groups})"
    exponent = r"(?:[eE][-+]?|[dD][-+])\d+"  # Fortran writes a D; without its sign, 1D2 is a code
    return re.compile(rf"[-+]?(?:(?:\d+|{grouped})(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:{exponent})?")


_GRAMMARS = {".": _grammar(".", ","), ",": _grammar(",", ".")}


class StoredNumber(str):
    """The text of a number that a file stores as a number, so it says nothing of the decimal mark."""

    __slots__ = ()


class NumberStyle(NamedTuple):
    """How a column reads 1,234 and 1.234. Every other number has only one reading."""

    decimal: str = "."
    doubtful: str = ""  # the marks to ask about


def in_style(cell: str, style: NumberStyle) -> str:
    """A stored number takes the decimal mark of the numbers that were typed as text beside it."""
    return cell.replace(".", style.decimal) if isinstance(cell, StoredNumber) else cell


def readings(cell: str) -> dict[str, float]:
    """The cell's value under each decimal mark that makes it a number."""
    if not _could_be_number(cell):
        return {}
    text = unicodedata.normalize("NFKC", cell).translate(_PLAIN_SIGNS).strip()
    if text.startswith("(") and text.endswith(")"):
        text = "-" + text[1:-1].strip()
    elif text.endswith("-"):
        text = "-" + text[:-1].strip()
    marks = [mark for mark, grammar in _GRAMMARS.items() if grammar.fullmatch(text)]
    return {mark: float(text.translate(_TO_PYTHON[mark])) for mark in marks}


def is_missing(cell: str) -> bool:
    return bool(_is_missing(cell.strip()))


def is_text(cell: str) -> bool:
    return not (readings(cell) or is_missing(cell))


def counts_up(cells: list[str]) -> bool:
    return all(map(is_whole, cells)) and all(int(after) == int(before) + 1 for before, after in pairwise(cells))


def vector_length(cell: str) -> int:
    """How many items a cell such as `[1, 2]` or `[1. 2.]` has; 0 for any other cell."""
    text = cell.strip()
    if not (text.startswith("[") and text.endswith("]")):
        return 0
    if text.startswith("[,") or text.endswith(",]"):  # R's name for a column or a row of a matrix
        return 0
    items = text[1:-1].replace(",", " ").split()
    # NumPy prints "..." for the middle of a long vector, which is then lost.
    if "..." in items or not any(map(readings, items)) or any(map(is_text, items)):
        return 0
    return len(items)


def holds_numbers(cell: str) -> bool:
    return bool(readings(cell) or vector_length(cell))


def parse_cell(cell: str, style: NumberStyle, line: int = 0) -> float:
    """A finite number, NaN for a missing value, or TEXT."""
    values = readings(cell)
    if not values:
        return math.nan if is_missing(cell) else TEXT
    if len(set(values.values())) > 1 and any(mark in cell for mark in style.doubtful):
        low, high = sorted(values.values(), key=abs)
        raise DoubtError(
            f"{quoted(cell)} on line {line} could be {low:g} or {high:g}; say which decimal mark is meant",
            "decimal",
            ((f"Decimal point ({values['.']:g})", "."), (f"Decimal comma ({values[',']:g})", ",")),
        )
    value = values.get(style.decimal, next(iter(values.values())))
    return value if math.isfinite(value) else math.nan


def _proven_marks(cells: Sequence[str]) -> set[str]:
    """The decimal marks of those cells that have only one reading."""
    typed = [cell for cell in cells if not isinstance(cell, StoredNumber) and not is_missing(cell)]
    numbers = [values for values in map(readings, typed) if values]
    if 2 * len(numbers) < len(typed):  # a stray "1,2" among remarks proves nothing
        return set()
    return {mark for values in numbers if len(values) == 1 for mark in values}


def infer_styles(columns: Sequence[Sequence[str]], separator: str, decimal: str | None) -> list[NumberStyle]:
    """Each column's decimal mark: from its own numbers, else from the other columns', else in doubt."""
    if decimal:
        return [NumberStyle(decimal)] * len(columns)
    proven = [_proven_marks(cells) for cells in columns]
    overall = set().union(*proven)
    styles = []
    for cells, own in zip(columns, proven, strict=True):
        marks = own or overall
        if len(marks) == 1:
            styles.append(NumberStyle(*marks))
            continue
        # 1.234 is a decimal, but for signs of a locale where it is not: semicolons, or 987 beside it.
        beside_whole = any("." in cell for cell in cells) and any(cell.strip().isdecimal() for cell in cells)
        suspect = bool(marks) or separator == ";" or (separator == "\t" and beside_whole)
        styles.append(NumberStyle(".", doubtful=".," if suspect else ","))
    return styles
