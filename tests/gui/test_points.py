"""The analyst's job, in the real window."""

import json
from xml.etree import ElementTree

import numpy as np
import openpyxl
import pandas as pd
import pytest
from PIL import Image
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QHelpEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QTabBar, QToolTip, QWidget

from kmeans_studio.pipeline.table.examples import POINT_SAMPLES
from tests.gui.tables import cells, edit_cell, on_cell, open_sample, show_tab

MASS = "<i>mass & more"


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    kind = np.arange(90) % 3
    columns = {
        "kind": np.array(["auk", "<b>booby", "crow"])[kind],
        "bill": rng.normal(kind * 9.0, 0.5).round(2),
        MASS: rng.normal(np.array([1e6, 9e6, 4e6])[kind], 2e5).round(),
        "wing": rng.normal(kind * 4.0, 0.5).round(2),
        "year": 2007 + np.arange(90) % 4,
    }
    frame = pd.DataFrame(columns)
    frame.loc[4, "wing"] = None
    return frame


@pytest.fixture
def page(user, frame, tmp_path):
    frame.to_csv(tmp_path / "birds.csv", index=False)
    user.drop(tmp_path / "birds.csv")
    user.set_k(3)
    return user.window.page


def test_the_line_says_what_was_done_and_one_click_undoes_it(user, page):
    assert page.notes.line.text().startswith("Left out year (a year); standardized")
    assert "1 row was skipped" in page.notes.notices.text()
    assert page.details.setup.standardize.isChecked()
    user.click(page.notes.undo)
    assert user.scene.points.columns == ("bill", MASS, "wing", "year")
    assert not user.scene.points.preparation.standardized
    assert not page.details.setup.standardize.isChecked()
    user.do("undo")
    assert user.scene.points.preparation.standardized


def test_the_exports_are_those_of_the_copied_command(user, page, tmp_path):
    edit_cell(user, page.profile, 1, 0, "Boobies, mostly")
    page.details.setup.columns.item("wing").setCheckState(Qt.Unchecked)
    user.settle()
    assert "skipped" not in user.status
    user.pick(page.panel.up, page.panel.up.findData(MASS))
    for action, name in (("table", "a.csv"), ("centres", "b.csv"), ("scatter", "c.svg"), ("chart", "d.png")):
        user.do(f"export_{action}", tmp_path / name)
    done = user.run_copied_command("--json", "-o", tmp_path / "e.csv")
    assert json.loads(done.stdout)["centers"] == user.scene.centers.tolist()
    assert (tmp_path / "a.csv").read_bytes() == (tmp_path / "e.csv").read_bytes()
    assert "Boobies, mostly" in (tmp_path / "b.csv").read_text("utf-8")
    assert MASS in "".join(ElementTree.parse(tmp_path / "c.svg").getroot().itertext())
    assert len(Image.open(tmp_path / "d.png").getcolors(10**6)) > 10


def test_a_name_stays_with_its_cluster_through_a_new_order_and_into_step_mode(user, page):
    def boobies():
        (place,) = [place for place, cluster in enumerate(user.scene.clusters) if cluster.name == "Boobies"]
        return user.scene.clusters[place].colour, set(user.scene.points.rows[user.scene.labels == place] % 3)

    edit_cell(user, page.profile, 1, 0, "Boobies")
    named = boobies()
    page.details.setup.columns.item("bill").setCheckState(Qt.Unchecked)
    user.settle()
    assert cells(page.profile, 0) == ["Cluster 0", "Cluster 1", "Boobies", "All rows"]
    assert boobies() == named
    user.do("stepping")
    while not user.scene.lesson.step.converged:
        user.do("next")
    assert boobies() == named

    edit_cell(user, page.profile, 0, 0, "Cluster 1")
    assert "same name" in user.message.text


def test_rows_are_linked_to_the_plot(user, page, frame):
    plot = page.panel.plot
    point = int(user.scene.projection.places[:, 1].argmax())
    row = int(user.scene.points.rows[point])
    there = user.on_chart(plot, *user.scene.projection.places[point])
    QTest.mouseMove(plot.viewport(), there)
    user.until(lambda: f"Row {row + 1} " in QToolTip.text())
    QApplication.sendEvent(plot.viewport(), QHelpEvent(QEvent.ToolTip, there, plot.mapToGlobal(there)))
    user.qtbot.wait(400)  # a tip fades for 300 ms
    assert QToolTip.isVisible()
    assert f">{frame.bill[row]}<" in QToolTip.text()
    assert "&lt;i&gt;mass" in QToolTip.text()

    user.click(plot.viewport(), there)
    rows = page.details.rows
    assert rows.isVisible()
    assert [cells(rows, 0)[selected] for selected in rows.selected_rows()] == [str(row + 1)]

    user.click(page.profile.viewport(), on_cell(page.profile, 2, 1))
    assert set(cells(rows, 2)) == {"crow"}
    user.click(rows.viewport(), on_cell(rows, 1, 0))
    assert user.scene.points.rows[user.work.picked].tolist() == [5]


def test_counts_against_a_column(user, page):
    counts = page.details.counts
    show_tab(user, "Counts")
    assert [cells(counts.table, column) for column in range(3)] == [
        ["<b>booby", "auk", "crow"],
        ["0", "30", "0"],
        ["29", "0", "0"],
    ]
    user.pick(counts.box, counts.box.findData("year"))
    assert cells(counts.table, 0) == ["2007", "2008", "2009", "2010"]


def test_columns_are_searched_and_ticked_together(user, page):
    picker = page.details.setup.columns
    QTest.keyClicks(picker.search, "I")
    user.click(picker.all, picker.all.rect().center())
    assert "no column" in user.message.text  # kind, bill, mass and wing were listed
    picker.search.clear()
    user.click(picker.all, picker.all.rect().center())
    assert user.scene.points.columns == ("bill", MASS, "wing", "year")
    assert user.message.text == ""


def test_a_column_is_logged_from_its_menu(user, page):
    menu = page.details.setup.log_menu
    menu.aboutToShow.emit()
    menu.actions()[1].trigger()
    user.settle()
    assert user.scene.points.preparation.logged == (MASS,)


def test_a_saved_model_labels_other_rows(user, page, frame, tmp_path):
    edit_cell(user, page.profile, 0, 0, "Auks")
    user.do("save_model", tmp_path / "model.json")
    frame[frame.kind == "auk"][["wing", MASS, "bill"]].to_csv(tmp_path / "new.csv", index=False)
    user.drop(tmp_path / "new.csv")
    user.do("use_model", tmp_path / "model.json")
    assert [(x.name, x.size) for x in user.scene.clusters] == [("Auks", 30), ("Cluster 1", 0), ("Cluster 2", 0)]
    assert "nothing was fitted" in page.notes.line.text()
    assert not user.slider.isEnabled()

    user.do("save_project", tmp_path / "work.kmeans")
    assert json.loads((tmp_path / "work.kmeans").read_text())["settings"]["model"] == "model.json"
    user.click(page.notes.undo)
    assert user.scene.clustering.fit is not None

    frame[["wing", MASS]].to_csv(tmp_path / "short.csv", index=False)
    user.drop(tmp_path / "short.csv")
    user.do("use_model", tmp_path / "model.json")
    assert "'bill'" in user.message.text
    user.click(user.message.buttons[0])
    assert user.scene.clusters


@pytest.mark.parametrize("stepping", [False, True])
def test_it_fits_a_small_screen_with_whole_numbers_and_named_controls(user, page, stepping):
    if stepping:
        user.do("stepping")
        for _ in range(4):
            user.do("next")
    user.window.resize(800, 500)
    user.settle()
    assert user.window.size().toTuple() == (800, 500)
    for name in ("k_slider", "palette_view", "scatter_view", "inertia_view"):
        assert user.window.findChild(QWidget, name).isVisible()
    for column in range(page.profile.grid.columnCount()):
        widest = max(map(page.profile.fontMetrics().horizontalAdvance, cells(page.profile, column)))
        assert page.profile.columnWidth(column) > widest

    reached = set()
    for _ in range(80):
        QTest.keyClick(QApplication.focusWidget(), Qt.Key_Tab)
        reached.add(QApplication.focusWidget())
    assert {page.panel.plot, page.profile, page.notes.undo, page.details.findChild(QTabBar)} <= reached
    assert not [widget for widget in reached if not widget.accessibleName()]


def test_pasted_cells_and_a_question(user):
    QApplication.clipboard().setText("x\ty\n1,500\t2,000\n3,250\t4,000\n")
    user.do("paste")
    user.click(next(push for push in user.message.buttons if "comma" in push.text().lower()))
    assert user.scene.points.values.tolist() == [[1.5, 2], [3.25, 4]]


def test_every_sample_opens(user):
    for name, sample in POINT_SAMPLES.items():
        open_sample(user, name)
        assert len(user.scene.clusters) == {"blobs": 5, "blank": 0}.get(name, sample.settings.k)
        assert user.window.page.panel.plot.raster is not None


def read_as(user):
    user.do("read_as")
    return user.window.findChild(QDialog, "read_as_dialog")


def test_a_misread_text_is_read_again_as_told(user, tmp_path):
    (tmp_path / "a.csv").write_bytes("Рост;Вес\n1;2\n3;4\n9;9\n".encode("cp1251"))
    user.drop(tmp_path / "a.csv")
    dialog = read_as(user)
    separator, encoding = dialog.boxes["separator"], dialog.boxes["encoding"]
    user.pick(separator, separator.findData("|"))
    assert "no column of numbers" in dialog.message.text()
    assert not dialog.read_button.isEnabled()
    user.pick(separator, 0)
    user.pick(encoding, encoding.findData("cp1251"))
    assert [heading.text for heading in dialog.understood.grid.headings] == ["Рост", "Вес"]
    user.click(dialog.read_button)
    assert user.scene.points.columns == ("Рост", "Вес")
    user.do("copy_command")
    assert "--encoding cp1251" in QApplication.clipboard().text()


def test_the_sheet_and_the_header_row_are_picked(user, tmp_path):
    book = openpyxl.Workbook()
    sheets = {
        book.active: [["a", "b"], [1, 2], [3, 4]],
        book.create_sheet("Later"): [["old", "older"], [0, 0], [10, 20], [1, 5], [2, 6]],
    }
    for sheet, rows in sheets.items():
        for row in rows:
            sheet.append(row)
    book.save(tmp_path / "a.xlsx")
    user.drop(tmp_path / "a.xlsx")
    user.click(user.message.buttons[0])
    dialog = read_as(user)
    user.pick(dialog.boxes["sheet"], 1)
    user.click(dialog.raw.viewport(), on_cell(dialog.raw, 2, 1))
    assert cells(dialog.understood, 1) == ["5", "6"]
    user.click(dialog.read_button)
    assert user.scene.points.columns == ("10", "20")
    assert user.scene.points.values.tolist() == [[1, 5], [2, 6]]
