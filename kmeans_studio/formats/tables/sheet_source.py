"""One sheet of an .xlsx, .xls or .ods workbook, read by calamine."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property

import numpy as np
from python_calamine import CalamineError, CalamineWorkbook, CellError, PasswordError, SheetTypeEnum, SheetVisibleEnum

from kmeans_studio.formats.file_kinds import ContentError, quoted
from kmeans_studio.formats.tables.asides import setting_aside
from kmeans_studio.formats.tables.blocks import Block, columns_of
from kmeans_studio.formats.tables.cells import StoredNumber, holds_numbers, in_style
from kmeans_studio.formats.tables.doubts import DoubtError
from kmeans_studio.formats.tables.header import NO_NUMBERS
from kmeans_studio.formats.tables.layout import HEAD_ROWS, Layout, find_layout
from kmeans_studio.formats.tables.source import Content, Source, open_content
from kmeans_studio.formats.tables.splitting import Row
from kmeans_studio.settings.reading import TableOptions

_BLOCK_CELLS = 100_000


@contextmanager
def _faults() -> Iterator[None]:
    try:
        yield
    except PasswordError as error:
        raise ContentError("it is protected by a password") from error
    except CalamineError as error:
        if "limit" in str(error):
            raise ContentError("a sheet spans too many cells; clear any stray one far from the table") from error
        raise ContentError("it is not a workbook, or is damaged or cut short") from error
    except BaseException as error:
        if type(error).__name__ != "PanicException":  # as Rust reports some damage; it cannot be imported
            raise
        raise ContentError("it is a damaged workbook") from error


def _text(value: object) -> str:
    if type(value) in (int, float):
        return StoredNumber(str(value).removesuffix(".0"))
    return str(value)


def _rows(values: Sequence[Sequence[object]], first: int = 1) -> list[Row]:
    rows = (Row(line, [_text(value) for value in row]) for line, row in enumerate(values, first))
    return [row for row in rows if row.width]


class SheetSource(Source):
    byte_order_mark = True

    def __init__(self, content: Content, options: TableOptions) -> None:
        self._options = options
        with open_content(content) as (file, _), _faults():
            self._book = CalamineWorkbook.from_filelike(file)
        self.sheets = tuple(self._book.sheet_names)

    def _read(self, sheet: str, rows: int | None = None) -> list[list[object]]:
        with _faults():
            cells = self._book.get_sheet_by_name(sheet, load_merged_cells=False)
            values = cells.to_python(skip_empty_area=False, nrows=rows, preserve_errors=True)
        return [[value.value if isinstance(value, CellError) else value for value in row] for row in values]

    def _holds_numbers(self, sheet: str) -> bool:
        return any(holds_numbers(cell) for row in _rows(self._read(sheet, HEAD_ROWS)) for cell in row.cells)

    def _choose_sheet(self) -> str:
        wanted = self._options.sheet
        sheets = [sheet for sheet in self._book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        if wanted is None:
            titles = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
            if len(titles) > 1:
                titles = list(filter(self._holds_numbers, titles))
            if not titles:
                raise ContentError(NO_NUMBERS)
            if len(titles) == 1:
                return titles[0]
            cause = "several sheets hold numbers"
        else:
            titles = [sheet.name for sheet in sheets]
            if wanted in titles:
                return str(wanted)
            if str(wanted).isdecimal() and 1 <= int(wanted) <= len(titles):
                return titles[int(wanted) - 1]
            cause = f"it has no sheet {quoted(str(wanted))}"
        choices = tuple((title, title) for title in titles)
        raise DoubtError(f"{cause}; choose one of {', '.join(map(quoted, titles))}", "sheet", choices)

    @cached_property
    def _values(self) -> list[list[object]]:
        self.sheet = self._choose_sheet()
        return self._read(self.sheet)

    def raw_rows(self, count: int) -> list[Row]:
        return _rows(self._values[:count])

    @cached_property
    def layout(self) -> Layout:
        skipped = self._options.skip_rows or 0
        values = self._values[skipped:]
        width = len(values[0]) if values else 0
        return find_layout(_rows(values[:HEAD_ROWS], skipped + 1), "", self._options, least_width=width)

    def blocks(self) -> Iterator[Block]:
        return setting_aside(self._blocks())

    def _blocks(self) -> Iterator[Block]:
        layout = self.layout
        step = _BLOCK_CELLS // layout.width
        for start in range(layout.first_line - 1, len(self._values), step):
            if rows := _rows(self._values[start : start + step], start + 1):
                cells = [list(map(in_style, row.cells, layout.styles)) for row in rows]
                lines = np.array([row.line for row in rows])
                stored = [self._values[row.line - 1] for row in rows]
                yield Block(
                    layout, columns_of(cells, layout.width), lines, lines[-1] / len(self._values), stored=stored
                )
