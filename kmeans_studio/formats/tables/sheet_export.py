"""Write rows of cells as an .xlsx workbook."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, repeat
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.cell import WriteOnlyCell

from kmeans_studio.errors import FileError
from kmeans_studio.formats.atomic import atomic_open
from kmeans_studio.formats.tables.cells import NumberStyle, StoredNumber, parse_cell
from kmeans_studio.formats.tables.sheet_source import SHEET_COLUMNS, SHEET_ROWS, SheetText

_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
# As numbers, these would lose a leading zero, a plus, a unit, or digits past Excel's fifteen.
_KEEP_AS_TEXT = re.compile(r"^\s*(-?0\d|\+|-?\d{16,}\s*$)|[%$€£¥₹]")


def _text_cell(sheet: Any, text: str) -> Any:
    cell = WriteOnlyCell(sheet, _NOT_IN_XML.sub("\ufffd", text))
    cell.data_type = "s"  # openpyxl would take a leading = for a formula
    return cell


def _cell(sheet: Any, text: str, style: NumberStyle) -> Any:
    if not text:
        return None
    if isinstance(text, SheetText):
        return _text_cell(sheet, text) if isinstance(text.value, str) else text.value
    value = parse_cell(text, style)
    if not math.isfinite(value) or _KEEP_AS_TEXT.search(text):
        return _text_cell(sheet, text)
    cell = WriteOnlyCell(sheet, repr(value).removesuffix(".0"))
    cell.data_type = "n"  # given a float, openpyxl would round it to 16 digits
    decimals = re.search(rf"[{style.decimal}](\d*0)\s*$", text)
    if decimals and not isinstance(text, StoredNumber):
        cell.number_format = "0." + "0" * len(decimals[1])
    return cell


@contextmanager
def sheet_writer(path: Path, styles: Sequence[NumberStyle]) -> Iterator[Callable[[list[list[str]]], None]]:
    """The first row written is the header."""
    workbook = openpyxl.Workbook(write_only=True)
    sheet = workbook.create_sheet("Clusters")
    sheet.freeze_panes = "A2"
    written = 0

    def write(rows: list[list[str]]) -> None:
        nonlocal written
        for cells in rows:
            if written == SHEET_ROWS or len(cells) > SHEET_COLUMNS:
                raise FileError(
                    f"Cannot write {path.name}: a sheet holds {SHEET_ROWS:,} rows of {SHEET_COLUMNS:,} "
                    "columns, so save this table as .csv."
                )
            styled = zip(cells, chain(styles, repeat(NumberStyle())), strict=False)
            sheet.append(
                [
                    _cell(sheet, text, NumberStyle(style.decimal)) if written else _text_cell(sheet, text)
                    for text, style in styled
                ]
            )
            written += 1

    with atomic_open(path) as file:
        try:
            yield write
        except BaseException:
            sheet.close()
            raise
        workbook.save(file)
