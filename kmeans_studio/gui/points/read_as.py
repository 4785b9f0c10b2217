"""Read as: the top of a file beside what is made of it, with the choices that change that."""

from dataclasses import replace
from functools import partial
from math import isnan
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QColor, QIcon
from PySide6.QtWidgets import QComboBox, QDialog, QDialogButtonBox, QLabel, QVBoxLayout, QWidget

from kmeans_studio.gui.lanes import Lane, Task
from kmeans_studio.gui.points.grid import Cell, GridView, Heading
from kmeans_studio.gui.points.numbers import in_full
from kmeans_studio.gui.theme import Role
from kmeans_studio.gui.widgets import GAP, STRETCH, choice, column, named, row, with_role
from kmeans_studio.phrases import count_of
from kmeans_studio.settings.reading import TableOptions

if TYPE_CHECKING:
    from kmeans_studio.formats.tables import TablePreview

_AUTOMATIC = {None: "Automatic"}
_SEPARATORS = {",": "Comma", ";": "Semicolon", "\t": "Tab", " ": "Spaces", "|": "Bar"}
_DECIMALS = {".": "Point: 1.5", ",": "Comma: 1,5"}
_ENCODINGS = {
    "utf-8": "Unicode (UTF-8)",
    "utf-16-le": "Unicode (UTF-16)",
    "utf-16-be": "Unicode (UTF-16, big-endian)",
    "cp1252": "Western European",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1257": "Baltic",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp874": "Thai",
    "cp1258": "Vietnamese",
    "cp932": "Japanese",
    "gb18030": "Chinese, simplified",
    "cp950": "Chinese, traditional",
    "cp949": "Korean",
    "mac-roman": "Mac Roman",
}
_NO_HEADER = 0
_MOST_COLUMNS = 100
_MOST_NOTICE_LETTERS = 400


def _preview(source: Path | bytes, options: TableOptions) -> "TablePreview":
    from kmeans_studio.formats.tables import preview_table  # loads the parser, so never on the GUI thread

    return preview_table(source, options)


class ReadAsDialog(QDialog):
    """Nothing changes until it is accepted, which it can be only while the table reads."""

    options_chosen = Signal(object)  # TableOptions

    def __init__(self, parent: QWidget, lane: Lane, source: Path | bytes, options: TableOptions) -> None:
        super().__init__(parent, objectName="read_as_dialog", windowTitle="Read as")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._lane = lane
        self._source = source
        self._task: Task | None = None
        self.options = options
        self.preview: TablePreview | None = None

        self.boxes = {
            "sheet": choice("Sheet", "The sheet of the workbook to read.", {}),
            "header": choice("Header row", "The row that names the columns. Rows above it are skipped.", {}),
            "separator": choice("Separator", "What stands between two cells.", _AUTOMATIC | _SEPARATORS),
            "decimal": choice("Decimal mark", "What stands before the fraction.", _AUTOMATIC | _DECIMALS),
            "encoding": choice("Encoding", "Change this if letters look wrong.", _AUTOMATIC | _ENCODINGS),
        }
        self._fields = {name: column(QLabel(box.accessibleName()), box, gap=2) for name, box in self.boxes.items()}
        for name, box in self.boxes.items():
            box.setMinimumContentsLength(11)
            box.activated.connect(partial(self._choose, name, box))

        self.raw = GridView("The top of the file", "raw_table")
        self.raw.setSelectionMode(GridView.SelectionMode.NoSelection)
        self.raw.clicked.connect(lambda index: self._choose_header_row(index.row()))
        self.understood = GridView("The rows as they are understood", "understood_table")
        self.understood.setSelectionMode(GridView.SelectionMode.NoSelection)
        self._verdict = QLabel()
        self.message = QLabel(textFormat=Qt.TextFormat.PlainText, wordWrap=True)
        self._raw_part = column(QLabel("<b>The file.</b> Click the row that names the columns."), self.raw)

        kinds = QDialogButtonBox.StandardButton
        buttons = QDialogButtonBox(kinds.Ok | kinds.Cancel, accepted=self.accept, rejected=self.reject)
        self.read_button = buttons.button(kinds.Ok)
        with_role(self.read_button, "primary").setText("Read")
        for push in buttons.buttons():
            named(push, push.text().replace("&", "")).setIcon(QIcon())
        self.accepted.connect(lambda: self.options_chosen.emit(self.options))
        self.finished.connect(self._drop_task)

        layout = QVBoxLayout(self, spacing=2 * GAP)
        layout.addWidget(row(*self._fields.values(), STRETCH))
        layout.addWidget(self._raw_part, 1)
        layout.addWidget(column(self._verdict, self.understood), 1)
        layout.addWidget(row((self.message, 1), buttons))
        self.resize(min(860, parent.width() - 20), min(600, parent.height() - 20))
        self._look_again()

    def _choose(self, name: str, box: QComboBox, _: int) -> None:
        value = box.currentData()
        if name == "header":
            self._set_header_line(value)
        elif name == "sheet":  # another sheet has its own title and header
            self._change(replace(self.options, sheet=value, header=None, skip_rows=None))
        else:
            self._change(replace(self.options, **{name: value}))

    def _choose_header_row(self, place: int) -> None:
        if self.preview is not None:
            self._set_header_line(self.preview.raw_lines[place])

    def _set_header_line(self, line: int | None) -> None:
        if line is None:
            self._change(replace(self.options, header=None, skip_rows=None))
        elif line == _NO_HEADER:
            self._change(replace(self.options, header=False, skip_rows=None))
        else:
            self._change(replace(self.options, header=True, skip_rows=line - 1))

    def _change(self, options: TableOptions) -> None:
        self.options = options
        self._look_again()

    def _look_again(self) -> None:
        self._drop_task()
        self.read_button.setEnabled(False)
        self._task = Task(partial(_preview, self._source, self.options), self._show)
        self._lane.append(self._task)

    def _drop_task(self) -> None:
        if self._task is not None:
            self._task.cancel()

    def _show(self, preview: "TablePreview") -> None:
        self.preview = preview
        self.read_button.setEnabled(preview.error is None)
        self._show_choices(preview)
        self._show_raw(preview)
        self._show_understood(preview)
        text = str(preview.error) if preview.error else " ".join(preview.notices)
        self.message.setText(text if len(text) <= _MOST_NOTICE_LETTERS else f"{text[:_MOST_NOTICE_LETTERS]}…")
        self.message.setForegroundRole(Role.WindowText if preview.error else Role.PlaceholderText)

    def _show_choices(self, preview: "TablePreview") -> None:
        options = self.options
        found = f"row {preview.header_line}" if preview.header_line else "none"
        automatic = f"Automatic: {found}" if options.header is None and not preview.error else "Automatic"
        headers = {None: automatic, _NO_HEADER: "None"} | {line: f"Row {line}" for line in preview.raw_lines}
        header = {None: None, False: _NO_HEADER, True: preview.header_line or (options.skip_rows or 0) + 1}
        _fill(self.boxes["header"], headers, header[options.header])
        _fill(self.boxes["sheet"], {name: name for name in preview.sheets}, preview.sheet)
        for name in ("separator", "decimal", "encoding"):
            box = self.boxes[name]
            value = getattr(options, name)
            if value is not None and box.findData(value) < 0:  # from a project or a command
                box.addItem(value, value)
            box.setCurrentIndex(0 if value is None else box.findData(value))

        # If the file could not even be split, any of the choices may be what it needs.
        may_be_text = preview.is_text or not (preview.sheets or preview.columns)
        self._fields["sheet"].setVisible(len(preview.sheets) > 1)
        self._fields["header"].setVisible(bool(preview.raw))
        for name in ("separator", "decimal", "encoding"):
            self._fields[name].setVisible(may_be_text)

    def _show_raw(self, preview: "TablePreview") -> None:
        self._raw_part.setVisible(bool(preview.raw))
        lit = QColor(self.palette().color(Role.Highlight))
        lit.setAlphaF(0.25)

        def cell(place: int, position: int) -> Cell:
            line = preview.raw_lines[place]
            cells = [str(line), *preview.raw[place]]
            text = cells[position] if position < len(cells) else ""
            is_header = line == preview.header_line
            is_skipped = not is_header and line < (preview.first_line or 0)
            return Cell(text, tint=lit if is_header else None, quiet=is_skipped or not position, tip=text)

        width = min(max(map(len, preview.raw), default=0), _MOST_COLUMNS)
        headings = [Heading("Row", False), *(Heading(f"Cell {number + 1}", False) for number in range(width))]
        self.raw.load(headings, len(preview.raw), cell)

    def _show_understood(self, preview: "TablePreview") -> None:
        columns = preview.columns[:_MOST_COLUMNS]
        numbers = count_of(sum(column.kind == "number" for column in preview.columns), "column")
        self._verdict.setText(f"<b>As understood.</b> {numbers} of numbers." if columns else "<b>Not understood.</b>")

        def cell(place: int, position: int) -> Cell:
            value = columns[position].values[place]
            if columns[position].kind == "number" and not isnan(value):
                return Cell(in_full(value))  # the number itself, so that a misread decimal mark shows
            return Cell(preview.cells[place][position], quiet=True)

        headings = [Heading(column.name, column.kind == "number", tip=column.reason) for column in columns]
        self.understood.load(headings, len(preview.cells), cell)


def _fill(box: QComboBox, labels: dict, current: object) -> None:
    with QSignalBlocker(box):
        box.clear()
        for value, label in labels.items():
            box.addItem(label, value)
        box.setCurrentIndex(list(labels).index(current) if current in labels else 0)
