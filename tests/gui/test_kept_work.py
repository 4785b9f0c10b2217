"""Projects, presets, and work that outlasts quitting, a crash and opening something else."""

import json
import threading

from PySide6.QtCore import QMimeData

import kmeans_studio as ks
from kmeans_studio.errors import FileError
from kmeans_studio.pipeline.image.result import Result
from tests.making import photo, saved, sprite, studio


def lock(user, colour="#e30613"):
    user.type(user.images.workbench.typed, colour)
    assert colour in user.labels
    return user.labels


def pasted(path):
    mime = QMimeData()
    mime.setData("image/png", path.read_bytes())
    return mime


def test_a_cropped_and_resized_export_comes_back_from_its_project(launch, tmp_path):
    user = launch()
    user.drop(saved(photo(400, 300), tmp_path / "photo.jpg"))
    user.do("crop")
    user.drag(user.view, user.on_picture(40, 30), user.on_picture(340, 230))
    user.do("cancel")
    user.type(user.images.form.size_box.lineEdit(), 120)
    lock(user)
    user.do("export_image", tmp_path / "first.png")
    user.do("save_project", tmp_path / "work")
    user.close()

    before = sorted(tmp_path.rglob("*"))
    user = launch()
    user.drop(tmp_path / "work.kmeans")
    assert "120 × 80" in user.images.card.facts.text()
    assert sorted(tmp_path.rglob("*")) == before
    user.do("export_image", tmp_path / "second.png")
    studio("quantize", tmp_path / "work.kmeans", "-o", tmp_path / "third.png", check=True)
    assert len({(tmp_path / f"{name}.png").read_bytes() for name in ("first", "second", "third")}) == 1


def test_a_missing_source_is_asked_for(user, picture, tmp_path):
    expected = ks.quantize(picture, 5, save_project=tmp_path / "a.kmeans")
    moved = picture.rename(tmp_path / "moved.png")
    user.drop(tmp_path / "a.kmeans")
    assert "photo.png" in user.message.text
    user.answer = str(moved)
    user.click(user.message.buttons[0])
    assert user.scene.result.encode() == expected.encode()


def test_the_next_launch_offers_to_carry_on(launch, picture):
    first = launch()
    first.drop(picture)
    edited = lock(first)
    first.close()
    second = launch()
    second.until(second.window.welcome.carry_on.isVisible)
    assert "photo.png" in second.window.welcome.carry_on.text()
    second.click(second.window.welcome.carry_on)
    assert second.labels == edited


def test_work_is_kept_without_a_clean_exit(launch, picture, own_folders):
    first = launch()
    first.drop(pasted(picture))
    edited = lock(first)
    first.until(lambda: list((own_folders / "state").rglob("*.kmeans")))
    second = launch()  # while the first has had no chance to say goodbye
    second.until(second.window.welcome.carry_on.isVisible)
    second.click(second.window.welcome.carry_on)
    assert second.labels == edited


def test_a_picture_that_was_only_looked_at_is_not_stored(user, picture, own_folders):
    user.drop(pasted(picture))
    user.close()
    assert not list((own_folders / "state").rglob("*.kmeans"))


def test_both_ways_back_are_offered(user, picture, tmp_path):
    user.drop(picture)
    of_the_file = lock(user)
    user.drop(pasted(saved(sprite(), tmp_path / "sprite.png")))
    of_the_paste = lock(user, "#123456")
    user.drop(picture)
    assert [button.text() for button in user.message.buttons] == ["Restore my edits", "Back to Pasted image"]
    user.click(user.message.buttons[0])
    assert user.labels == of_the_file
    user.do("close")
    (row,) = [button for button in user.window.welcome.recent if button.accessibleName() == "Pasted image"]
    user.click(row)
    assert user.labels == of_the_paste


def test_recent_work_can_be_cleared(user, picture, own_folders):
    user.drop(pasted(picture))
    lock(user)
    user.do("close")
    user.window.menus.recent.aboutToShow.emit()
    user.do("clear_recent")
    assert not user.window.welcome.carry_on.isVisible()
    user.close()
    assert not list((own_folders / "state").rglob("*.kmeans"))


def test_the_released_preferences_open_whole(launch, picture, own_folders):
    layout = {"across": [210, 500, 290], "centre": [300, 90], "side": [120, 150]}
    stored = {"scheme": "dark", "recent": [str(picture)], "view": "result", "k": 9, "layout": layout, "version": 1}
    (folder := own_folders / "config" / "kmeans-studio").mkdir(parents=True)
    (folder / "preferences.json").write_text(json.dumps(stored))
    user = launch()
    user.click(user.window.welcome.recent[0])
    assert (len(user.labels), user.work.look.mode, user.action("scheme_dark").isChecked()) == (9, "result", True)
    assert user.images.layout_sizes()["across"][2] < 320


def test_each_built_in_preset_gives_what_python_gives(user, picture):
    user.drop(picture)
    box = user.images.presets.box
    assert [box.itemText(number) for number in range(box.count())] == [
        "Web file",
        "Palette",
        "Pixel art",
        "Poster",
        "E-paper",
    ]
    for number in reversed(range(box.count())):
        user.pick(box, number)
        assert box.currentIndex() == number
        assert user.scene.result.encode() == ks.quantize(picture, preset=box.currentText()).encode()


def test_a_preset_of_ones_own(user, picture):
    user.drop(picture)
    box = user.images.presets.box
    user.choose("dither", "bayer")
    assert box.currentIndex() == -1
    user.do("save_preset", "<b>Mine & yours")
    user.until(lambda: box.currentText() == "<b>Mine & yours")
    assert ks.quantize(picture, preset="<b>Mine & yours").encode() == user.scene.result.encode()
    user.do("remove_preset")
    user.until(lambda: box.count() == 5)


def test_the_window_stays_when_an_export_that_it_waited_for_fails(user, picture, tmp_path, monkeypatch):
    closed = threading.Event()

    def fail(*_, **__):
        closed.wait()
        raise FileError("Cannot write out.png: no space left on device.")

    monkeypatch.setattr(Result, "save", fail)
    user.drop(picture)
    user.do("export_image", tmp_path / "out.png", wait=False)
    user.window.close()
    closed.set()
    user.settle()
    user.qtbot.wait(20)
    assert user.window.isVisible()
    assert "no space left" in user.message.text
    assert user.labels
