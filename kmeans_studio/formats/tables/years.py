"""Years among the headings, as statistics offices write them. They would pass for a row of data."""

import re
from collections import Counter
from itertools import pairwise, zip_longest

from kmeans_studio.formats.tables.cells import counts_up, holds_numbers, is_text, readings
from kmeans_studio.formats.tables.splitting import Row, margin_of

_is_year = re.compile(r"\s*(1[89]|2[01])\d\d(\.0)?\s*").fullmatch


def is_row_of_years(rows: list[Row], index: int) -> bool:
    """Whether all the numbers in a row are years in order, and head columns of other numbers."""
    positions = [position for position, cell in enumerate(rows[index].cells) if readings(cell)]
    cells = rows[index].cells_at(positions)
    if not cells or not all(map(_is_year, cells)):
        return False
    steps = {float(after) - float(before) for before, after in pairwise(cells)}
    if not (all(step > 0 for step in steps) or all(step < 0 for step in steps)):
        return False
    below = [row.cells_at(positions) for row in rows[index + 1 : index + 20]]
    if not below or all(map(is_text, below[0])):  # a detail such as "Year:,2024", above the real header
        return False
    if len(cells) >= 3 and steps <= {1, -1, 5, 10}:  # so regular that values near 2,000 below it do not matter
        return not any(all(map(_is_year, others)) and counts_up(others) for others in below if len(others) > 1)
    for row in rows[:index]:  # a header or data above makes this row data
        above = [cell for cell in row.cells_at(positions) if cell.strip()]
        if len(set(above)) == len(cells):
            return False
    numbers = [cell for others in below for cell in others if readings(cell)]
    years = sum(bool(_is_year(cell)) for cell in numbers)
    return years == 0 or (len(cells) > 1 and 2 * years < len(numbers))


def with_years_joined(rows: list[Row]) -> list[Row]:
    """The rows, with a header of words above or below years made into one row: `Men 2021`, `Men 2022`."""
    index = next((index for index, row in enumerate(rows) if any(map(holds_numbers, row.cells[1:]))), None)
    if index is None:
        return rows
    years = rows[index]
    positions = [position for position, cell in enumerate(years.cells) if holds_numbers(cell)]
    if len(positions) < 2 or not all(map(_is_year, years.cells_at(positions))):
        return rows
    if any(_is_year(cell) for row in rows[index + 1 : index + 20] for cell in row.cells_at(positions)):
        return rows
    corner = margin_of(rows[index:])
    for upper in (index, index - 1):
        pair = rows[max(upper, 0) : upper + 2]
        if len(pair) == 2 and _is_header(pair[0], pair[1], years, positions, corner):
            return [*rows[:upper], _joined(*pair), *rows[upper + 2 :]]
    return rows


def _is_header(upper: Row, lower: Row, years: Row, positions: list[int], corner: int) -> bool:
    """Two rows of headings name their first column only once, where a header and a row of data would both fill it."""
    words = lower if upper is years else upper
    has_words = sum(map(is_text, words.cells_at(positions))) >= 2 and not any(map(holds_numbers, words.cells))
    if not has_words or lower.line != upper.line + 1:
        return False
    counts = Counter(years.cells_at(positions))
    if len(counts) > 1 and min(counts.values()) > 1:  # the same years for each group
        return True
    if margin_of([years]) > corner:
        return True
    return margin_of([words]) > corner and (len(counts) < len(positions) or upper is years)


def _joined(upper: Row, lower: Row) -> Row:
    """A merged cell is stored in the first of the columns that it spans."""
    spanning = upper.cells[:2]
    for cell in upper.cells[2:]:
        spanning.append(cell.strip() or spanning[-1])
    columns = zip_longest(upper.cells, spanning, lower.cells, fillvalue="")
    return Row(lower.line, [f"{span} {below}".strip() if below.strip() else above for above, span, below in columns])
