import csv
import datetime

import numpy as np
import openpyxl
import pyarrow
import pytest

from kmeans_studio.errors import FileError, SettingsError
from kmeans_studio.formats.tables import (
    blocks,
    open_stream,
    read_table,
    sheet_export,
    table_from_array,
    write_centres,
    write_labelled,
)


def sheet_cells(path):
    return [list(row) for row in openpyxl.load_workbook(path).active]


@pytest.mark.parametrize(
    ("text", "suffix", "expected"),
    [
        ("x,y\n1,1\n2,\n9,9\n10,9\n", ".csv", "x,y,cluster\n1,1,0\n2,,\n9,9,1\n10,9,1\n"),
        ('Title\n\nCluster;x;\n007;1,50;\n"a;b";NA;\n', ".csv", 'Cluster;x;cluster 2\n007;1,50;0\n"a;b";NA;\n'),
        ("x\ty\n1,5\t2\n3\t4\n", ".csv", "x;y;cluster\n1,5;2;0\n3;4;\n"),
        (" 1.0  +2\n-3e0   4\n", ".tsv", "column 1\tcolumn 2\tcluster\n1.0\t+2\t0\n-3e0\t4\t\n"),
        ("=x,y\n=1+1,-2.5\n-2+A1,3\n@b,-\n", ".CSV", "'=x,y,cluster\n'=1+1,-2.5,0\n'-2+A1,3,\n'@b,-,1\n"),
    ],
)
def test_cells_stay_as_written_after_the_file_has_gone(text, suffix, expected, tmp_path):
    (tmp_path / "in.csv").write_text(text)
    table = read_table(tmp_path / "in.csv")
    (tmp_path / "in.csv").unlink()
    write_labelled(table, [0, -1, 1, 1][: table.rows], tmp_path / f"out{suffix}")
    assert (tmp_path / f"out{suffix}").read_text() == expected


def test_text_from_windows_goes_back_marked_as_utf_8(tmp_path):
    write_labelled(read_table("Größe\n1\n".encode("cp1252")), [0], tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_bytes() == "Größe,cluster\r\n1,0\r\n".encode("utf-8-sig")


def test_a_workbook_gets_numbers_as_numbers_and_no_formulas(tmp_path):
    table = read_table(b"=who;code;x\n=1+1;007;1,50\nb\x01;12;-0,30000000000000004\n")
    write_labelled(table, [1, -1], tmp_path / "out.xlsx")
    rows = sheet_cells(tmp_path / "out.xlsx")
    assert [[cell.value for cell in row] for row in rows] == [
        ["=who", "code", "x", "cluster"],
        ["=1+1", "007", 1.5, 1],
        ["b\ufffd", 12, -0.30000000000000004, None],
    ]
    assert not any(cell.data_type == "f" for row in rows for cell in row)
    assert rows[1][2].number_format == "0.00"


def test_a_workbook_keeps_its_values(tmp_path):
    rows = [["when", "code", "ok", "x"], [datetime.datetime(2024, 1, 31, 9), "12", True, 1.25]]
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(tmp_path / "in.xlsx")
    write_labelled(read_table(tmp_path / "in.xlsx"), [3], tmp_path / "in.xlsx")
    assert [cell.value for cell in sheet_cells(tmp_path / "in.xlsx")[1]] == [*rows[1], 3]


def test_centres_and_generated_points_keep_every_digit(tmp_path):
    write_centres(["size", "=y"], [[0.1 + 0.2, -1e-30]], [7], tmp_path / "centres.csv")
    assert (tmp_path / "centres.csv").read_text() == "cluster,size,'=y,size 2\n0,0.30000000000000004,-1e-30,7\n"
    write_labelled(table_from_array([[0.1 + 0.2, -2]], ["a", "b"], "sample"), [4], tmp_path / "points.csv")
    assert (tmp_path / "points.csv").read_text() == "a,b,cluster\n0.30000000000000004,-2,4\n"


def test_a_failed_export_leaves_nothing(tmp_path, monkeypatch):
    table = read_table(b"1\n2\n3\n")
    monkeypatch.setattr(sheet_export, "SHEET_ROWS", 3)
    for name, cause in [("out.xlsx", "holds 3 rows"), ("out.doc", "must end in"), ("no/out.csv", "no such")]:
        with pytest.raises(FileError, match=cause):
            write_labelled(table, [0, 0, 0], tmp_path / name)
    with pytest.raises(SettingsError, match="one for each row"):
        write_labelled(table, [0, 0], tmp_path / "out.csv")
    assert not list(tmp_path.iterdir())


@pytest.fixture
def long_file(tmp_path, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 2000)
    rows = "".join(f"p{i},{i % 7}.50,{'' if i % 1000 == 999 else i}\n" for i in range(20_000))
    (tmp_path / "in.csv").write_text("who,x,y\n" + rows)
    return tmp_path / "in.csv"


def by_x(values):
    return values[:, 0].astype(int)


def test_a_streamed_export_labels_every_complete_row_in_flat_memory(long_file, tmp_path):
    stream = open_stream(long_file)
    before = pyarrow.total_allocated_bytes()
    held = [pyarrow.total_allocated_bytes() for _ in stream.label_rows(["x", "y"], by_x, tmp_path / "out.csv")]
    assert max(held) - before < 300_000  # the rows held at once would take over 800 kB
    with (tmp_path / "out.csv").open(newline="") as file:
        labels = [row["cluster"] for row in csv.DictReader(file)]
    assert labels == ["" if i % 1000 == 999 else str(i % 7) for i in range(20_000)]
    write_labelled(read_table(long_file), [int(label or -1) for label in labels], tmp_path / "whole.csv")
    assert (tmp_path / "whole.csv").read_bytes() == (tmp_path / "out.csv").read_bytes()


def test_a_streamed_export_that_stops_keeps_the_old_file(long_file, tmp_path):
    stream = open_stream(long_file)
    (tmp_path / "out.csv").write_text("old")
    export = stream.label_rows(["x"], by_x, tmp_path / "out.csv")
    next(export)
    export.close()
    long_file.unlink()
    with pytest.raises(FileError, match=r"Cannot read in\.csv"):
        list(stream.label_rows(["x"], by_x, tmp_path / "out.csv"))
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_streamed_array_is_labelled(tmp_path):
    np.save(tmp_path / "in.npy", np.array([[2.1, 1], [np.nan, 1]], np.float32))
    list(open_stream(tmp_path / "in.npy").label_rows(["column 1"], by_x, tmp_path / "out.csv"))
    assert (tmp_path / "out.csv").read_text() == "column 1,column 2,cluster\n2.1,1,2\nnan,1,\n"
