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
from PySide6.QtGui import QColor
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractSpinBox, QCheckBox, QColorDialog, QComboBox, QPushButton

from kmeans_studio.gui.actions import ROWS
from kmeans_studio.jobs import finish
from kmeans_studio.picture import Picture
from kmeans_studio.pipeline.table.result import cluster
from tests.making import animation, blobs, photo, saved, sprite

STEPS = int(os.environ.get("KMEANS_STUDIO_MONKEY", "700"))
PLAYERS = ("play", "replay", "run")
SUFFIXES = {
    "image": ".png .gif .bmp",
    "palette": ".gpl .css .png",
    "labels": ".npy",
    "table": ".csv .xlsx",
    "centres": ".csv",
}


def make_sources(folder):
    for seed in range(3):
        saved(sprite(seed=seed), folder / "many" / f"{seed}.png")
    for name, text in {
        "bad.png": "no", "many/bad.png": "no", "p.hex": "000000\nffffff\nff0000\n", "three.csv": "x,y\n1,1\n2,\n9,9\n",
    }.items():  # fmt: skip
        (folder / name).write_text(text)
    saved(photo(), folder / "photo.jpg")
    saved(photo(700, 500), folder / "larger.png")
    saved(np.zeros((1, 1, 4), np.uint8), folder / "clear.png")
    animation(folder / "moving.png")
    for dimensions in (1, 2, 5):
        np.save(folder / f"{dimensions}.npy", blobs(400, dimensions, 4))
    return sorted(folder.iterdir())


def act(user, rng, sources, out):
    window, roll = user.window, rng.random()
    visible = lambda kind: [x for x in window.findChildren(kind) if x.isVisible() and x.isEnabled()]  # noqa: E731
    if roll < 0.06:
        user.drop(*rng.sample(sources, rng.choice([1, 1, 1, 3])), wait=False)
    elif roll < 0.18:
        QTest.mousePress(user.slider, Qt.LeftButton, pos=user.on_slider(rng.random()))
        for _ in range(3):
            QTest.mouseMove(user.slider, end := user.on_slider(rng.random()))
            user.qtbot.wait(rng.randrange(1, 6))
        QTest.mouseRelease(user.slider, Qt.LeftButton, pos=end)
    elif roll < 0.42:
        desk, batch, points = user.desk, window.images.batch, window.points
        views = [
            desk.swatches,
            desk.swatches,
            desk.scatter,
            desk.chart,
            batch.list,
            points.restarts,
            points.form.columns,
        ]
        targets = [view.viewport() for view in views] + [desk.picture, desk.charts.tabBar()]
        if targets := [target for target in targets if target.isVisible()]:
            target = rng.choice(targets)
            start, end = (QPoint(rng.randrange(target.width()), rng.randrange(target.height())) for _ in "ab")
            end, keys = rng.choice([start, start, end]), rng.choice([Qt.NoModifier, Qt.ControlModifier])
            QTest.mousePress(target, Qt.LeftButton, keys, start)
            QTest.mouseMove(target, end)
            QTest.mouseRelease(target, Qt.LeftButton, keys, end)
    elif roll < 0.43 and window.mode is window.points and window.points.preview.table.is_text:
        rng.choice(list(window.points.reading.choices.values())).trigger()
    elif roll < 0.58:
        if window.mode:
            window.mode.form.more.setChecked(True)
        controls = [x for kind in (QComboBox, QAbstractSpinBox, QCheckBox, QPushButton) for x in visible(kind)]
        control = rng.choice(controls)
        if isinstance(control, QAbstractSpinBox) and roll < 0.47:  # typed, and left without Enter
            control.setFocus()
            control.selectAll()
            QTest.keyClicks(control, str(rng.randrange(1, 40)))
        elif isinstance(control, QComboBox | QAbstractSpinBox):
            QTest.keyClick(control, rng.choice([Qt.Key_Up, Qt.Key_Down]))
        else:
            control.click()
    else:
        names = [x for x in ROWS if x not in ("quit", "about", "export_beside") and user.space.actions[x].isEnabled()]
        name = rng.choice(names + [x for x in ("undo", "undo", "cancel", "merge", "delete", "lock") if x in names] * 2)
        saving = out / f"file{rng.choice(SUFFIXES.get(name.removeprefix('export_'), '.svg .png').split())}"
        answer = out if name in ("export_all", "export_masks") else saving if "export" in name else rng.choice(sources)
        user.do(name, answer, wait=False)
    check_what_runs_can_be_stopped(user)
    user.qtbot.wait(rng.choice([1, 1, 5, 15]))
    check_what_runs_can_be_stopped(user)
    assert "unexpected" not in user.desk.message.text, user.desk.message.buttons[0].click() or window.mode.state


def check_what_runs_can_be_stopped(user):
    assert [x for x in PLAYERS if user.space.actions[x].isChecked() and not user.space.actions[x].isEnabled()] == []


def check_nothing_is_stale(user):
    """What is on screen must be what the document's state gives when worked out afresh."""
    window = user.window
    for name in PLAYERS:
        if user.space.actions[name].isChecked():
            user.do(name, wait=False)
    user.settle()
    if window.mode is None or user.scene is None or "iteration " in user.status:
        return
    state, scene = window.mode.state, user.scene
    if window.mode is window.images:
        fresh = finish(window.mode.preview.result_apart(state.settings, window.images.batch.shared_palette(state)))
        assert (scene.result.entries, scene.result.frames.tobytes()) == (fresh.entries, fresh.frames.tobytes())
        assert [swatch.colour for swatch in user.desk.swatches.swatches] == [entry.colour for entry in fresh.entries]
        assert scene.result.picture is window.mode.preview.picture
    elif scene.step is None:
        assert (scene.centers == finish(cluster(window.mode.preview.table, state)).centers).all()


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
    (tmp_path / "out").mkdir()
    marks = []
    for _ in range(4):
        for step in range(STEPS // 4):
            act(user, rng, sources, tmp_path / "out")
            if step % 12 == 0:
                check_nothing_is_stale(user)
        user.drop(tmp_path / "in" / "photo.jpg")
        user.do("close")
        user.qtbot.wait(50)
        gc.collect()
        pictures = sum(type(x) is Picture for x in gc.get_objects())
        marks.append((heap_megabytes(), sys.getallocatedblocks(), len(user.window.findChildren(QObject)), pictures))
    megabytes, blocks, objects, pictures = np.subtract(marks[-1], marks[1])
    assert all((megabytes < 30, blocks < 200_000, objects < 60, pictures < 3)), marks
    user.close()
    user.until(lambda: not [x for x in threading.enumerate() if x.name.startswith(("kmeans-call", "kmeans-batch"))])
