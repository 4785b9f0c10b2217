"""Working the page for a table as a user would."""

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest


def open_sample(user, name):
    user.window.opener.open_sample(name)
    user.settle()
    return user.window.page


def cells(view, column):
    return [view.grid.index(row, column).data() for row in range(view.grid.rowCount())]


def on_cell(view, row, column):
    return view.visualRect(view.grid.index(row, column)).center()


def edit_cell(user, view, row, column, text):
    index = view.grid.index(row, column)
    view.setFocus()
    view.setCurrentIndex(index)
    user.settle()
    QTest.keyClick(view, Qt.Key_F2)
    user.type(view.indexWidget(index), text)
    user.until(lambda: view.state() != view.State.EditingState)
    user.settle()


def show_tab(user, title):
    bar = user.window.page.details.tabBar()
    (place,) = [place for place in range(bar.count()) if bar.tabText(place) == title]
    user.click(bar, bar.tabRect(place).center())
