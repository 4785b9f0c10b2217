import json
import shlex
from xml.etree import ElementTree

import pytest
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from kmeans_studio.pipeline.table.examples import POINT_SAMPLES
from tests.making import studio

# For each step of the class example: the distances to c1, those to c2, the closest, and the inertia.
NOTES = [
    ("2.15 3.13 2.28 1.00 2.15 2.15 2.28", "3.52 4.43 3.00 1.10 2.19 2.90 1.00", "c1 c1 c1 c1 c1 c1 c2", "30.87"),
    ("1.61 2.25 1.82 1.84 2.21 2.43 3.16", "4.24 5.39 4.00 1.56 3.10 3.16 0.00", "c1 c1 c1 c2 c1 c1 c2", "24.19"),
    ("1.57 1.89 1.65 2.21 2.25 2.70 3.51", "3.47 4.71 3.55 0.78 2.87 2.45 0.78", "c1 c1 c1 c2 c1 c2 c2", "21.03"),
    ("2.09 1.57 1.08 2.75 2.00 3.37 3.89", "2.83 4.37 3.62 0.39 3.21 1.63 1.55", "c1 c1 c1 c2 c1 c2 c2", "17.21"),
]


@pytest.fixture
def seven(user):
    user.click(user.desk.welcome.samples["seven"])
    return user


@pytest.fixture
def table(tmp_path):
    rows = [f"{n},bird {n},{n % 2 * 5000 + n},{n % 3 / 10},{'' if n == 4 else n % 5}" for n in range(1, 31)]
    (path := tmp_path / "birds.csv").write_text("\n".join(["id,name,<i>mass & more,bill,age", *rows]))
    return path


def test_step_mode_gives_every_table_of_the_class_example(seven):
    grid = seven.window.points.tables.distances.grid
    for number, (*columns, inertia) in enumerate(NOTES):
        if number:
            seven.do("update")
        seven.do("assign")
        assert [" ".join(grid.index(row, column).data() for row in range(7)) for column in (1, 2, 3)] == columns
        assert inertia in seven.status
    assert seven.scene.centers.round(2).tolist() == [[3.05, 1.25], [2.7, 4.33]]
    assert not seven.space.actions["update"].isEnabled()
    seven.do("back")
    seven.do("back")
    assert NOTES[2][-1] in seven.status
    seven.do("run")
    seven.until(lambda: seven.scene.step.converged)


def test_play_can_be_stopped_while_a_change_is_being_worked_out(seven):
    play = seven.space.actions["run"]
    seven.do("run")
    seven.space.k.slider.setValue(3)
    assert play.isChecked() and play.isEnabled() and not seven.window.points.current
    seven.do("run")
    assert not play.isChecked() and len(seven.scene.centers) == 3


def test_play_can_be_stopped_when_it_also_enters_a_half_typed_k(seven):
    (box := seven.space.k.box).setFocus()
    box.selectAll()
    QTest.keyClicks(box, "3")
    seven.do("run", wait=False)
    assert seven.space.actions["run"].isChecked() and seven.space.actions["run"].isEnabled()


def test_play_ends_with_the_step_that_converges(seven):
    for name in ("assign", "update") * 3:
        seven.do(name)
    seven.do("run")
    play = seven.space.actions["run"]
    assert seven.scene.step.converged and not play.isChecked() and not play.isEnabled()


def test_a_half_typed_setting_does_not_outlive_its_table(seven, picture):
    seven.window.points.form.more.setChecked(True)
    (box := seven.window.points.form.controls["seed"]).setFocus()
    QTest.keyClicks(box, "7")
    assert box.hasFocus()
    seven.drop(picture)
    assert (seven.window.images.settings.seed, seven.desk.message.text) == (0, "")


def test_centres_are_dragged_and_typed(seven):
    scatter, centres = seven.desk.scatter, seven.window.points.tables.centres
    seven.drag(scatter.viewport(), seven.on_chart(scatter, 3, 3), seven.on_chart(scatter, 1, 1))
    assert seven.scene.centers[0] == pytest.approx([1, 1], abs=0.05)
    centres.edit(index := centres.grid.index(1, 3))
    seven.type(centres.indexWidget(index), "4,5")
    seven.until(lambda: seven.scene.centers[1].tolist() == [4.5, 4])
    seven.do("undo")
    seven.do("undo")
    assert seven.scene.centers.tolist() == [[3, 3], [4, 4]]


def test_starts_are_compared_and_one_is_adopted(seven):
    seven.do("compare")
    strip = seven.window.points.restarts
    worst = max(range(strip.count()), key=lambda number: strip.restarts[number].inertia)
    assert strip.restarts[worst].inertia > 17.3
    seven.click(strip.viewport(), strip.visualItemRect(strip.item(worst)).center())
    assert seven.scene.clustering.inertia == pytest.approx(strip.restarts[worst].inertia)


def test_a_table_from_the_drop_to_the_exports(user, table, tmp_path):
    user.drop(table)
    assert user.scene.points.columns == ("<i>mass & more", "bill", "age")
    assert "1 row skipped" in user.status
    assert not user.space.actions["export_image"].isVisible()
    user.set_k(3)
    user.click(user.desk.notices.buttons[0])
    user.window.points.form.columns.item(4).setCheckState(Qt.Unchecked)
    user.settle()
    assert (user.scene.points.standardized, "skipped" in user.status) == (True, False)
    for action, name in (("table", "a.csv"), ("centres", "b.csv"), ("scatter", "c.svg"), ("chart", "d.png")):
        user.do(f"export_{action}", tmp_path / name)
    user.do("copy_command")
    done = studio(*shlex.split(QApplication.clipboard().text())[1:], "--json", "-o", tmp_path / "e.csv")
    assert json.loads(done.stdout)["centers"] == user.scene.centers.tolist()
    assert (tmp_path / "a.csv").read_bytes() == (tmp_path / "e.csv").read_bytes()
    assert len((tmp_path / "b.csv").read_text("utf-8").splitlines()) == 4
    assert "<i>mass & more" in "".join(ElementTree.parse(tmp_path / "c.svg").getroot().itertext())
    assert len(Image.open(tmp_path / "d.png").getcolors(10**6)) > 10


def test_pasted_cells_and_a_question(user):
    QApplication.clipboard().setText("x\ty\n1,500\t2,000\n3,250\t4,000\n")
    user.do("paste")
    user.click(next(push for push in user.desk.message.buttons if "comma" in push.text().lower()))
    assert user.scene.points.values.tolist() == [[1.5, 2], [3.25, 4]]


@pytest.mark.parametrize("name", list(POINT_SAMPLES)[1:])
def test_samples(user, name):
    user.click(user.desk.welcome.samples[name])
    assert len(user.labels) == (5 if name == "blobs" else POINT_SAMPLES[name].settings.k)
    assert user.desk.scatter.raster is not None


def test_minibatch_and_elkan_report_themselves(user):
    user.click(user.desk.welcome.samples["blobs"])
    user.choose("algorithm", "elkan")
    assert "of distances skipped" in user.status
    user.choose("method", "minibatch")
    values = user.desk.inertia.values
    assert (values[1:] > values[:-1]).any()


def test_a_misread_table_is_read_again_as_told(user, tmp_path):
    (tmp_path / "a.csv").write_bytes("Рост;Вес\n1;2\n3;4\n9;9\n".encode("cp1251"))
    user.drop(tmp_path / "a.csv")
    choices = user.window.points.reading.choices
    choices["encoding", "cp1251"].trigger()
    user.settle()
    assert user.window.mode.columns == ("Рост", "Вес")
    choices["separator", "|"].trigger()
    user.settle()
    assert "no column of numbers" in user.desk.message.text and user.window.mode.columns == ("Рост", "Вес")
    assert [key for key, action in choices.items() if action.isChecked() and key[1]] == [("encoding", "cp1251")]
    user.do("copy_command")
    assert "--encoding cp1251" in QApplication.clipboard().text()
