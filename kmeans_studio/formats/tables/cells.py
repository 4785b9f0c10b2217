"""From the text of a cell to its number."""

import math
import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from kmeans_studio.formats.file_kinds import quoted
from kmeans_studio.formats.tables.options import DoubtError

# An infinite cell counts as missing, which frees infinity to mark text until columns have their kinds.
TEXT = math.inf

# Na is sodium.
_MISSING = re.compile(
    r"(?i)|[-–—.?]+|(?-i:NA|na)|n/a|n\.a\.|<na>|null|none|nil|missing|\\n|[-+]?(nan|inf|infinity|∞)|#+|#n/a|#nv"
    r"|#[\w/¡¿]+[!?]|err:\d+"
)
_CURRENCY = "$€£¥₹"
_NUMBER_CHARACTERS = rf"\d.,'’eE+\-−–()%{_CURRENCY}．，－＋ \t\xa0\u202f\u2009\0"
_COULD_BE_NUMBER = re.compile(rf"(?m)^(?=.*\d)[{_NUMBER_CHARACTERS}]+$")
_PLAIN_SIGNS = str.maketrans("−–’", "--'", _CURRENCY + "%\0")


def _grammar(decimal: str, group: str) -> re.Pattern[str]:
    # Groups of two are the Indian lakh and crore.
    grouped = rf"[1-9]\d{{0,2}}(?:(?:[{group} ']\d{{3}})+|(?:,\d\d)+,\d{{3}})"
    return re.compile(rf"[-+]?(?:(?:\d+|{grouped})(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][-+]?\d+)?")


_GRAMMARS = {".": _grammar(".", ","), ",": _grammar(",", ".")}
_TO_PYTHON = {".": str.maketrans("", "", ", '"), ",": str.maketrans(",", ".", ". '")}


class StoredNumber(str):
    """The text of a number that a workbook stores as a number, so its point is a decimal point."""

    __slots__ = ()


class NumberStyle(NamedTuple):
    """How a column reads 1,234 and 1.234. Every other number has only one reading."""

    decimal: str = "."
    doubtful: str = ""  # the marks to ask about


def readings(cell: str) -> dict[str, float]:
    """The cell's value under each decimal mark that makes it a number."""
    if not _COULD_BE_NUMBER.match(cell := cell.strip()):
        return {}
    text = unicodedata.normalize("NFKC", cell).translate(_PLAIN_SIGNS).strip()
    if text.startswith("(") and text.endswith(")"):
        text = "-" + text[1:-1].strip()
    elif text.endswith("-"):
        text = "-" + text[:-1].strip()
    return {
        mark: float(text.translate(_TO_PYTHON[mark])) for mark, grammar in _GRAMMARS.items() if grammar.fullmatch(text)
    }


def is_missing(cell: str) -> bool:
    return bool(_MISSING.fullmatch(cell.strip()))


def is_text(cell: str) -> bool:
    return not (readings(cell) or is_missing(cell))


def parse_cell(cell: str, style: NumberStyle, line: int = 0) -> float:
    """A finite number, NaN for a missing value, or TEXT."""
    values = {".": float(cell)} if isinstance(cell, StoredNumber) else readings(cell)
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


def as_python_text(text: str, style: NumberStyle) -> str | None:
    """The text with decimal points, if whatever `float` then accepts in it is read right."""
    if "_" in text or ("." in text and (style.decimal == "," or "." in style.doubtful)):
        return None
    return text.replace(",", ".") if style.decimal == "," else text


def parse_column(cells: Sequence[str], style: NumberStyle, lines: Sequence[int]) -> np.ndarray:
    """`parse_cell` for each cell, but quick on plain numbers and on plain text."""
    joined = "\n".join(cells)
    values = np.full(len(cells), np.nan)
    plain = (as_python_text(joined, style) or "").split("\n")
    if len(plain) == len(cells):
        with suppress(ValueError):
            values = np.fromiter(map(float, plain), np.float64, len(cells))
            return np.where(np.isfinite(values), values, np.nan)
    if not _COULD_BE_NUMBER.search(joined):
        known = {cell: math.nan if is_missing(cell) else TEXT for cell in set(cells)}
        return np.fromiter(map(known.__getitem__, cells), np.float64, len(cells))
    if len(plain) == len(cells):
        values = np.fromiter(map(_float_or_nan, plain), np.float64, len(cells))
    for index in np.flatnonzero(~np.isfinite(values)).tolist():
        values[index] = parse_cell(cells[index], style, lines[index])
    return values


def _float_or_nan(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan


def infer_styles(columns: Sequence[Sequence[str]], separator: str, decimal: str | None) -> list[NumberStyle]:
    """Each column's decimal mark: from its own numbers, else from the other columns', else in doubt."""
    if decimal:
        return [NumberStyle(decimal)] * len(columns)
    proven: list[set[str]] = []
    for cells in columns:
        typed = [cell for cell in cells if not isinstance(cell, StoredNumber) and not is_missing(cell)]
        numbers = [values for values in map(readings, typed) if values]
        # A stray "1,2" among remarks proves nothing.
        mostly_numbers = 2 * len(numbers) >= len(typed)
        proven.append({mark for values in numbers if len(values) == 1 and mostly_numbers for mark in values})
    overall = set().union(*proven)
    styles = []
    for cells, own in zip(columns, proven, strict=True):
        if len(marks := own or overall) == 1:
            styles.append(NumberStyle(*marks))
            continue
        # 1.234 is a decimal, but for signs of a locale where it is not: semicolons, or 987 beside it.
        beside_whole = any("." in cell for cell in cells) and any(cell.strip().isdecimal() for cell in cells)
        suspect = bool(marks) or separator == ";" or (separator == "\t" and beside_whole)
        styles.append(NumberStyle(".", ".," if suspect else ","))
    return styles
