"""One sheet of an .xlsx workbook."""

import datetime
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from itertools import islice
from typing import Any

import openpyxl

from kmeans_studio.formats.file_kinds import ContentError, quoted
from kmeans_studio.formats.tables.cells import StoredNumber, readings
from kmeans_studio.formats.tables.layout import HEAD_ROWS, NO_NUMBERS, filled_width, find_layout
from kmeans_studio.formats.tables.options import DoubtError
from kmeans_studio.formats.tables.source import BLOCK_CELLS, CellBlock, Opener, Source, marking_last
from kmeans_studio.formats.tables.splitting import Rows
from kmeans_studio.settings.reading import TableOptions

SHEET_ROWS = 1_048_576
SHEET_COLUMNS = 16_384


class SheetText(str):
    """The text of a date, a truth value or a string, with the value itself for an export to .xlsx."""

    value: Any


def _cell_text(value: Any) -> str:
    if value is None:
        return ""
    if type(value) in (int, float):
        return StoredNumber(value)
    is_date = isinstance(value, datetime.datetime) and value.time() == datetime.time()
    text = SheetText(value.date() if is_date else value)
    text.value = value.date() if is_date else value
    return text


@contextmanager
def _faults() -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:  # openpyxl lets through whatever its ZIP and XML readers raise
        raise ContentError("it is not an .xlsx workbook, or is damaged or cut short") from error


def _batches(sheet: Any, first: int, size: int) -> Iterator[Rows]:
    sheet.reset_dimensions()  # Some programs record a wrong size, which would cut rows off.
    numbered = enumerate(islice(sheet.iter_rows(values_only=True), first - 1, SHEET_ROWS), first)
    texts = ((line, [_cell_text(value) for value in values]) for line, values in numbered)
    filled = ((line, cells[:width]) for line, cells in texts if (width := filled_width(cells)))
    while True:
        with _faults():
            batch = list(islice(filled, size))
        if not batch:
            return
        yield Rows([cells for _, cells in batch], [line for line, _ in batch])


def _head(sheet: Any, first: int) -> Rows:
    rows = next(_batches(sheet, first, HEAD_ROWS), Rows([], []))
    width = max(map(len, rows.cells), default=0)
    return Rows([cells + [""] * (width - len(cells)) for cells in rows.cells], rows.lines)


def _choose(sheets: list[Any], wanted: str | int | None) -> int:
    titles = [sheet.title for sheet in sheets]
    if wanted in titles:
        return titles.index(wanted)
    if str(wanted).isdecimal() and 1 <= int(str(wanted)) <= len(sheets):
        return int(str(wanted)) - 1
    if wanted is not None:
        cause = f"it has no sheet {quoted(str(wanted))}"
    else:
        titles = [
            sheet.title
            for sheet in sheets
            if sheet.sheet_state == "visible"
            and any(readings(cell) for cells in _head(sheet, 1).cells for cell in cells)
        ]
        if not titles:
            raise ContentError(NO_NUMBERS)
        if len(titles) == 1:
            return _choose(sheets, titles[0])
        cause = "several sheets hold numbers"
    choices = tuple((title, title) for title in titles)
    raise DoubtError(f"{cause}; choose one of {', '.join(map(quoted, titles))}", "sheet", choices)


class SheetSource(Source):
    needs_byte_order_mark = True

    def __init__(self, opener: Opener, options: TableOptions) -> None:
        self.opener = opener
        with self._sheets() as sheets:
            self._position = _choose(sheets, options.sheet)
            head = _head(sheets[self._position], (options.skip_rows or 0) + 1)
        self.layout = find_layout(head, "", options)

    @contextmanager
    def _sheets(self) -> Iterator[list[Any]]:
        with self.opener() as file:
            # Its warnings are about styles and extensions that would be lost on saving.
            with _faults(), warnings.catch_warnings(action="ignore", category=UserWarning):
                workbook = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
            with closing(workbook):
                yield workbook.worksheets

    def blocks(self) -> Iterator[CellBlock]:
        return marking_last(self._blocks())

    def _blocks(self) -> Iterator[CellBlock]:
        with self._sheets() as sheets:
            sheet = sheets[self._position]
            last_line = sheet.max_row or SHEET_ROWS
            for rows in _batches(sheet, self.layout.first_line, BLOCK_CELLS // self.layout.width + 1):
                yield CellBlock(partial(Rows, *rows), self, min(1.0, rows.lines[-1] / last_line))
