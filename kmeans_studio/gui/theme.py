"""Light and dark, and icons that follow them."""

from functools import cache
from importlib.resources import files
from typing import Any

from PySide6.QtCore import QRect, QRectF, QSize, Qt
from PySide6.QtGui import QBrush, QColor, QIcon, QIconEngine, QImage, QPainter, QPalette, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QApplication

RESOURCES = files("kmeans_studio.resources")
SCHEMES = ("system", "light", "dark")
Role = QPalette.ColorRole

_ROLES = (Role.Window, Role.Base, Role.AlternateBase, Role.Button, Role.Text, Role.PlaceholderText, Role.Highlight)
_COLOURS = {
    "light": ("#f1f1f3", "#ffffff", "#f6f6f8", "#f6f6f8", "#1d1e21", "#6b6e76", "#2a74b8"),
    "dark": ("#2a2c30", "#1c1d20", "#242529", "#383a40", "#e6e7ea", "#9a9da6", "#3f8fd6"),
}


def apply_scheme(scheme: str) -> None:
    hints = QApplication.styleHints()
    hints.setColorScheme(
        {"light": Qt.ColorScheme.Light, "dark": Qt.ColorScheme.Dark}.get(scheme, Qt.ColorScheme.Unknown)
    )
    if scheme not in _COLOURS:
        scheme = "dark" if hints.colorScheme() == Qt.ColorScheme.Dark else "light"
    colours = dict(zip(_ROLES, map(QColor, _COLOURS[scheme]), strict=True))
    palette = QPalette(colours[Role.Button], colours[Role.Window])
    for role, colour in colours.items():
        palette.setColor(role, colour)
    for role in (Role.Text, Role.WindowText, Role.ButtonText):
        palette.setColor(role, colours[Role.Text])
        palette.setColor(QPalette.ColorGroup.Disabled, role, mix(colours[Role.Text], colours[Role.Window], 0.6))
    palette.setColor(Role.HighlightedText, QColor("white"))
    palette.setColor(Role.Accent, colours[Role.Highlight])
    for role in (Role.Highlight, Role.Accent):
        palette.setColor(QPalette.ColorGroup.Disabled, role, mix(colours[Role.Text], colours[Role.Window], 0.8))
    QApplication.setPalette(palette)


def mix(first: QColor, second: QColor, share: float) -> QColor:
    pairs = zip(first.getRgbF(), second.getRgbF(), strict=True)
    return QColor.fromRgbF(*(a + (b - a) * share for a, b in pairs))


def packed(colour: QColor) -> int:
    """As the pipeline holds a pixel."""
    return int.from_bytes(bytes(colour.getRgb()), "little")


def readable_on(colour: QColor) -> QColor:
    light = 0.3 * colour.red() + 0.59 * colour.green() + 0.11 * colour.blue()
    return QColor("black" if light * colour.alphaF() + 225 * (1 - colour.alphaF()) > 135 else "white")


def checkerboard(side: int = 8) -> QBrush:
    tile = QImage(2 * side, 2 * side, QImage.Format.Format_RGB32)
    tile.fill(QColor("#f4f4f4"))
    with QPainter(tile) as painter:
        for corner in (0, side):
            painter.fillRect(corner, corner, side, side, QColor("#cfcfcf"))
    return QBrush(tile)


@cache
def _icon_source(name: str) -> bytes:
    return (RESOURCES / "icons" / f"{name}.svg").read_bytes()


def paint_icon(painter: QPainter, name: str, rect: QRect | QRectF, colour: QColor) -> None:
    svg = _icon_source(name).replace(b"currentColor", colour.name().encode())
    QSvgRenderer(svg).render(painter, QRectF(rect))


class _Engine(QIconEngine):
    """Draws in the text colour of the moment, so an icon needs no reloading when the scheme changes."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self._name = name
        self._pixmaps: dict[Any, QPixmap] = {}

    def clone(self) -> QIconEngine:
        return _Engine(self._name)

    def paint(self, painter: QPainter, rect: QRect, mode: QIcon.Mode, state: QIcon.State) -> None:
        painter.drawPixmap(rect, self.pixmap(rect.size() * painter.device().devicePixelRatioF(), mode, state))

    def pixmap(self, size: QSize, mode: QIcon.Mode, state: QIcon.State) -> QPixmap:
        group = QPalette.ColorGroup.Disabled if mode == QIcon.Mode.Disabled else QPalette.ColorGroup.Active
        colour = QApplication.palette().color(group, Role.WindowText)
        key = size.width(), size.height(), colour.rgb()
        if key not in self._pixmaps:
            self._pixmaps[key] = pixmap = QPixmap(size)
            pixmap.fill(Qt.GlobalColor.transparent)
            with QPainter(pixmap) as painter:
                paint_icon(painter, self._name, pixmap.rect(), colour)
        return self._pixmaps[key]


def icon(name: str) -> QIcon:
    return QIcon(_Engine(name))
