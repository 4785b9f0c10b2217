"""Write rows as CSV or TSV, with their cells as they were written."""

import codecs
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from kmeans_studio.formats.atomic import atomic_open
from kmeans_studio.formats.tables import arrow
from kmeans_studio.formats.tables.cells import PLAIN_NUMBER, is_text
from kmeans_studio.formats.tables.export import Labelled
from kmeans_studio.jobs import Job, Progress
from kmeans_studio.native.ahead import map_ahead


def _neutralised(cells: pa.Array) -> pa.Array:
    """A leading apostrophe makes a spreadsheet show text that it would otherwise run."""
    suspect = arrow.matches(cells, r"^[\s\x{a0}]*[-=+@]")
    if suspect.any():
        suspect &= ~arrow.matches(cells, "^" + PLAIN_NUMBER.replace(r"\.", "[.,]") + "$")
    if not suspect.any():
        return cells
    safe = ["'" + cell if is_text(cell) else cell for cell in arrow.to_strings(cells.filter(suspect))]
    return pc.replace_with_mask(cells, pa.array(suspect), arrow.from_strings(safe))


def _escaped(cells: pa.Array, separator: str) -> pa.Array:
    """Quoted only where that is needed, whereas pyarrow's writer would quote every cell of text."""
    cells = _neutralised(cells)
    needs_quotes = arrow.matches(cells, f'["\r\n{separator}]')
    if not needs_quotes.any():
        return cells
    in_quotes = pc.binary_join_element_wise('"', pc.replace_substring(cells, '"', '""'), '"', "")
    return pc.if_else(needs_quotes, in_quotes, cells)


def _label_cells(labels: pa.Array, names: Sequence[str] | None, separator: str) -> pa.Array:
    if names is None:
        return labels.cast(pa.string())
    return _escaped(arrow.from_strings(names), separator).take(labels)


def write_text(
    path: Path,
    header: list[str],
    parts: Iterable[Labelled],
    added: Sequence[Sequence[str] | None],
    separator: str,
    byte_order_mark: bool | None,
) -> Job[None]:
    def encode(part: Labelled) -> tuple[bytes, float]:
        block = part.block
        columns = [
            block.texts(position) if block.is_plain(position) else _escaped(block.texts(position), separator)
            for position in range(block.layout.width)
        ]
        block.forget_numbers()
        labels = pa.array(part.labels, mask=part.labels < 0)
        columns += [_label_cells(labels, names, separator).fill_null("") for names in added]
        columns[-1] = pc.binary_join_element_wise(columns[-1], "\r\n", "")
        return arrow.joined_bytes(pc.binary_join_element_wise(*columns, separator)), block.fraction

    headings = arrow.to_strings(_escaped(arrow.from_strings(header), separator))
    top = (separator.join(headings) + "\r\n").encode("utf-8", "surrogateescape")
    with atomic_open(path) as file:
        encoded = map_ahead(encode, parts)
        first, fraction = next(encoded, (b"", 1.0))
        if byte_order_mark is None:
            byte_order_mark = not (top.isascii() and first.isascii())
        file.write(codecs.BOM_UTF8 + top if byte_order_mark else top)
        for data, done in chain([(first, fraction)], encoded):
            file.write(data)
            yield Progress("Labelling", done)
