"""The lesson, in the real window."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageSequence
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from tests.gui.tables import cells, edit_cell, on_cell, open_sample, show_tab

# For each step of the class example: the distances to c1, those to c2, the closest, and the inertia.
NOTES = [
    ("2.15 3.13 2.28 1.00 2.15 2.15 2.28", "3.52 4.43 3.00 1.10 2.19 2.90 1.00", "c1 c1 c1 c1 c1 c1 c2", "30.87"),
    ("1.61 2.25 1.82 1.84 2.21 2.43 3.16", "4.24 5.39 4.00 1.56 3.10 3.16 0.00", "c1 c1 c1 c2 c1 c1 c2", "24.19"),
    ("1.57 1.89 1.65 2.21 2.25 2.70 3.51", "3.47 4.71 3.55 0.78 2.87 2.45 0.78", "c1 c1 c1 c2 c1 c2 c2", "21.03"),
    ("2.09 1.57 1.08 2.75 2.00 3.37 3.89", "2.83 4.37 3.62 0.39 3.21 1.63 1.55", "c1 c1 c1 c2 c1 c2 c2", "17.21"),
]


@pytest.fixture
def seven(user):
    return open_sample(user, "seven")


def take_steps(user, count):
    for _ in range(count):
        user.do("next")


def choose(user, box, value):
    user.pick(box, box.findData(value))


def test_step_mode_gives_every_table_of_the_class_example(user, seven):
    for number, (*columns, inertia) in enumerate(NOTES):
        take_steps(user, 2 if number else 1)
        assert [" ".join(cells(seven.details.steps.distances, column)) for column in (1, 2, 3)] == columns
        assert inertia in user.status
        assert len(user.scene.marks.lines.places) == 7
    assert user.scene.centers.round(2).tolist() == [[3.05, 1.25], [2.7, 4.33]]
    assert "converged" in seven.panel.steps.caption.text()
    falls = np.diff(seven.charts.inertia.values)
    assert (len(falls), (falls[:-1] < 0).all()) == (6, True)

    user.click(seven.charts.inertia.viewport(), user.on_chart(seven.charts.inertia, 2, 25))
    assert NOTES[1][-1] in user.status


def test_the_keys_change_nothing_at_either_end(user, seven):
    project = user.work.project
    for key, presses, depth in ((Qt.Key_Left, 2, 0), (Qt.Key_Right, 10, 7), (Qt.Key_Left, 1, 6)):
        for _ in range(presses):
            QTest.keyClick(user.slider, key, Qt.ControlModifier)
            user.settle()
        assert (user.work.project, user.scene.lesson.depth) == (project, depth)


def test_play_ends_with_the_step_that_converges(user, seven):
    take_steps(user, 5)
    user.do("run")
    assert user.action("run").isChecked()
    user.until(lambda: user.scene.lesson.step.converged)
    assert not user.action("run").isChecked()


def test_play_can_be_stopped_while_a_change_is_being_worked_out(user, seven):
    user.do("run")
    user.slider.setValue(3)
    assert user.action("run").isChecked()
    user.do("run")
    assert not user.action("run").isChecked()
    assert user.scene.lesson.k == 3


def test_a_half_typed_setting_does_not_outlive_its_table(user, seven, picture):
    show_tab(user, "Setup")
    form = seven.details.setup.form
    form.set_unfolded(True)
    form.controls["seed"].setFocus()
    QTest.keyClicks(form.controls["seed"], "7")
    user.drop(picture)
    assert user.work.settings.seed == 0


def test_centres_are_dragged_and_typed(user, seven):
    plot = seven.panel.plot
    user.drag(plot.viewport(), user.on_chart(plot, 3, 3), user.on_chart(plot, 1, 1))
    assert user.scene.centers[0] == pytest.approx([1, 1], abs=0.05)
    edit_cell(user, seven.profile, 1, 2, "4,5")
    assert user.scene.centers[1].tolist() == [4.5, 4]
    user.do("undo")
    user.do("undo")
    assert user.scene.centers.tolist() == [[3, 3], [4, 4]]


def test_trails_and_lines_can_be_switched_off(user, seven):
    take_steps(user, 3)
    assert len(user.scene.plot.trails)
    user.do("trails")
    user.do("lines")
    assert (len(user.scene.plot.trails), user.scene.marks.lines, user.scene.lesson.depth) == (0, None, 3)


def test_seeds_are_drawn_by_squared_distance(user, seven):
    choose(user, seven.details.steps.start, "k-means++")
    assert not user.scene.clusters
    take_steps(user, 1)
    squares = ((user.scene.points.values - user.scene.centers[0]) ** 2).sum(axis=1)
    assert cells(seven.details.steps.distances, 2) == [f"{share:.1%}" for share in squares / squares.sum()]
    assert user.scene.marks.rings[:, 2] == pytest.approx(squares / squares.max())


def test_elkan_shows_what_it_skipped(user, seven):
    choose(user, seven.details.steps.method, "Elkan")
    take_steps(user, 3)
    grid = seven.details.steps.distances.grid
    struck = sum(grid.cell(row, column).struck for row in range(7) for column in (1, 2))
    assert 0 < struck == len(user.scene.marks.skipped.places) == 14 - len(user.scene.marks.lines.places)
    assert f"skipped {struck} of 14" in seven.panel.steps.caption.text()
    user.do("stepping")
    assert "of distances skipped" in user.status


def test_step_mode_steps_minibatch_with_its_batch_lit(user):
    page = open_sample(user, "blobs")
    form = page.details.setup.form
    form.set_unfolded(True)
    choose(user, form.controls["method"], "minibatch")
    user.type(form.controls["batch_size"], 40)
    user.do("stepping")
    take_steps(user, 7)
    assert len(user.scene.marks.lit) == 40
    assert (user.scene.plot.dots.colours >> 24 == 255).sum() == 40
    assert "Only the 40 lit points" in page.panel.steps.caption.text()


def test_starts_are_compared_and_a_local_minimum_is_adopted(user, seven):
    user.do("compare")
    columns = seven.panel.starts.columns.values()
    found = {f"{ending.inertia:.2f}" for column in columns for ending in column.way.endings}
    assert found >= {"17.21", "22.07", "17.39", "20.71"}

    column = seven.panel.starts.columns["random"]
    stuck = column.way.endings[1]
    card = column.list.visualItemRect(column.list.item(1))
    assert min(card.width(), card.height()) > 120
    assert "local minimum" in column.list.item(1).text()
    user.click(column.list.viewport(), card.center())
    assert seven.panel.plot.isVisible()
    take_steps(user, 9)
    assert user.scene.clustering.inertia == pytest.approx(stuck.inertia)


def test_points_are_made_by_hand_on_a_blank_sheet_and_kept(user, tmp_path):
    page = open_sample(user, "blank")
    plot = page.panel.plot
    view = plot.box.viewRect()
    for x, y in ((1, 1), (2, 1), (8, 5), (9, 5), (5, 1)):
        user.click(plot.viewport(), user.on_chart(plot, x, y))
    assert (len(user.scene.clusters), plot.box.viewRect(), user.message.text) == (3, view, "")
    user.drag(plot.viewport(), user.on_chart(plot, 2, 1), user.on_chart(plot, 1, 2))
    QTest.mouseClick(plot.viewport(), Qt.RightButton, pos=user.on_chart(plot, 8, 5))
    user.settle()
    made = user.scene.points.values
    assert made == pytest.approx(np.array([[1, 1], [1, 2], [9, 5], [5, 1]]), abs=0.05)

    user.do("export_table", tmp_path / "a.csv")
    assert pd.read_csv(tmp_path / "a.csv")[["x", "y"]].to_numpy().tolist() == made.tolist()
    user.do("save_project", tmp_path / "sheet.kmeans")
    user.do("undo")
    assert user.scene.points.count == 5
    user.do("close")
    user.drop(tmp_path / "sheet.kmeans")
    assert user.scene.points.values.tolist() == made.tolist()


def test_points_are_edited_by_keyboard(user, seven):
    user.do("edit_points")
    QTest.keyClick(seven.panel.plot, Qt.Key_Return)
    user.settle()
    show_tab(user, "Rows")
    rows = seven.details.rows
    edit_cell(user, rows, 7, 2, "-2.5")
    assert user.scene.points.values[7, 0] == -2.5
    user.click(rows.viewport(), on_cell(rows, 0, 0))
    QTest.keyClick(rows, Qt.Key_Delete)
    user.settle()
    assert cells(rows, 2) == ["2.1", "4.1", "2.9", "4.9", "1.1", "4.1", "-2.5"]


@pytest.mark.parametrize(("name", "stepping", "frames"), [("run.gif", True, 20), ("run.png", False, 4)])
def test_a_run_is_exported_for_slides(user, seven, tmp_path, name, stepping, frames):
    if not stepping:
        user.do("stepping")
    user.do("export_run", tmp_path / name)
    with Image.open(tmp_path / name) as film:
        assert (film.size, film.n_frames) == ((1280, 720), frames)
        *_, last = (np.array(frame.convert("RGB"), int) for frame in ImageSequence.Iterator(film))
    for cluster in user.scene.clusters:
        assert (np.abs(last - cluster.colour[:3]).max(axis=2) <= 3).sum() > 300
