"""Crop, protect, zoom, steps, compressing, and the frame of the window."""

from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QDesktopServices, QNativeGestureEvent, QPointingDevice
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QComboBox, QLineEdit, QTextBrowser

import kmeans_studio as ks
from kmeans_studio.settings.framing import Crop
from tests.making import BLUE, CLEAR, GREEN, RED, animation, decoded, photo, saved, shown, sprite, stripes


def test_a_crop_is_drawn_moved_resized_and_undone(user, tmp_path):
    user.drop(saved(stripes([RED, GREEN, BLUE], 40, 80), tmp_path / "a.png"))
    user.do("crop")
    user.drag(user.view, user.on_picture(10, 10), user.on_picture(30, 50))
    assert (user.work.settings.crop, user.labels) == (Crop(20, 40, 10, 10), ["#ff0000"])
    user.drag(user.view, user.on_picture(20, 30), user.on_picture(119, 30))
    assert (user.work.settings.crop, user.labels) == (Crop(20, 40, 100, 10), ["#0000ff"])
    user.drag(user.view, user.on_picture(100, 30), user.on_picture(60, 70))
    assert user.work.settings.crop == Crop(60, 40, 60, 10)
    user.do("crop")
    assert user.view.display.size == (60, 40)
    for _ in range(3):
        user.do("undo")
    assert (user.work.settings.crop, user.view.display.size) == (None, (120, 80))


def test_a_crop_keeps_its_ratio_and_can_be_typed(user, picture):
    user.drop(picture)
    user.do("crop")
    strip = user.images.picture.crop
    user.pick(strip.ratio, strip.ratio.findData("1:1"))
    assert user.work.settings.crop == Crop(120, 120, 20, 0)
    user.drag(user.view, user.on_picture(140, 120), user.on_picture(70, 30))
    assert user.work.settings.crop == Crop(50, 50, 20, 0)
    user.type(strip.typed, "30x20+1+2")
    assert "30 × 20" in user.images.card.facts.text()
    user.type(strip.typed, "300x20")
    assert "reaches outside" in user.message.text


def test_strokes_protect_undo_and_stay_on_their_subject(user, picture):
    user.drop(picture)
    user.set_k(6)
    user.do("crop")
    user.type(user.images.picture.crop.typed, "120x120+40+0")
    user.type(user.images.form.size_box.lineEdit(), "50%")
    user.do("protect")
    before = shown(user.scene.result)
    user.drag(user.view, user.on_picture(10, 10), user.on_picture(20, 10))
    (stroke,) = user.work.settings.stroke
    assert (stroke.points[0], stroke.points[-1]) == ((60, 20), (80, 20))
    assert user.scene.layers[-1].pixels[10, 15] == 255
    assert (shown(user.scene.result) != before).any()
    user.do("undo")
    assert (shown(user.scene.result) == before).all()


def test_zooming_and_fitting(user, picture):
    user.drop(picture)
    fitted = user.view.zoom
    user.do("zoom_in")
    assert user.view.zoom == pytest.approx(fitted * 2**0.5)
    user.do("actual_size")
    user.do("zoom_out")
    assert user.action("actual_size").iconText() == "71%"
    user.do("fit")
    assert user.view.zoom == fitted


def test_a_pinch_zooms_the_scatter(user, picture):
    user.drop(picture)
    scatter = user.images.scatter
    width = scatter.box.viewRect().width()
    at = QPointF(scatter.viewport().rect().center())
    device = QPointingDevice.primaryPointingDevice()
    QApplication.sendEvent(
        scatter.viewport(), QNativeGestureEvent(Qt.ZoomNativeGesture, device, 2, at, at, at, 1, QPointF())
    )
    assert scatter.box.viewRect().width() == pytest.approx(width / 2)


def test_unlock_backspace_and_reset(user, picture):
    user.drop(picture)
    user.type(user.images.workbench.typed, "#e30613")
    user.click_swatches(user.labels.index("#e30613"))
    user.do("lock")
    assert "#e30613" not in user.labels
    user.click_swatches(0)
    QTest.keyClick(user.swatches, Qt.Key_Backspace)
    user.settle()
    assert len(user.labels) == 31
    user.choose("dither", "bayer")
    user.do("reset")
    assert user.scene.result.encode() == ks.quantize(picture, 32).encode()


def test_colours_are_copied_in_each_notation(user, tmp_path):
    user.drop(saved(stripes([RED, BLUE]), tmp_path / "a.png"))
    user.do("copy_svg")
    drawing = ElementTree.fromstring(QApplication.clipboard().text())
    assert {each.get("fill") for each in drawing.iter()} >= {"#ff0000", "#0000ff"}
    user.click_swatches(user.labels.index("#ff0000"))
    user.do("copy_oklch")
    assert QApplication.clipboard().text().startswith("oklch(")


@pytest.mark.parametrize("k", [5, 7, 256])
def test_the_swatches_fill_their_room(user, picture, k):
    user.drop(picture)
    user.set_k(k)
    covered = np.zeros(user.swatches.viewport().size().toTuple(), int)
    for number in range(len(user.labels)):
        cell = user.swatches.visualRect(user.swatches.model().index(number))
        covered[cell.left() : cell.right() + 1, cell.top() : cell.bottom() + 1] += 1
    assert (covered == 1).all()


def test_stepping_on_a_picture_lowers_j_until_it_converges(user, picture, tmp_path):
    user.drop(picture)
    user.set_k(4)
    user.do("stepping")
    start = user.labels
    QTest.keyClick(user.slider, Qt.Key_Left, Qt.ControlModifier)
    user.settle()
    assert (user.labels, user.slider.value()) == (start, 4)
    user.do("next")
    assigned = user.scene.indices
    user.do("next")
    assert user.labels != start
    assert (user.scene.indices == assigned).all()
    while not user.scene.step.converged:
        user.do("next")
    steps = len(user.images.charts.inertia.values)
    assert (np.diff(user.images.charts.inertia.values) <= 0).all()
    user.do("next")
    user.do("back")
    assert len(user.images.charts.inertia.values) == steps - 1
    user.do("export_run", tmp_path / "run.gif")
    assert Image.open(tmp_path / "run.gif").n_frames > 3


def test_an_animation_is_trimmed_and_slowed(user, tmp_path):
    user.drop(animation(tmp_path / "a.gif", frames=5))
    player = user.images.picture.player
    user.do("next_frame")
    user.type(player.trim, "2-5")
    user.type(player.fps, 5)
    user.do("export_image", tmp_path / "out")
    assert (tmp_path / "out.gif").read_bytes() == ks.quantize(tmp_path / "a.gif", 32, trim="2-5", fps=5).encode()
    assert Image.open(tmp_path / "out.gif").n_frames == 2


def test_text_that_is_not_entered_is_dropped_by_escape_and_counts_for_an_export(user, tmp_path):
    user.drop(animation(tmp_path / "a.gif", frames=5))
    trim = user.images.picture.player.trim
    user.type(trim, "2-4")
    QTest.keyClicks(trim, "00")
    user.do("cancel")
    assert trim.text() == str(user.work.settings.trim) == "2-4"

    size_box = user.images.form.size_box
    size_box.setFocus()
    size_box.lineEdit().selectAll()
    QTest.keyClicks(size_box, "10")
    user.do("export_image", tmp_path / "out")
    assert Image.open(tmp_path / "out.gif").width == 10


def test_a_click_shows_the_real_compressed_file_and_export_saves_it(user, tmp_path):
    user.drop(source := saved(photo(320, 240), tmp_path / "a.jpg", quality=80))
    user.set_k(256)
    card = user.images.card
    assert "Larger than the original" in card.note.text()
    (avif,) = [button for button in card.offers if button.text().startswith("AVIF")]
    user.click(avif)
    expected = ks.compress(source, format="avif").encode()
    assert (user.scene.layers[0].pixels[..., None].view(np.uint8) == decoded(expected)).all()
    assert card.facts.text().startswith("AVIF") and "Larger" not in card.note.text()
    user.do("export_image", tmp_path / "out")
    assert (tmp_path / "out.avif").read_bytes() == expected
    user.do("copy_command")
    assert "compress" in QApplication.clipboard().text()
    user.set_k(9)
    assert (user.scene.compressed, card.facts.text()[:3]) == (None, "PNG")


def test_a_jpeg_is_shown_before_it_is_saved(user, picture, tmp_path):
    user.drop(picture)
    user.do("export_image", out := tmp_path / "a.jpg")
    assert not out.exists()
    user.click(user.message.buttons[0])
    assert out.read_bytes() == user.scene.compressed.encode()


def test_a_mixed_folder_gets_smaller_with_compress_all(user, tmp_path, monkeypatch):
    folder = tmp_path / "in"
    sources = [saved(photo(320, 240), folder / "a.JPG", quality=98), saved(sprite(), folder / "b.png")]
    sources.append(animation(folder / "c.gif"))
    user.drop(folder, wait=False)
    batch = user.images.batch
    user.until(lambda: batch.rows and all(row.after for row in batch.rows.values()))
    assert batch.rows[sources[1]].after == len(ks.quantize(sources[1], 32).encode())
    user.answer = str(tmp_path / "out")
    user.click(batch.compress_button)
    assert user.message.kind == "done"
    for source in sources:
        assert batch.rows[source].after == (tmp_path / "out" / source.name).stat().st_size <= source.stat().st_size
    opened = []
    monkeypatch.setattr(QDesktopServices, "openUrl", opened.append)
    user.click(user.message.buttons[-1])
    assert opened[0].toLocalFile() == (tmp_path / "out").as_posix()


def test_exporting_beside_the_originals_is_not_green_when_files_grew(user, tmp_path):
    for seed in range(2):
        saved(photo(seed=seed), tmp_path / "in" / f"{seed}.jpg", quality=30)
    user.drop(tmp_path / "in")
    user.do("export_beside")
    assert sorted(path.name for path in (tmp_path / "in").glob("*.png")) == ["0-kmeans.png", "1-kmeans.png"]
    assert (user.message.kind, "2 larger" in user.message.text) == ("notice", True)


def test_the_shares_of_a_shared_palette_are_those_of_all_the_files(user, tmp_path):
    for name, colour in (("a", RED), ("b", BLUE)):
        saved(stripes([colour, CLEAR]), tmp_path / "in" / f"{name}.png")
    user.drop(tmp_path / "in")
    user.images.batch.shared.click()
    user.settle()
    assert [swatch.share for swatch in user.swatches.swatches] == pytest.approx([0.5, 0.25, 0.25], abs=0.01)


def test_a_chart_with_a_control_character_in_its_title_is_well_formed(user, picture, tmp_path):
    user.drop(picture)
    user.images.scatter.set_titles(bottom="bell\x07 <&>")
    user.do("export_scatter", tmp_path / "a.svg")
    assert any("<&>" in (each.text or "") for each in ElementTree.parse(tmp_path / "a.svg").iter())


def test_it_fits_a_small_laptop(user, tmp_path):

    saved(photo(), tmp_path / "in" / "b.png")
    animation(tmp_path / "in" / "a.gif")
    for opened in (None, tmp_path / "in"):
        if opened:
            user.drop(opened, wait=False)
            user.until(lambda: user.labels)
        user.window.resize(800, 500)
        user.qtbot.wait(20)
        assert user.window.size().toTuple() == (800, 500)


def test_tab_reaches_every_control(user, picture):
    user.drop(picture)
    user.images.form.set_unfolded(True)
    reached = set()
    for _ in range(100):
        QTest.keyClick(QApplication.focusWidget(), Qt.Key_Tab)
        reached.add(QApplication.focusWidget())
    controls = [x for kind in (QAbstractButton, QComboBox, QLineEdit) for x in user.window.findChildren(kind)]
    usable = [x for x in controls if x.isVisible() and x.isEnabled() and not x.focusProxy()]
    assert [x.accessibleName() for x in usable if x not in reached] == []
    assert {user.view, user.swatches, user.slider, user.images.scatter} <= reached


def test_help_has_the_manual_and_the_keys(user, picture):
    user.drop(picture)
    user.do("manual")
    user.do("keys")
    manual, keys = (browser.toPlainText() for browser in user.window.findChildren(QTextBrowser))
    assert "Compress all" in manual
    assert "Export image" in keys


def test_full_screen_has_large_text_until_escape(user, picture):
    user.drop(picture)
    usual = user.images.card.facts.font().pointSizeF()
    user.do("present")
    assert user.window.isFullScreen()
    assert user.images.card.facts.font().pointSizeF() > 1.15 * usual
    user.do("cancel")
    assert not user.window.isFullScreen()
    assert user.images.card.facts.font().pointSizeF() == pytest.approx(usual)


def test_a_format_that_one_file_cannot_take_leaves_the_others_on_offer(user, tmp_path):
    saved(photo(), tmp_path / "in" / "a.png")
    saved(sprite(), tmp_path / "in" / "b.png")
    user.drop(tmp_path / "in")
    user.click(user.images.card.offers[0])
    files = user.images.batch.list
    user.click(files.viewport(), files.visualRect(files.model().index(1)).center())
    assert "JPEG cannot hold the transparency" in user.images.picture.notices.text
    user.click(user.images.card.offers[0])
    assert (user.scene.compressed.format, user.images.picture.notices.text) == ("webp", "")


def test_undo_works_from_the_resize_box(user, picture):
    user.drop(picture)
    user.type(user.images.form.size_box.lineEdit(), 60)
    QTest.keyClick(QApplication.focusWidget(), Qt.Key_Z, Qt.ControlModifier)
    user.settle()
    assert (user.work.settings.resize, user.images.form.size_box.currentText()) == (None, "Full size")
