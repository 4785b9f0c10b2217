"""Write rows as an .xlsx workbook."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import openpyxl
from openpyxl.cell import Cell, WriteOnlyCell
from openpyxl.worksheet.worksheet import Worksheet

from kmeans_studio.errors import FileError
from kmeans_studio.formats.atomic import atomic_open
from kmeans_studio.formats.tables import arrow
from kmeans_studio.formats.tables.blocks import Block
from kmeans_studio.formats.tables.cells import NumberStyle, parse_cell
from kmeans_studio.formats.tables.export import Labelled
from kmeans_studio.jobs import Job, Progress

SHEET_ROWS = 1_048_576
SHEET_COLUMNS = 16_384
_CELL_CHARACTERS = 32_767
_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
# As numbers, these would lose a leading zero, a plus, a unit, or digits past Excel's fifteen.
_KEEP_AS_TEXT = re.compile(r"^\s*(-?0\d|\+|-?\d{16,}\s*$)|[%$€£¥₹]")


class _TooLargeError(Exception):
    """The limit that was passed, as a clause."""


def _cell(sheet: Worksheet, value: object) -> Cell | None:
    if isinstance(value, str):
        if len(value) > _CELL_CHARACTERS:  # openpyxl would cut it short
            raise _TooLargeError(f"a cell holds {_CELL_CHARACTERS:,} characters")
        cell = WriteOnlyCell(sheet, _NOT_IN_XML.sub("\ufffd", value))
        cell.data_type = "s"  # openpyxl would take a leading = for a formula
        return cell if value else None
    if isinstance(value, float):
        cell = WriteOnlyCell(sheet, repr(value).removesuffix(".0"))
        cell.data_type = "n"  # given a float, openpyxl would round it to 16 digits
        return cell
    return WriteOnlyCell(sheet, value)


def _cell_from_text(sheet: Worksheet, text: str, style: NumberStyle) -> Cell | None:
    value = parse_cell(text, NumberStyle(style.decimal))
    if not math.isfinite(value) or _KEEP_AS_TEXT.search(text):
        return _cell(sheet, text)
    cell = _cell(sheet, value)
    if cell and (decimals := re.search(rf"[{style.decimal}](\d*0)\s*$", text)):
        cell.number_format = "0." + "0" * len(decimals[1])
    return cell


def _rows(sheet: Worksheet, block: Block) -> Iterator[list[Cell | None]]:
    if block.stored is not None:
        for values in block.stored:
            yield [_cell(sheet, value) for value in values]
        return
    columns = [arrow.to_strings(block.texts(position)) for position in range(block.layout.width)]
    for texts in zip(*columns, strict=True):
        yield [_cell_from_text(sheet, text, style) for text, style in zip(texts, block.layout.styles, strict=True)]


def write_sheet(
    path: Path, header: list[str], parts: Iterable[Labelled], added: Sequence[Sequence[str] | None]
) -> Job[None]:
    workbook = openpyxl.Workbook(write_only=True)
    sheet = workbook.create_sheet("Clusters")
    sheet.freeze_panes = "A2"
    rows = 1
    with atomic_open(path) as file:
        try:
            sheet.append([_cell(sheet, name) for name in header])
            for block, labels in parts:
                rows += len(block)
                if rows > SHEET_ROWS or len(header) > SHEET_COLUMNS:
                    raise _TooLargeError(f"a sheet holds {SHEET_ROWS:,} rows of {SHEET_COLUMNS:,} columns")
                for cells, label in zip(_rows(sheet, block), labels.tolist(), strict=True):
                    if label >= 0:
                        cells += [_cell(sheet, label if names is None else names[label]) for names in added]
                    sheet.append(cells)
                yield Progress("Labelling", block.fraction)
        except _TooLargeError as limit:
            raise FileError(f"Cannot write {path.name}: {limit}, so save this table as .csv.") from None
        finally:
            sheet.close()
        workbook.save(file)
