"""A streamed table gives what the same table gives in memory."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import kmeans_studio as ks
from kmeans_studio.errors import FileError
from kmeans_studio.formats.tables import blocks, open_stream
from kmeans_studio.jobs import finish
from kmeans_studio.pipeline.table import stream

ROWS = 6000


@pytest.fixture
def untidy_file(tmp_path, monkeypatch):
    """Sorted by cluster, with columns that its head would give a wrong idea of."""
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 8000)
    generator = np.random.default_rng(0)
    group = np.arange(ROWS) * 3 // ROWS
    frame = pd.DataFrame(
        {
            "n": np.arange(ROWS) + 1,
            "weight": [f"{row % 9} kg" for row in range(ROWS)],
            "income": generator.normal(50_000 + 20_000 * group, 2000).round(2),
            "score": generator.normal(group % 2, 0.1).round(3),
            "late": np.where(np.arange(ROWS) < 500, np.nan, generator.normal(group, 0.1).round(3)),
            "early": np.where(np.arange(ROWS) < 500, 1.5, np.nan),
        }
    )
    (tmp_path / "in.csv").write_text("Survey\n\n" + frame.to_csv(index=False, lineterminator="\n") + "Total,,1,1,1,1\n")
    return tmp_path / "in.csv"


@pytest.mark.parametrize("sample_rows", [ROWS + 1, 600])
def test_streamed_as_in_memory(sample_rows, untidy_file, tmp_path, monkeypatch):
    monkeypatch.setattr(stream, "SAMPLE_ROWS", sample_rows)
    whole = ks.cluster_table(untidy_file, 3, stream=False, output=tmp_path / "whole.csv")
    streamed = ks.cluster_table(untidy_file, 3, stream=True, output=tmp_path / "streamed.csv")
    assert streamed.columns == whole.columns == ("income", "score", "late")
    assert streamed.rows_skipped == whole.rows_skipped == 501
    assert streamed.decisions == whole.decisions
    expected = whole.points.table.notices_for(whole.columns)
    assert streamed.notices[: len(expected)] == expected
    assert_array_equal(streamed.sizes, whole.sizes)
    assert_allclose(streamed.centers, whole.centers, atol=1e-6)
    assert streamed.inertia == pytest.approx(whole.inertia, rel=1e-6)
    assert (tmp_path / "streamed.csv").read_bytes() == (tmp_path / "whole.csv").read_bytes()


def test_a_model_labels_a_stream(untidy_file, tmp_path):
    whole = ks.cluster_table(untidy_file, 3, names=["low", "", "=high"])
    labelled = finish(stream.label_stream(open_stream(untidy_file), whole.model, tmp_path / "out.csv"))
    assert labelled.fit is None
    assert labelled.inertia == pytest.approx(whole.inertia)
    written = pd.read_csv(tmp_path / "out.csv")
    assert_array_equal(written["cluster"].fillna(-1), whole.labels)
    assert written["cluster name"].iloc[[500, -2]].tolist() == ["low", "'=high"]


def test_a_stream_with_no_complete_row_writes_nothing(tmp_path):
    model = ks.cluster_table(b"x,y\n1,2\n3,4\n", 2).model
    (tmp_path / "in.csv").write_text("x,y\n1,\n,2\n")
    with pytest.raises(FileError, match="no row has a number in every"):
        finish(stream.label_stream(open_stream(tmp_path / "in.csv"), model, tmp_path / "out.csv"))
    assert not (tmp_path / "out.csv").exists()
