"""Columns of text in pyarrow, and their numbers: `cells.parse_cell` in bulk.

Bytes that are not UTF-8 are carried through, so that an export gives them back unchanged.
"""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kmeans_studio.formats.tables.cells import MISSING, NUMBER_CHARACTERS, PLAIN_NUMBER, TEXT, NumberStyle, parse_cell

# To pyarrow, \d and \s are ASCII only.
_NUMBER_OR_MISSING = rf"^({NUMBER_CHARACTERS}|[\s]*{MISSING}[\s]*)$".replace(r"[\d", r"[\p{Nd}").replace(
    r"\s", r"\s\p{Z}"
)


def from_strings(cells: Iterable[str]) -> pa.Array:
    return pa.array([cell.encode("utf-8", "surrogateescape") for cell in cells], pa.binary()).view(pa.string())


def to_strings(cells: pa.Array) -> list[str]:
    return [cell.decode("utf-8", "surrogateescape") for cell in cells.view(pa.binary()).to_pylist()]


def matches(cells: pa.Array, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(cells, pattern).to_numpy(zero_copy_only=False)


def joined_bytes(cells: pa.Array) -> bytes:
    """All the cells, end to end."""
    _, offsets, data = cells.buffers()
    bounds = np.frombuffer(offsets, np.int32, len(cells) + 1, 4 * cells.offset)
    return data[bounds[0] : bounds[-1]].to_pybytes()


def plain_numbers(cells: pa.Array) -> np.ndarray | None:
    """The numbers, if every cell is one as a program writes it."""
    try:
        cells[:16].cast(pa.float64())  # failing is slow, so fail early
        return cells.cast(pa.float64()).to_numpy()
    except (pa.ArrowInvalid, UnicodeDecodeError):
        return None


def finite(values: np.ndarray) -> np.ndarray:
    """With infinity counted as missing."""
    infinite = np.isinf(values)
    return np.where(infinite, np.nan, values) if infinite.any() else values


def parse_cells(cells: pa.Array, style: NumberStyle, lines: np.ndarray) -> np.ndarray:
    """A finite number, NaN or TEXT for each cell. Only the unusual ones are looked at in Python."""
    cells = pc.ascii_trim_whitespace(cells)
    with_points = pc.replace_substring(cells, ",", ".") if style.decimal == "," else cells
    is_plain = matches(with_points, f"^{PLAIN_NUMBER}$")
    if style.decimal == "," or "." in style.doubtful:
        is_plain &= ~matches(cells, r"\.")
    values = np.full(len(cells), TEXT)
    values[is_plain] = finite(with_points.filter(is_plain).cast(pa.float64()).to_numpy())

    others = np.flatnonzero(~is_plain)
    rest = cells.take(others)
    unusual = others[matches(rest, _NUMBER_OR_MISSING)]
    distinct = cells.take(unusual).dictionary_encode()
    codes = distinct.indices.to_numpy()
    _, firsts = np.unique(codes, return_index=True)
    places = zip(to_strings(distinct.dictionary), lines[unusual[firsts]].tolist(), strict=True)
    values[unusual] = np.array([parse_cell(cell, style, line) for cell, line in places])[codes]
    return values


def parse_vectors(cells: pa.Array, length: int, lines: np.ndarray) -> np.ndarray:
    """(length, cells) from cells such as `[1, 2]`. A vector of another length is TEXT."""
    inner = pc.ascii_trim(pc.replace_substring(cells, ",", " "), " \t\r\n[]")
    items = pc.ascii_split_whitespace(inner)
    fits = matches(cells, r"^\s*\[") & (pc.list_value_length(items).to_numpy() == length)
    flat = items.filter(fits).flatten()
    numbers = plain_numbers(flat)
    numbers = parse_cells(flat, NumberStyle(), lines[fits].repeat(length)) if numbers is None else finite(numbers)
    values = np.full((length, len(cells)), TEXT)
    values[:, matches(inner, f"^{MISSING}$")] = np.nan
    values[:, fits] = numbers.reshape(-1, length).T
    return values
