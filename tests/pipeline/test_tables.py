import numpy as np
import pandas as pd
import pytest

import kmeans_studio as ks
from tests.making import blobs


def test_decimal_commas():
    assert ks.cluster_table(b"x;y\n1,5;2,0\n-3,25;4,0\n", 2).centers.tolist() == [[-3.25, 4], [1.5, 2]]


@pytest.mark.parametrize("stream", [False, True])
def test_an_incomplete_row_is_reported_and_exported(stream, tmp_path):
    (source := tmp_path / "a.csv").write_text("x,y\n1,1\n2,\n9,9\n10,9\n")
    result = ks.cluster_table(source, 2, output=tmp_path / "b.csv", stream=stream)
    assert result.rows_skipped == 1
    assert "1 row was skipped" in result.notices[0]
    assert (tmp_path / "b.csv").read_text().split() == ["x,y,cluster", "1,1,0", "2,,", "9,9,1", "10,9,1"]


def test_standardized_centres_are_in_the_tables_units():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"id": range(200), "wide": rng.normal(0, 1000, 200), "narrow": np.arange(200) % 2 * 0.5})
    data = frame.to_csv(index=False).encode()
    result = ks.cluster_table(data, 2, standardize=True)
    assert result.columns == ("wide", "narrow")
    assert sorted(result.centers[:, 1]) == pytest.approx([0, 0.5])


def test_streaming_a_file_that_is_sorted_by_cluster(tmp_path):
    points = blobs(300_000, 2, 6, seed=2)
    np.save(source := tmp_path / "a.npy", points := points[np.argsort(np.arange(len(points)) % 6, kind="stable")])
    result = ks.cluster_table(source, 6, stream=True, output=tmp_path / "b.csv")
    labels = pd.read_csv(tmp_path / "b.csv").iloc[:, -1].to_numpy()
    assert result.inertia == pytest.approx(ks.cluster_table(source, 6, stream=False).inertia, rel=1e-3)
    assert (labels == ((points[:, None] - result.centers) ** 2).sum(2).argmin(1)).all()


@pytest.mark.parametrize("stream", [False, True])
def test_auto_finds_two_long_groups(tmp_path, stream):
    rng = np.random.default_rng(0)
    np.save(tmp_path / "a.npy", np.vstack([rng.normal((x, 0), (1, 0.05), (200, 2)) for x in (0, 4.5)]))
    assert ks.cluster_table(tmp_path / "a.npy", stream=stream, standardize=False).k == 2


@pytest.mark.parametrize("stream", [False, True])
def test_subtotals_serial_numbers_and_old_labels_are_not_data(tmp_path, stream):
    lines = [f"r,{10_001 + row},{row % 2},{row % 3}" for row in range(40_000)]
    lines.insert(5, "Subtotal,,9000,1")
    (tmp_path / "a.csv").write_text("\n".join(["region,Kunden-Nr,sales,cluster", *lines]))
    found = ks.cluster_table(tmp_path / "a.csv", 2, stream=stream)
    assert (found.columns, found.centers.tolist(), found.rows_skipped) == (("sales",), [[0], [1]], 1)
    assert "line 7 ('Subtotal')" in found.notices[0]


def test_the_centres_are_written_in_the_style_of_the_table(tmp_path):
    found = ks.cluster_table("€;y\n1,5;2\n".encode("cp1252") + b"-3,25;4\n", 2)
    found.save_centers(tmp_path / "a.csv")
    found.save_centers(tmp_path / "a.xlsx")
    assert (tmp_path / "a.csv").read_text("utf-8").split()[:2] == ["\ufeffcluster;€;y;size", "0;-3,25;4,0;1"]
    assert pd.read_excel(tmp_path / "a.xlsx", engine="openpyxl")["€"].tolist() == [-3.25, 1.5]
