"""`kmeans-studio cluster`, as a process."""

import json

import numpy as np
import pandas as pd
import pytest

from kmeans_studio.cli.flags import given_options
from kmeans_studio.cli.parser import command_parser
from kmeans_studio.options.table import TABLE_OPTIONS
from kmeans_studio.settings.table import PointSettings
from tests.making import studio

pytestmark = pytest.mark.usefixtures("kernels")


@pytest.fixture(autouse=True)
def shop(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    town = np.arange(200) % 2
    columns = {"town": np.array(["Ayr", "Bath"])[town], "age": rng.normal(30 + 30 * town, 2), "zip": 7000 + town}
    pd.DataFrame(columns | {"spend": rng.lognormal(4, 1.3, 200)}).to_csv("shop.csv", index=False)


def test_what_was_done_is_said_and_can_be_undone():
    done = studio("cluster", "shop.csv", "-k", 2, "--counts", "town", "--json", text=True)
    report = json.loads(done.stdout)
    assert (report["columns"], report["logged"], report["standardized"]) == (["age", "spend"], ["spend"], True)
    assert report["counts"] == {"Ayr": [100, 0], "Bath": [0, 100]}
    assert 0.3 < report["silhouette"] < 1
    assert "zip (a postcode); took the log of spend" in done.stderr
    assert "--raw" in done.stderr

    report = json.loads(studio("cluster", "shop.csv", "-k", 1, "--raw", "--json").stdout)
    assert (report["columns"], report["logged"], report["standardized"]) == (["age", "zip", "spend"], [], False)
    assert report["silhouette"] is None


def test_a_model_and_a_project_give_the_same_labels_again(tmp_path):
    saving = ["--save-model", "m.json", "--save-project", "w.kmeans", "--names", "young,old"]
    assert "young" in studio("cluster", "shop.csv", "-k", 2, "-o", "a.csv", *saving, text=True).stdout
    assert studio("cluster", "shop.csv", "--model", "m.json", "-o", "b.csv").returncode == 0
    (tmp_path / "shop.csv").rename("moved.csv")
    assert studio("cluster", "w.kmeans", "moved.csv", "-o", "c.csv").returncode == 0
    assert len({(tmp_path / name).read_bytes() for name in ("a.csv", "b.csv", "c.csv")}) == 1


@pytest.mark.parametrize(
    "words", ["--save-model shop.csv --overwrite", "-o a.csv --save-model sub/../a.csv", "-o a.csv --counts nothing"]
)
def test_a_refused_command_writes_nothing(tmp_path, words):
    (tmp_path / "sub").mkdir()
    before = (tmp_path / "shop.csv").read_bytes()
    done = studio("cluster", "shop.csv", "-k", 2, *words.split(), text=True)
    assert done.returncode
    assert len(done.stderr.splitlines()) == 1
    assert (tmp_path / "shop.csv").read_bytes() == before
    assert not (tmp_path / "a.csv").exists()


@pytest.mark.parametrize(
    "settings",
    [
        PointSettings(log=(), standardize=False, columns=("a, b", '"c"')),
        PointSettings(k=2, init=((-1.5, 2e-9), (3.0, 4.0)), log=("a",), raw=True),
        PointSettings(names=("", "-x, y", ""), name_rows=(3, 0, 1), drop_rows=(2, 5)),
        PointSettings(set_cells=((8, "50%, or; 5%25", -0.1), (8, "y", 1e22)), model="a b.json"),
    ],
)
def test_settings_survive_being_written_as_a_command(settings):
    arguments = command_parser("cluster").parse_intermixed_args(["a.csv", *TABLE_OPTIONS.words(settings)])
    assert TABLE_OPTIONS.make(given_options(arguments, TABLE_OPTIONS)) == settings
