"""Light and dark, and icons that follow them. The shapes of the controls are in `resources/style.qss`."""

from functools import cache
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import NamedTuple

from PySide6.QtCore import QRect, QRectF, QSize, Qt
from PySide6.QtGui import QBrush, QColor, QIcon, QIconEngine, QImage, QPainter, QPalette, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QApplication, QWidget

RESOURCES = files("kmeans_studio.resources")
SCHEMES = ("system", "light", "dark")
Role = QPalette.ColorRole


class Colours(NamedTuple):
    window: str
    base: str  # of cards and charts
    field: str
    canvas: str  # behind the picture
    text: str
    quiet: str
    accent: str
    good: str
    bad: str
    light_check: str
    dark_check: str


_COLOURS = {
    "light": Colours(
        window="#eff1f4",
        base="#ffffff",
        field="#f7f8fa",
        canvas="#dde0e5",
        text="#1b1d22",
        quiet="#62676f",
        accent="#2563d9",
        good="#14803c",
        bad="#c62f2a",
        light_check="#f4f4f4",
        dark_check="#d6d6d6",
    ),
    "dark": Colours(
        window="#17181c",
        base="#23252b",
        field="#1b1c21",
        canvas="#0e0f12",
        text="#e8e9ec",
        quiet="#9ba1ac",
        accent="#3b78ee",
        good="#4cc97c",
        bad="#ff7a70",
        light_check="#4a4c52",
        dark_check="#393b40",
    ),
}


def colours() -> Colours:
    """Those of the scheme that is in use."""
    return _COLOURS["dark" if QApplication.palette().color(Role.Window).lightness() < 128 else "light"]


def apply_scheme(scheme: str, window: QWidget) -> None:
    hints = QApplication.styleHints()
    asked = {"light": Qt.ColorScheme.Light, "dark": Qt.ColorScheme.Dark}
    hints.setColorScheme(asked.get(scheme, Qt.ColorScheme.Unknown))
    if scheme not in _COLOURS:
        scheme = "dark" if hints.colorScheme() == Qt.ColorScheme.Dark else "light"
    # Without this, a styled widget would keep the palette and the font that it had when it was first shown.
    QApplication.setAttribute(Qt.ApplicationAttribute.AA_UseStyleSheetPropagationInWidgetStyles)
    QApplication.setPalette(_palette(_COLOURS[scheme]))
    window.setStyleSheet(_style_sheet(_COLOURS[scheme]))


def _palette(scheme: Colours) -> QPalette:
    text = QColor(scheme.text)
    window = QColor(scheme.window)
    palette = QPalette(QColor(scheme.base), window)
    palette.setColor(Role.Base, QColor(scheme.base))
    palette.setColor(Role.AlternateBase, QColor(scheme.field))
    palette.setColor(Role.PlaceholderText, QColor(scheme.quiet))
    palette.setColor(Role.HighlightedText, QColor("white"))
    for role in (Role.Text, Role.WindowText, Role.ButtonText):
        palette.setColor(role, text)
        palette.setColor(QPalette.ColorGroup.Disabled, role, mix(text, window, 0.6))
    for role in (Role.Highlight, Role.Accent, Role.Link):
        palette.setColor(role, QColor(scheme.accent))
        palette.setColor(QPalette.ColorGroup.Disabled, role, mix(text, window, 0.8))
    return palette


def _style_sheet(scheme: Colours) -> str:
    base = QColor(scheme.base)
    text = QColor(scheme.text)
    accent = QColor(scheme.accent)
    is_dark = base.lightness() < 128
    shades = {
        "line": mix(base, text, 0.15),
        "hover": mix(base, text, 0.11),
        "handle": mix(base, text, 0.3),
        "disabled": mix(base, text, 0.4),
        "button": mix(base, text, 0.05 if is_dark else 0),
        "raised": mix(base, text, 0.12 if is_dark else 0),
        "sunken": mix(QColor(scheme.window), text, 0.06),
        "chosen": mix(base, accent, 0.2),
        "chosen_line": mix(base, accent, 0.55),
        "accent_hover": accent.lighter(112),
    }
    names = scheme._asdict() | {name: shade.name() for name, shade in shades.items()}
    template = Template((RESOURCES / "style.qss").read_text("utf-8"))
    return template.safe_substitute(names, icons=Path(str(RESOURCES / "icons")).as_posix())


def mix(first: QColor, second: QColor, share: float) -> QColor:
    pairs = zip(first.getRgbF(), second.getRgbF(), strict=True)
    return QColor.fromRgbF(*(a + (b - a) * share for a, b in pairs))


def packed(colour: QColor) -> int:
    """As the pipeline holds a pixel."""
    return int.from_bytes(bytes(colour.getRgb()), "little")


def readable_on(colour: QColor) -> QColor:
    seen = mix(QColor(colours().light_check), colour, colour.alphaF())
    light = 0.3 * seen.red() + 0.59 * seen.green() + 0.11 * seen.blue()
    return QColor("black" if light > 135 else "white")


def checkerboard(side: int = 8) -> QBrush:
    return _checkerboard(side, colours())


@cache
def _checkerboard(side: int, scheme: Colours) -> QBrush:
    tile = QImage(2 * side, 2 * side, QImage.Format.Format_RGB32)
    tile.fill(QColor(scheme.light_check))
    with QPainter(tile) as painter:
        for corner in (0, side):
            painter.fillRect(corner, corner, side, side, QColor(scheme.dark_check))
    return QBrush(tile)


@cache
def _icon_source(name: str) -> bytes:
    return (RESOURCES / "icons" / f"{name}.svg").read_bytes()


def paint_icon(painter: QPainter, name: str, rect: QRect | QRectF, colour: QColor) -> None:
    svg = _icon_source(name).replace(b"currentColor", colour.name().encode())
    QSvgRenderer(svg).render(painter, QRectF(rect))


class _Engine(QIconEngine):
    """Draws in the text colour of the moment, so an icon needs no reloading when the scheme changes."""

    def __init__(self, name: str, on_accent: bool) -> None:
        super().__init__()
        self._name = name
        self._on_accent = on_accent
        self._pixmaps: dict[tuple[int, int, int], QPixmap] = {}

    def clone(self) -> QIconEngine:
        return _Engine(self._name, self._on_accent)

    def paint(self, painter: QPainter, rect: QRect, mode: QIcon.Mode, state: QIcon.State) -> None:
        painter.drawPixmap(rect, self.pixmap(rect.size() * painter.device().devicePixelRatioF(), mode, state))

    def pixmap(self, size: QSize, mode: QIcon.Mode, state: QIcon.State) -> QPixmap:
        group = QPalette.ColorGroup.Disabled if mode == QIcon.Mode.Disabled else QPalette.ColorGroup.Active
        colour = QApplication.palette().color(group, Role.HighlightedText if self._on_accent else Role.WindowText)
        key = size.width(), size.height(), colour.rgb()
        if key not in self._pixmaps:
            self._pixmaps[key] = pixmap = QPixmap(size)
            pixmap.fill(Qt.GlobalColor.transparent)
            with QPainter(pixmap) as painter:
                side = min(size.width(), size.height())
                square = QRect((size.width() - side) // 2, (size.height() - side) // 2, side, side)
                paint_icon(painter, self._name, square, colour)
        return self._pixmaps[key]


def icon(name: str, on_accent: bool = False) -> QIcon:
    return QIcon(_Engine(name, on_accent))
