"""Seeded random use of the real window. KMEANS_STUDIO_MONKEY sets the number of steps."""

import ctypes
import gc
import os
import random
import sys
import threading

import numpy as np
import pytest
from PySide6.QtCore import QObject, QPoint, Qt
from PySide6.QtGui import QColor, QDesktopServices
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractScrollArea,
    QAbstractSpinBox,
    QApplication,
    QCheckBox,
    QColorDialog,
    QComboBox,
    QDialog,
    QPushButton,
    QTabBar,
    QToolButton,
)

from kmeans_studio.jobs import finish
from kmeans_studio.picture import Picture
from kmeans_studio.pipeline.table.result import cluster
from kmeans_studio.pipeline.table.sources import table_of
from tests.making import animation, blobs, photo, saved, sprite

STEPS = int(os.environ.get("KMEANS_STUDIO_MONKEY", "500"))
PLAYERS = ("play", "replay", "run")
NOT_AT_RANDOM = ("quit", "about", "export_beside", "present")
SUFFIXES = {
    "image": ".png .gif .bmp .jpg",
    "palette": ".gpl .css .png",
    "labels": ".npy",
    "table": ".csv .xlsx",
    "centres": ".csv",
    "chart": ".svg .png",
    "scatter": ".svg .png",
}


def make_sources(folder):
    for seed in range(3):
        saved(sprite(seed=seed), folder / "many" / f"{seed}.png")
    for name, text in {
        "bad.png": "no", "many/bad.png": "no", "p.hex": "000000\nffffff\nff0000\n", "three.csv": "x,y\n1,1\n2,\n9,9\n",
    }.items():  # fmt: skip
        (folder / name).write_text(text)
    saved(photo(), folder / "photo.jpg")
    saved(photo(400, 300), folder / "larger.png")
    saved(np.zeros((1, 1, 4), np.uint8), folder / "clear.png")
    animation(folder / "moving.png")
    for dimensions in (1, 2, 5):
        np.save(folder / f"{dimensions}.npy", blobs(400, dimensions, 4))
    return sorted(folder.iterdir())


def visible(user, *kinds):
    found = [widget for kind in kinds for widget in user.window.findChildren(kind)]
    return [widget for widget in found if widget.isVisible() and widget.isEnabled() and not widget.size().isEmpty()]


def drag_the_slider(user, rng):
    QTest.mousePress(user.slider, Qt.LeftButton, pos=user.on_slider(rng.random()))
    for _ in range(3):
        QTest.mouseMove(user.slider, end := user.on_slider(rng.random()))
        user.qtbot.wait(rng.randrange(1, 6))
    QTest.mouseRelease(user.slider, Qt.LeftButton, pos=end)


def use_a_view(user, rng):
    targets = [view.viewport() for view in visible(user, QAbstractScrollArea)] + visible(user, QTabBar)
    if user.view.isVisible():
        targets += [user.view, user.swatches.viewport()] * 2
    target = rng.choice([target for target in targets if not target.size().isEmpty()])
    start, end = (QPoint(rng.randrange(target.width()), rng.randrange(target.height())) for _ in "ab")
    end = rng.choice([start, start, end])
    keys = rng.choice([Qt.NoModifier, Qt.ControlModifier])
    QTest.mousePress(target, Qt.LeftButton, keys, start)
    QTest.mouseMove(target, end)
    QTest.mouseRelease(target, Qt.LeftButton, keys, end)


def use_a_control(user, rng, out):
    user.answer = str(out)
    offers = [button for button in visible(user, QToolButton) if not button.menu() and not button.defaultAction()]
    pushes = [button for button in visible(user, QPushButton) if not button.menu()]
    controls = visible(user, QComboBox, QAbstractSpinBox, QCheckBox) + pushes + offers
    if not controls:
        return
    control = rng.choice(controls)
    if isinstance(control, QAbstractSpinBox) and rng.random() < 0.3:  # typed, and left without Enter
        control.setFocus()
        control.selectAll()
        QTest.keyClicks(control, str(rng.randrange(1, 40)))
    elif isinstance(control, QComboBox | QAbstractSpinBox):
        QTest.keyClick(control, rng.choice([Qt.Key_Up, Qt.Key_Down]))
    else:
        control.click()


def use_an_action(user, rng, sources, out):
    names = [name for name, action in user.actions.items() if name not in NOT_AT_RANDOM and action.isEnabled()]
    name = rng.choice(names + [x for x in ("undo", "undo", "cancel", "merge", "delete", "lock") if x in names] * 2)
    if name in ("export_all", "compress_all", "export_masks"):
        answer = out
    elif name.startswith(("export", "save")):
        answer = out / f"file{rng.choice(SUFFIXES.get(name.removeprefix('export_'), '').split() or [''])}"
    else:
        answer = rng.choice(sources)
    user.do(name, answer, wait=False)


def act(user, rng, sources, out):
    roll = rng.random()
    if roll < 0.06:
        user.drop(*rng.sample(sources, rng.choice([1, 1, 1, 3])), wait=False)
    elif roll < 0.18:
        drag_the_slider(user, rng)
    elif roll < 0.42:
        use_a_view(user, rng)
    elif roll < 0.58:
        use_a_control(user, rng, out)
    else:
        use_an_action(user, rng, sources, out)
    for dialog in visible(user, QDialog):
        dialog.close()
    check_what_runs_can_be_stopped(user)
    user.qtbot.wait(rng.choice([1, 1, 5, 15]))
    check_what_runs_can_be_stopped(user)
    if "unexpected" in user.message.text:
        user.message.buttons[0].click()
        pytest.fail(QApplication.clipboard().text())


def running_players(user):
    return [action for name, action in user.actions.items() if name in PLAYERS and action.isChecked()]


def check_what_runs_can_be_stopped(user):
    assert [action.objectName() for action in running_players(user) if not action.isEnabled()] == []


def check_nothing_is_stale(user):
    """What is on screen must be what the project gives when worked out afresh."""
    for action in running_players(user):
        action.trigger()
    user.settle()
    if user.window.page is None or user.scene is None or user.work.iteration is not None or user.work.project.stepping:
        return
    project, scene = user.work.project, user.scene
    if user.window.page is user.images:
        fresh = finish(user.work.preview.result_apart(project))
        assert (scene.result.entries, scene.result.frames.tobytes()) == (fresh.entries, fresh.frames.tobytes())
        shown = [swatch.colour for swatch in user.swatches.swatches]
        assert shown == [entry.colour for entry in fresh.entries_of(scene.frame)]
        assert scene.output.encode() == finish(user.work.preview.output_apart(project)).encode()
    elif scene.clustering is not None:
        fresh = finish(cluster(table_of(project), project.settings))
        assert (scene.clustering.centers == fresh.centers).all()


class HeapFigures(ctypes.Structure):
    """glibc's mallinfo2."""

    _fields_ = [
        (name, ctypes.c_size_t) for name in ("arena", "a", "b", "c", "mapped", "d", "e", "in_use", "free", "top")
    ]


def heap_megabytes():
    """What is in use, where glibc can say. Resident size also counts what each thread's arena has freed and kept."""
    ask = getattr(ctypes.CDLL(None), "mallinfo2", None) if sys.platform == "linux" else None
    if ask is None:
        return 0
    ask.restype = HeapFigures
    figures = ask()
    return (figures.in_use + figures.mapped) / 1e6


@pytest.mark.parametrize("seed", [int(os.environ.get("KMEANS_STUDIO_MONKEY_SEED", "0"))])
def test_random_use(user, tmp_path, monkeypatch, seed):
    rng, sources = random.Random(seed), make_sources(tmp_path / "in")
    monkeypatch.setattr(QColorDialog, "getColor", lambda *_: QColor(*rng.choices([0, 90, 255], k=4)))
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda _: True)
    (tmp_path / "out").mkdir()
    marks = []
    for _ in range(4):
        for step in range(STEPS // 4):
            act(user, rng, sources, tmp_path / "out")
            if step % 12 == 0:
                check_nothing_is_stale(user)
        user.drop(tmp_path / "in" / "photo.jpg")
        user.do("close")
        user.window.tables  # noqa: B018 - it is built on first use, which is no leak
        user.qtbot.wait(50)
        gc.unfreeze()  # or the frozen objects would not be counted
        gc.collect()
        pictures = sum(type(x) is Picture for x in gc.get_objects())
        marks.append((heap_megabytes(), sys.getallocatedblocks(), len(user.window.findChildren(QObject)), pictures))
    megabytes, blocks, objects, pictures = np.subtract(marks[-1], marks[1])
    assert all((megabytes < 30, blocks < 200_000, objects < 60, pictures < 3)), marks
    user.close()
    user.until(lambda: not [x for x in threading.enumerate() if x.name.startswith(("kmeans-call", "kmeans-batch"))])
