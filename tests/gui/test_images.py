import sys
import threading

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QMimeData, QPoint, Qt
from PySide6.QtGui import QColor, QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QColorDialog, QComboBox, QSlider, QWidget

import kmeans_studio as ks
from kmeans_studio.jobs import Progress
from kmeans_studio.phrases import format_size
from kmeans_studio.pipeline.image.quantizer import Quantizer
from kmeans_studio.pipeline.preview.scenes import MODES
from tests.making import BLUE, GREEN, RED, animation, decoded, photo, saved, shown, sprite, stripes


@pytest.fixture
def parked(monkeypatch):
    """While `hold` is set, a final job waits on its worker. `reached` says that one got there."""
    hold, reached, run = threading.Event(), threading.Event(), Quantizer.run

    def waiting(self, settings):
        while hold.is_set():
            reached.set()
            yield Progress("Parked", 0.5)
            threading.Event().wait(0.002)
        return (yield from run(self, settings))

    monkeypatch.setattr(Quantizer, "run", waiting)
    return hold, reached


def middle_colour(view):
    return view.grab().toImage().pixelColor(view.rect().center() + QPoint(12, 30)).getRgb()


def test_from_a_drop_through_a_drag_to_the_exports(user, picture, tmp_path):
    user.drop(picture)
    assert len(user.labels) == 32
    QTest.mousePress(user.slider, Qt.LeftButton, pos=user.on_slider(0.5))
    for share in (0.4, 0.3, 0.2):
        QTest.mouseMove(user.slider, user.on_slider(share))
        user.until(lambda: len(user.labels) == user.slider.value())
        assert "preview" in user.status
    QTest.mouseRelease(user.slider, Qt.LeftButton, pos=user.on_slider(0.2))
    user.settle()
    expected = ks.quantize(picture, user.slider.value())
    assert user.work.document.history.count() == 1
    assert user.images.charts.inertia.values.tolist() == [step.inertia for step in expected.history]
    assert user.images.card.sizes.text().endswith(format_size(len(expected.encode())))
    assert user.images.card.facts.text().replace("−", "-") == f"PNG · 160 × 120 · quality {round(expected.quality)}"
    assert f"PSNR {expected.psnr:.1f}" in user.status
    user.do("export_image", tmp_path / "out")
    user.do("export_palette", tmp_path / "out.hex")
    assert (tmp_path / "out.png").read_bytes() == expected.encode()
    assert [f"#{line}" for line in (tmp_path / "out.hex").read_text().split()] == user.labels


def test_the_named_widgets_exist_and_every_control_has_a_name(user, picture):
    assert user.window.findChild(QSlider, "k_slider").maximum() == 256
    user.drop(picture)
    for name in ("k_slider", "image_view", "palette_view", "scatter_view", "inertia_view"):
        (widget,) = user.window.findChildren(QWidget, name)
        assert widget.isVisible()
    controls = [x for kind in (QAbstractButton, QComboBox, QSlider) for x in user.window.findChildren(kind)]
    assert not [x for x in controls if x.isVisible() and not x.accessibleName()]


def test_keys_move_k_in_one_undo_step(user, picture):
    user.drop(picture)
    for _ in range(3):
        QTest.keyClick(user.slider, Qt.Key_Left)
    user.settle()
    assert len(user.labels) == 29
    QTest.keyClick(user.slider, Qt.Key_Z, Qt.ControlModifier)
    user.settle()
    assert (user.slider.value(), len(user.labels)) == (32, 32)


def test_each_view_mode_draws_what_it_names(user, tmp_path):
    user.drop(saved(stripes([RED, (200, 0, 0, 255)], 40, 60)[:, ::-1].copy(), tmp_path / "a.png"))
    user.set_k(1)
    seen = {}
    for mode in MODES:
        user.do(f"mode_{mode}")
        seen[mode] = middle_colour(user.view)
    assert seen["original"] == RED
    assert seen["result"] == seen["split"] == seen["segments"] == user.scene.swatches[0].colour
    assert seen["difference"] not in (RED, seen["result"])


def test_a_cluster_chosen_in_one_view_shows_in_the_others(user, tmp_path):
    user.drop(saved(stripes([RED, GREEN, BLUE], 40, 60), tmp_path / "a.png"))
    user.do("mode_result")
    view, green = user.view, user.labels.index("#00ff00")
    QTest.mouseMove(view, view.rect().center())
    assert f"index {green} · #00ff00" in user.window.services.messages.status.pointer.text()
    user.click(view)
    assert user.swatches.selected == user.images.scatter.selected == (green,)
    assert middle_colour(view) == GREEN
    red = user.labels.index("#ff0000")
    user.click(user.images.scatter.viewport(), user.on_chart(user.images.scatter, *user.images.scatter.centers[red]))
    assert user.swatches.selected == (red,)
    assert middle_colour(view) != GREEN
    QTest.keyClick(user.swatches, Qt.Key_C, Qt.ControlModifier)
    assert QApplication.clipboard().text() == "#ff0000"


def test_replay_goes_through_the_iterations_and_ends_on_the_result(user, picture):
    user.drop(picture)
    final = user.labels
    user.do("replay")
    assert (len(user.images.charts.inertia.values), "iteration 0" in user.status) == (1, True)
    assert user.labels != final
    user.until(lambda: "PSNR" in user.status)
    assert user.labels == final


def test_cancel_goes_back_to_the_last_result(user, picture, parked):
    user.drop(picture)
    parked[0].set()
    user.slider.setValue(5)
    user.until(user.window.services.messages.status.bar.isVisible)
    assert user.window.services.messages.status.bar.value() == 500
    QTest.keyClick(user.slider, Qt.Key_Escape)
    user.settle()
    assert (user.slider.value(), len(user.labels)) == (32, 32)


def test_nothing_of_an_old_run_reaches_the_next_source(user, picture, parked, tmp_path):
    parked[0].set()
    user.drop(picture, wait=False)
    user.until(parked[1].is_set)
    (table := tmp_path / "three.csv").write_text("x,y\n1,1\n2,2\n9,9\n")
    user.drop(table, wait=False)
    parked[0].clear()
    user.settle()
    assert "3 points" in user.status
    assert not user.labels and not user.view.display.layers
    assert "export_image" not in user.actions


def test_closing_in_mid_run_finishes_the_export(user, picture, parked, tmp_path):
    user.drop(picture)
    parked[0].set()
    user.slider.setValue(5)
    user.do("export_image", tmp_path / "out.png", wait=False)
    threading.Timer(0.05, parked[0].clear).start()
    user.close()
    assert (tmp_path / "out.png").read_bytes() == ks.quantize(picture, 5).encode()


@pytest.mark.parametrize("name", ["<b>cut.png", "missing.png", "https://example.com/a.png"])
def test_a_bad_drop_is_named_and_the_work_stays(user, picture, tmp_path, name):
    name = name.replace("<b>", "") if sys.platform == "win32" else name
    user.drop(picture)
    user.set_k(5)
    if "cut" in name:
        (tmp_path / name).write_bytes(picture.read_bytes()[:900])
    user.drop(name if "//" in name else tmp_path / name)
    assert name in user.message.text
    assert (len(user.labels), user.work.document.history.count(), "PSNR" in user.status) == (5, 1, True)


def test_an_unexpected_error_offers_its_details_and_the_app_goes_on(user, picture, monkeypatch):
    user.drop(picture)
    with monkeypatch.context() as broken:
        broken.setattr(Quantizer, "at_k", lambda *_: 1 / 0)
        user.set_k(5)
    user.click(user.message.buttons[0])
    assert "ZeroDivisionError" in QApplication.clipboard().text()
    user.set_k(6)
    assert len(user.labels) == 6


def test_raw_image_data_and_the_clipboard(user, picture):
    mime = QMimeData()
    mime.setData("image/png", picture.read_bytes())
    user.drop(mime)
    user.do("copy")
    expected = ks.quantize(picture, 32)
    assert bytes(QApplication.clipboard().mimeData().data("image/png").data()) == expected.encode()
    QApplication.clipboard().setImage(QImage.fromData(expected.encode()))
    user.do("paste")
    assert (shown(user.scene.result) == shown(expected)).all()
    (url,) = user.images.exports.dragged_data().urls()
    assert (decoded(url.toLocalFile()) == shown(expected)).all()


def test_a_banner_under_a_size_with_its_red_exact(user, tmp_path):
    image = photo(300, 100)
    image[30:70, 130:170] = (227, 6, 19)
    user.drop(source := saved(image, tmp_path / "it's a $banner.png"))
    user.do("pick")
    user.click(user.view)
    user.choose("goal", "max_size")
    user.type(user.images.form.kilobytes, 3)
    user.do("export_image", out := tmp_path / "out.png")
    assert 2500 < out.stat().st_size <= 3000
    assert (decoded(out)[30:70, 130:170] == (227, 6, 19, 255)).all()
    assert user.slider.value() == len(user.labels)
    user.run_copied_command()
    assert source.with_stem(source.stem + "-kmeans").read_bytes() == out.read_bytes()
    user.choose("goal", "quality")
    user.type(user.images.form.quality, 100)
    assert ("cannot reach" in user.message.text, user.labels) == (True, [])
    user.click(user.message.buttons[0])
    assert user.labels
    user.do("redo")
    user.type(user.images.form.quality, 5)
    assert user.labels and not user.message.text


def test_a_size_that_no_palette_fits_leads_to_another_format(user, tmp_path):
    user.drop(saved(photo(900, 600), tmp_path / "photo.png"))
    user.choose("goal", "max_size")
    user.type(user.images.form.kilobytes, 2)
    assert "cannot fit" in user.message.text
    user.click(user.message.buttons[1])
    user.do("export_image", out := tmp_path / "out.avif")
    assert out.stat().st_size <= 2000


def test_every_edit_undoes_and_copies_as_a_command(user, picture, monkeypatch, tmp_path):
    monkeypatch.setattr(QColorDialog, "getColor", lambda *_: QColor("#123456"))
    user.drop(picture)
    user.set_k(8)
    seen = [user.labels]
    for count, action in ((0, "sort_hue"), (1, "recolour"), (2, "merge"), (1, "delete")):
        user.click_swatches(*[number for number, label in enumerate(user.labels) if label != "#123456"][:count])
        user.do(action)
        seen.append(user.labels)
    before = shown(user.scene.result)
    user.drag(user.swatches.viewport(), user.on_swatch(0), user.on_swatch(2))
    assert user.labels == [*seen[-1][1:3], seen[-1][0], *seen[-1][3:]]
    assert (shown(user.scene.result) == before).all()
    assert ([len(labels) for labels in seen], "#123456" in user.labels) == ([8, 8, 8, 7, 6], True)
    user.run_copied_command()
    assert (tmp_path / "photo-kmeans.png").read_bytes() == user.scene.result.encode()
    for labels in reversed(seen):
        user.do("undo")
        assert user.labels == labels


def test_a_dropped_palette_is_used_in_each_way(user, picture, tmp_path):
    (palette := tmp_path / "p.hex").write_text("ffffff\n000000\nff0000\n0000ff\n")
    user.drop(picture, palette)
    assert user.labels == ["#ffffff", "#000000", "#ff0000", "#0000ff"]
    user.choose("palette_mode", "locked")
    assert (user.labels[:2], len(user.labels)) == (["#ffffff", "#000000"], 32)
    user.choose("palette_mode", "best")
    user.set_k(2)
    assert len(user.labels) == 2
    assert set(user.labels) < {"#ffffff", "#000000", "#ff0000", "#0000ff"}


def test_the_charts_against_k_adopt_a_click(user, picture):
    user.drop(picture)
    for chart, x, k in ((user.images.elbow, 6, 6), (user.images.tradeoff, 4, 16)):
        user.images.charts.setCurrentWidget(chart)
        user.settle()
        user.click(chart.viewport(), user.on_chart(chart, x, 0))
        assert len(user.labels) == k
    user.do("auto")
    assert user.slider.value() == len(user.labels) == len(ks.quantize(picture, "auto").palette)


def test_a_folder_of_sprites_on_one_palette(user, tmp_path):
    for seed in range(4):
        saved(sprite(seed=seed), tmp_path / "in" / f"{seed}.png")
    (tmp_path / "in" / "bad.png").write_text("no")
    user.drop(tmp_path / "in")
    batch = user.images.batch
    user.set_k(16)
    user.click(batch.shared, QPoint(8, batch.shared.height() // 2))
    user.type(user.images.workbench.typed, "#1a1c2c")
    user.do("sort_lightness")
    labels = user.labels
    user.click(batch.list.viewport(), batch.list.visualRect(batch.list.model().index(2)).center())
    assert (user.work.name, user.labels, sum(row.thumbnail is not None for row in batch.rows.values())) == (
        "2.png",
        labels,
        4,
    )
    assert (len(labels), labels[0], "#1a1c2c" in labels) == (16, "#00000000", True)
    user.do("export_all", tmp_path / "out")
    assert "4 saved, 1 failed" in user.message.text
    assert len({tuple(Image.open(path).getpalette()) for path in (tmp_path / "out").iterdir()}) == 1
    assert (tmp_path / "out/2.png").read_bytes() == user.scene.result.encode()
    user.set_k(4)
    user.do("export_all", tmp_path / "out")
    assert len(Image.open(tmp_path / "out/2.png").getpalette()) == 48
    user.click(user.message.buttons[0])
    assert len(Image.open(tmp_path / "out/2.png").getpalette()) == 12


def test_an_animation_plays_steps_and_keeps_its_frames(user, tmp_path):
    user.drop(animation(tmp_path / "a.png"))
    user.until(lambda: user.scene.frame == 2)
    user.do("next_frame")
    frame = user.scene.frame
    user.do("previous_frame")
    assert user.scene.frame == (frame - 1) % 3
    user.do("export_image", tmp_path / "out.gif")
    assert Image.open(tmp_path / "out.gif").n_frames == 3
    user.choose("format", "bmp")
    user.click(user.images.picture.notices.buttons[0])
    assert not user.scene.result.picture.animated


def test_pages_are_offered(user, tmp_path):
    Image.fromarray(photo()).save(
        path := tmp_path / "a.tif", save_all=True, append_images=[Image.fromarray(photo(9, 7))]
    )
    user.do("open", path)
    user.click(user.message.buttons[1])
    assert user.scene.indices.shape == (7, 9)


def test_the_preview_shows_what_the_format_holds(user, tmp_path):
    user.drop(saved(sprite(), tmp_path / "a.png"))
    user.choose("format", "bmp")
    assert (user.scene.layers[0].table >> 24 == 255).all()
    assert "white" in user.images.picture.notices.text
    user.do("export_labels", tmp_path / "a.npy")
    user.do("export_masks", tmp_path)
    assert (np.load(tmp_path / "a.npy") == user.scene.indices).all()
    assert len(list((tmp_path / "a-masks").iterdir())) == len(user.labels)


def test_k_is_remembered(launch, picture):
    first = launch()
    first.drop(picture)
    first.set_k(7)
    first.close()
    second = launch()
    second.drop(picture)
    second.settle()
    assert len(second.labels) == 7


@pytest.mark.parametrize("text", ["{", "[1]", '{"k": 0, "recent": [3], "layout": {"side": ["x", 1]}, "geometry": "é"}'])
def test_damaged_preferences_do_not_stop_it(launch, own_folders, text):
    (folder := own_folders / "config" / "kmeans-studio").mkdir(parents=True)
    (folder / "preferences.json").write_text(text, "utf-8")
    user = launch()
    user.click(user.window.welcome.samples["Cat"])
    assert len(user.labels) == 32


def test_a_k_that_is_typed_but_not_entered_is_exported(user, picture, tmp_path):
    user.drop(picture)
    user.k_box.setFocus()
    user.k_box.selectAll()
    QTest.keyClicks(user.k_box, "20")
    user.do("export_image", tmp_path / "out.png")
    assert len(Image.open(tmp_path / "out.png").getpalette()) == 60
    QTest.keyClick(user.k_box, Qt.Key_Z, Qt.ControlModifier)
    user.settle()
    assert len(user.labels) == 32


@pytest.mark.parametrize(
    ("name", "holds"),
    [
        ("merge", lambda user: len(user.labels) == 31),
        ("delete", lambda user: len(user.labels) == 30),
        ("lock", lambda user: len(user.work.settings.lock) == 2),
        ("auto", lambda user: user.work.settings.k == "auto"),
    ],
)
def test_an_action_on_what_is_shown_wins_over_a_half_typed_k(user, picture, name, holds):
    user.drop(picture)
    user.click_swatches(1, 2)
    user.k_box.setFocus()
    user.k_box.selectAll()
    QTest.keyClicks(user.k_box, "200")
    user.do(name)
    user.swatches.setFocus()
    user.settle()
    assert holds(user) and user.k_box.text() != "200" and not user.message.text


def test_export_all_into_the_originals_folder_leaves_them(user, tmp_path):
    before = [saved(photo(seed=seed), tmp_path / "in" / f"{seed}.png").read_bytes() for seed in range(2)]
    user.drop(tmp_path / "in")
    for _ in range(2):
        user.do("export_all", tmp_path / "in")
    user.set_k(4)
    user.click(user.message.buttons[0])
    assert [(tmp_path / "in" / f"{seed}.png").read_bytes() for seed in range(2)] == before
    assert len(Image.open(tmp_path / "in" / "1-kmeans.png").getpalette()) == 12


def test_edits_outlast_a_lock_and_an_accidental_paste(user, picture):
    user.drop(picture)
    user.set_k(8)
    user.click_swatches(0)
    user.do("delete")
    user.click_swatches(3)
    user.do("lock")
    edited = user.labels
    user.do("copy")
    user.do("paste")
    user.click(user.message.buttons[0])
    assert (len(edited), user.labels, user.work.name) == (7, edited, "photo.png")


def test_a_deleted_colour_stays_away_after_a_new_fit(user, tmp_path):
    image = photo()
    image[:30] = 0
    user.drop(saved(image, tmp_path / "a.png"))
    user.set_k(8)
    user.click_swatches(user.labels.index("#000000"))
    user.do("delete")
    user.type(user.images.workbench.typed, "#e30613")
    user.set_k(9)
    assert (len(user.labels), "#000000" in user.labels, "#e30613" in user.labels) == (8, False, True)


def test_closed_edits_can_be_had_back(user, picture):
    user.drop(picture)
    user.type(user.images.workbench.typed, "#e30613")
    edited = user.labels
    user.do("close")
    user.click(user.window.welcome.carry_on)
    assert user.labels == edited
    user.do("close")
    user.drop(picture)
    assert user.labels != edited
    user.click(user.message.buttons[0])
    assert user.labels == edited


def test_a_size_goal_in_another_format_is_shown_before_it_is_saved(user, picture, tmp_path):
    user.drop(picture)
    user.choose("goal", "max_size")
    user.do("export_image", out := tmp_path / "a.gif")
    assert not out.exists()
    user.click(user.message.buttons[0])
    assert out.read_bytes() == user.scene.result.encode()


def test_a_format_that_cannot_be_written_is_named(user, picture, tmp_path):
    user.drop(picture)
    user.do("export_image", tmp_path / "poster.svg")
    assert ("poster.svg" in user.message.text, list(tmp_path.glob("poster*"))) == (True, [])
