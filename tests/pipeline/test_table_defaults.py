"""What is done to a table unasked."""

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets
from sklearn.metrics import adjusted_rand_score

import kmeans_studio as ks
from kmeans_studio.formats.tables import read_table
from kmeans_studio.pipeline.table.prepare import Preparation, prepare
from kmeans_studio.settings.table import Preparing

ROWS = 300


def as_csv(columns, header=True):
    return pd.DataFrame(columns).to_csv(index=False, header=header).encode()


def prepared(columns, header=True, **settings):
    return prepare(read_table(as_csv(columns, header)), Preparing(**settings))


def customers(rows=3000):
    rng = np.random.default_rng(0)
    frequency = 1 + np.floor(rng.pareto(1.4, rows) * 2)
    spend = (frequency * rng.lognormal(4.5, 1, rows)).round(2)
    return {"recency": rng.integers(0, 365, rows), "frequency": frequency, "spend": spend}


def normal(*spreads, seed=0):
    return np.random.default_rng(seed).normal(0, spreads, (ROWS, len(spreads)))


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize(("name", "least"), [("wine", 0.85), ("iris", 0.70), ("digits", 0.62)])
def test_known_classes_are_found(name, least, header):
    known = getattr(datasets, f"load_{name}")(as_frame=True)
    found = ks.cluster_table(as_csv(known.data, header), known.target.nunique())
    assert adjusted_rand_score(known.target, found.labels) >= least


def test_penguins(corpus):
    path = corpus / "points" / "penguins.csv"
    found = ks.cluster_table(path, 3)
    kept = found.labels >= 0
    assert adjusted_rand_score(pd.read_csv(path).species[kept], found.labels[kept]) >= 0.75
    assert found.decisions == "Left out year (a year); standardized the columns (their scales differ)."


@pytest.mark.parametrize("k", [2, 4, 5, "auto"])
def test_big_spenders_get_no_tiny_cluster(k):
    found = ks.cluster_table(as_csv(customers()), k)
    assert found.sizes.min() >= 0.02 * found.sizes.sum()
    assert "Took the log of frequency and spend" in found.decisions
    assert found.decisions in found.notices


@pytest.mark.parametrize("undoing", [{"raw": True}, {"standardize": False}])
def test_one_option_undoes_the_scaling(undoing):
    frame = pd.DataFrame(customers())
    found = ks.cluster_table(as_csv(frame), 2, **undoing)
    assert found.decisions == ""
    assert found.centers == pytest.approx(frame.groupby(found.labels).mean().to_numpy())


def test_the_log_can_be_refused_or_asked_for():
    assert prepared(customers(), log=()).preparation.logged == ()
    assert prepared(customers(), log=()).preparation.standardized
    assert prepared(customers(), log=("recency",)).preparation.logged == ("recency",)
    with pytest.raises(ks.SettingsError, match="'spent'"):
        prepared(customers(), log=("spent",))


def test_the_unit_of_an_amount_makes_no_difference():
    in_pence = customers() | {"spend": customers()["spend"] * 100}
    assert prepared(in_pence).samples.points == pytest.approx(prepared(customers()).samples.points)


@pytest.mark.parametrize("seed", range(5))
def test_preparing_can_be_undone_for_any_number(seed):
    rng = np.random.default_rng(seed)
    preparation = Preparation(("a", "b", "c"), np.array([0, 1, rng.random()]), rng.normal(size=3), rng.random(3) + 0.1)
    values = rng.normal(size=(50, 3)) * 10.0 ** rng.integers(-3, 9, (50, 3))
    values[0] = 0
    assert preparation.undo(preparation.apply(values)) == pytest.approx(values, rel=1e-12, abs=1e-12)


def named(values, *names):
    return dict(zip(names, values.T, strict=True))


def embedding_with_a_dead_dimension():
    values = normal(*[0.05] * 31, 1e-9)
    return named(values, *(f"d{number}" for number in range(32)))


def clusters_in_a_row():
    values = normal(1, 1)
    values[:, 0] += 60 * (np.arange(ROWS) % 3)
    return named(values, "x", "y")


@pytest.mark.parametrize(
    "columns",
    [
        embedding_with_a_dead_dimension(),
        clusters_in_a_row(),
        named(datasets.load_iris().data, "sepal_length", "sepal_width", "petal_length", "petal_width"),
        named(normal(30, 1), "length (mm)", "width (mm)"),
        named(normal(40, 9, 1), "PC1", "PC2", "PC3"),
        named(normal(2, 1, 0), "sweet", "sour", "constant"),
    ],
)
def test_columns_that_share_a_scale_are_left_alone(columns):
    points = prepared(columns)
    assert not points.preparation.standardized
    assert points.notices == ()
    assert points.decisions == ""


@pytest.mark.parametrize(
    "columns",
    [
        named(normal(9, 12), "height_cm", "weight_kg"),
        named(normal(3e4, 2e4, 2.5e4, 12), "income", "debt", "savings", "age"),
        named(normal(1000, 1), "x", "y"),
        named(normal(*[1] * 20, 500), *(f"answer {number}" for number in range(20)), "salary"),
    ],
)
def test_columns_in_different_units_are_standardized(columns):
    assert prepared(columns).samples.points.std(axis=0) == pytest.approx(1)


def whole(low, high):
    return np.random.default_rng(1).integers(low, high + 1, ROWS)


@pytest.mark.parametrize(
    ("name", "values", "looks_like"),
    [
        ("ZIP code", whole(1000, 99999), "a postcode"),
        ("storeID", whole(1, 40), "a code"),
        ("Invoice No", whole(536000, 536100), "a code"),
        ("survey_year", whole(1998, 2004), "a year"),
        ("wave", whole(2019, 2021), "a year"),
        ("Month", whole(1, 12), "part of a date"),
        ("target", whole(0, 2), "a class label"),
        ("batch", np.arange(ROWS) // 100, "a class label"),
        ("year_built", whole(1950, 2020), None),
        ("years_employed", whole(0, 40), None),
        ("children", whole(0, 4), None),
        ("seed number", whole(3, 900), None),
        ("target", np.random.default_rng(1).random(ROWS), None),
    ],
)
def test_numbers_that_measure_nothing_start_unticked(name, values, looks_like):
    columns = named(normal(1, 2), "length", "width") | {name: values}
    points = prepared(columns)
    assert (name in points.columns) == (looks_like is None)
    assert (f"{name} ({looks_like})" in points.decisions) == (looks_like is not None)
    assert name in prepared(columns, raw=True).columns


def test_some_column_is_always_left():
    assert prepared({"year": whole(2000, 2020), "zip": whole(1000, 9999)}).columns == ("year", "zip")


def test_even_noise_has_no_clusters_that_stand_out():
    found = ks.cluster_table(as_csv(named(np.random.default_rng(0).random((1500, 2)), "x", "y")))
    assert any("No clusters stand out" in notice for notice in found.notices)
