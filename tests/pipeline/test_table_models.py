"""Naming and describing clusters, saving them as a model, and editing points by hand."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import silhouette_score

import kmeans_studio as ks
from kmeans_studio.pipeline.table.names import renamed


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    kind = np.arange(240) % 3
    return pd.DataFrame(
        {
            "kind": np.array(["ant", "bee", "cow"])[kind],
            "size": rng.normal(kind * 9, 1),
            "mass": rng.normal(np.array([0, 9000, 4000])[kind], 500),
            "spend": rng.lognormal(3, 1.4, 240),
        }
    )


def as_csv(frame):
    return frame.to_csv(index=False).encode()


@pytest.fixture
def model(frame, tmp_path):
    ks.cluster_table(as_csv(frame), 4, names=["=first", "Größe"], save_model=tmp_path / "model.json")
    return tmp_path / "model.json"


@pytest.mark.parametrize("stream", [False, True])
def test_a_model_labels_new_rows_by_column_name(frame, model, tmp_path, stream):
    fitted = ks.cluster_table(as_csv(frame), 4)
    assert fitted.points.preparation.logged == ("spend",)
    new = frame[["spend", "kind", "mass", "size"]].iloc[::7].rename(columns={"mass": "Mass"})
    (tmp_path / "new.csv").write_bytes(as_csv(new))
    found = ks.cluster_table(tmp_path / "new.csv", model=model, output=tmp_path / "out.csv", stream=stream)

    written = pd.read_csv(tmp_path / "out.csv")
    assert written["cluster"].tolist() == fitted.labels[::7].tolist()
    assert set(written["cluster name"]) == {"'=first", "Größe", "Cluster 2", "Cluster 3"}
    assert found.centers == pytest.approx(fitted.centers)


def test_a_model_takes_one_row_and_values_that_it_has_not_seen(model):
    found = ks.cluster_table(b"size,mass,spend\n0,0,-5\n", model=model)
    assert found.sizes.sum() == 1
    assert found.k == 4


def test_a_model_labels_plain_rows(frame):
    found = ks.cluster_table(as_csv(frame), 4)
    rows = frame[list(found.columns)].to_numpy().tolist()
    assert found.model.label([*rows, [0, np.nan, 0]]).tolist() == [*found.labels, -1]
    with pytest.raises(ks.SettingsError, match="3 values"):
        found.model.label([[1, 2]])


def test_a_missing_column_is_named(frame, model):
    with pytest.raises(ks.FileError, match="lacks the column 'mass'"):
        ks.cluster_table(as_csv(frame.drop(columns="mass")), model=model)


def test_a_model_refuses_options_that_it_would_ignore(frame, model):
    with pytest.raises(ks.SettingsError, match="fits nothing"):
        ks.cluster_table(as_csv(frame), 2, model=model)


def test_the_first_version_of_the_model_file_is_read(tmp_path):
    (tmp_path / "m.json").write_text(
        """{"format": "kmeans-studio model", "version": 1, "columns": ["a", "b"],
        "preparation": [{"log_scale": null, "shift": 0, "unit": 1}, {"log_scale": 1, "shift": 2, "unit": 0.5}],
        "centers": [[0, 1], [0, 1000]], "names": ["low", "high"], "seed": 0}"""
    )
    assert ks.cluster_table(b"a,b\n0,20\n0,90\n", model=tmp_path / "m.json").labels.tolist() == [0, 1]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "newer"),
        ({"format": "other"}, "not a K-Means Studio model"),
        ({"centers": [[1, 2]]}, "centers"),
        ({"centers": [[float("nan")] * 3] * 4}, "centers"),
        ({"names": None}, "names"),
        ({"columns": ["size", "size", "mass"]}, "columns"),
        ({"preparation": [{"log_scale": None, "shift": 0, "unit": 0}] * 3}, "preparation"),
        ({"seed": "x"}, "seed"),
    ],
)
def test_a_damaged_model_is_refused(frame, model, change, message):
    model.write_text(json.dumps(json.loads(model.read_text()) | change))
    with pytest.raises(ks.FileError, match=message):
        ks.cluster_table(as_csv(frame), model=model)


def test_the_silhouette_the_profile_and_the_counts(frame):
    found = ks.cluster_table(as_csv(frame), 3, columns=["size", "mass"])
    assert found.silhouette == pytest.approx(silhouette_score(found.points.samples.points, found.labels))
    standard = (frame[["size", "mass"]] - frame[["size", "mass"]].mean()) / frame[["size", "mass"]].std(ddof=0)
    assert found.profile.deviations == pytest.approx(standard.groupby(found.labels).mean().to_numpy())
    counts = found.counts("kind")
    assert counts.categories == ("ant", "bee", "cow")
    assert counts.counts.tolist() == pd.crosstab(found.labels, frame.kind).to_numpy().tolist()


def test_rare_values_are_counted_together(frame):
    counts = ks.cluster_table(as_csv(frame.assign(kind=[f"k{n}" for n in range(240)])), 3).counts("kind")
    assert counts.categories[-1] == "(others)"
    assert counts.counts.sum() == 240


@pytest.mark.parametrize("change", [{"k": 3, "columns": ["mass", "size"]}, {"k": 6, "columns": ["size", "mass"]}])
def test_a_name_and_its_colour_stay_with_their_rows(frame, change):
    first = ks.cluster_table(as_csv(frame), 3, columns=["size", "mass"])
    naming = renamed(first.identities, first.typical_rows, 1, " Bees ")
    later = ks.cluster_table(as_csv(frame), **change, **naming._asdict())
    number = later.names.index("Bees")
    assert number != 1
    assert set(frame.kind[later.labels == number]) == {"bee"}
    assert later.identities[number].colour == first.identities[1].colour
    assert len({identity.colour for identity in later.identities}) == later.k


def test_points_are_moved_added_and_deleted(tmp_path):
    edits = {"set_cells": [(2, "x", 1.25), (5, "x", 9.5), (5, "y", 9)], "drop_rows": [3]}
    table = "who;x;y\nAnn;1,5;1\nBo;50;1\nCy;70;70\nDi;8,5;9\n"
    found = ks.cluster_table(table.encode(), 2, output=tmp_path / "a.csv", **edits)
    assert found.centers.tolist() == [[1.375, 1], [9, 9]]
    assert found.rows_skipped == 0
    written = pd.read_csv(tmp_path / "a.csv", keep_default_na=False)
    assert written.to_numpy().tolist() == [["Ann", 1.5, 1, 0], ["Bo", 1.25, 1, 0], ["Di", 8.5, 9, 1], ["", 9.5, 9, 1]]


@pytest.mark.parametrize(
    "edits", [{"drop_rows": [9]}, {"drop_rows": [0]}, {"set_cells": [(1, "z", 0)]}, {"set_cells": [(10**7, "x", 0)]}]
)
def test_an_edit_outside_the_table_is_refused(edits):
    with pytest.raises(ks.SettingsError):
        ks.cluster_table(b"x,y\n1,2\n3,4\n", 1, **edits)
