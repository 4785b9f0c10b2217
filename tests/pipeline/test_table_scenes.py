"""What the window is given to draw of a table."""

from dataclasses import replace

import numpy as np
import pytest

from kmeans_studio.formats.tables import table_from_array
from kmeans_studio.jobs import finish
from kmeans_studio.pipeline.preview.plotting import rasterise
from kmeans_studio.pipeline.preview.scenes import Dots
from kmeans_studio.pipeline.preview.table.points import PointPreview
from kmeans_studio.pipeline.preview.table.scenes import PointLook
from kmeans_studio.pipeline.table.hand_edits import with_point, without_points
from kmeans_studio.pipeline.table.names import renamed
from kmeans_studio.pipeline.table.result import cluster
from kmeans_studio.settings.table import PointSettings

LOOK = PointLook()
THE_END = 10**6


def four_groups(columns=2, dtype=float):
    rng = np.random.default_rng(0)
    corners = np.resize([[0, 0], [30, 2], [9, 30], [40, 33]], (200, 2))
    values = np.hstack([corners, np.zeros((200, columns - 2))]) + rng.normal(size=(200, columns))
    return table_from_array(values.astype(dtype), [f"x{number}" for number in range(columns)], "groups")


@pytest.mark.parametrize("seed", range(4))
def test_stepped_clusters_end_with_the_names_and_colours_of_the_final_ones(seed):
    preview = PointPreview(four_groups())
    settings = PointSettings(k=4, seed=seed, names=("a", "b", "c", "d"))
    final = finish(preview.final(settings, LOOK))
    last = finish(preview.stepped(settings, THE_END, LOOK))
    assert last.labels.tolist() == final.labels.tolist()
    assert [(x.name, x.colour) for x in last.clusters] == [(x.name, x.colour) for x in final.clusters]

    (first_seed,) = (seeded := finish(preview.stepped(settings, 1, LOOK))).clusters
    assert first_seed.name == final.clusters[final.labels[seeded.lesson.step.chosen]].name


def test_a_name_follows_its_rows_into_a_run_that_gets_stuck():
    preview = PointPreview(four_groups())
    final = finish(preview.final(PointSettings(k=4), LOOK))
    stuck = 0
    for seed in range(12):
        naming = renamed(*final.roll, seed % 4, "mine")
        settings = PointSettings(k=4, init="random", seed=seed, **naming._asdict())
        last = finish(preview.stepped(settings, THE_END, LOOK))
        stuck += last.clustering.inertia > 2 * final.clustering.inertia
        assert last.clusters[last.labels[final.roll.typical_rows[seed % 4] - 1]].name == "mine"

        renaming = renamed(*last.roll, 3, "yours")
        again = finish(preview.stepped(replace(settings, **renaming._asdict()), THE_END, LOOK))
        assert [x.name for x in again.clusters] == [*(x.name for x in last.clusters[:3]), "yours"]
    assert stuck


@pytest.mark.parametrize(("columns", "dtype"), [(2, float), (6, np.float32)])
@pytest.mark.parametrize("seed", range(3))
def test_after_any_edits_the_result_is_that_of_a_fresh_start(seed, columns, dtype):
    rng = np.random.default_rng(seed)
    table = four_groups(columns, dtype)
    preview = PointPreview(table)
    settings = PointSettings(k=3)
    found = finish(preview.final(settings, LOOK)).clustering
    edits = [
        lambda: replace(settings, k=int(rng.integers(1, 7))),
        lambda: replace(settings, standardize=[None, True, False][rng.integers(3)]),
        lambda: replace(settings, log=[None, ("x0",)][rng.integers(2)]),
        lambda: replace(settings, seed=int(rng.integers(9)), method=str(rng.choice(["lloyd", "minibatch"]))),
        lambda: with_point(settings, int(rng.integers(1, 204)), {"x0": rng.normal(0, 50), "x1": 3.0}),
        lambda: without_points(settings, [int(rng.integers(1, 200))]),
        lambda: replace(settings, **renamed(found.identities, found.typical_rows, 0, str(rng.random()))._asdict()),
    ]
    for _ in range(12):
        settings = edits[rng.integers(len(edits))]()
        finish(preview.draft(settings, LOOK))
        finish(preview.stepped(settings, int(rng.integers(9)), LOOK))
        found = finish(preview.final(settings, LOOK)).clustering
        fresh = finish(cluster(table, settings))
        assert (found.labels.tolist(), found.identities) == (fresh.labels.tolist(), fresh.identities)
        assert (found.centers == fresh.centers).all()


@pytest.mark.parametrize("axes", [None, ("x2", "x0")])
def test_a_dragged_centre_is_shown_where_it_was_dropped(axes):
    settings = PointSettings(k=2, standardize=True, log=("x0",))
    scene = finish(PointPreview(four_groups(3)).final(settings, PointLook(axes)))
    moved = scene.projection.moved(scene.centers[0], 0.5, 1.5)
    assert scene.projection.project(scene.points.preparation.apply(moved[None]))[0] == pytest.approx([0.5, 1.5])


def test_each_compared_ending_is_reached_from_its_start():
    table = four_groups()
    comparison = finish(PointPreview(table).comparison(PointSettings(k=4), LOOK))
    positions, _, plus_plus = comparison.ways
    assert plus_plus.best_times > positions.best_times
    for ending in positions.endings:
        assert finish(cluster(table, PointSettings(init=ending.start))).inertia == pytest.approx(ending.inertia)


@pytest.mark.parametrize("ground", [0xFF201D1C, 0xFFFFFFFF])
def test_a_dot_of_the_grounds_own_colour_can_be_seen(ground):
    dots = Dots(np.zeros((1, 2)), np.array([ground], np.uint32), (0, 0, 0, 0), ("x", "y"))
    greens = rasterise(dots, (-1, 1, -1, 1), (40, 40), ground, 1.0) >> 8 & 255
    assert np.ptp(greens) > 60
