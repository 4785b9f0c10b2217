"""The kinds of file besides plain text, and what the window asks of a table."""

import datetime
import gzip
import json
import random
import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import xlwt
from numpy.testing import assert_array_equal
from pyarrow import parquet

from kmeans_studio.errors import FileError
from kmeans_studio.formats.tables import (
    AmbiguousTableError,
    TableOptions,
    blocks,
    is_table,
    open_stream,
    preview_table,
    read_table,
    table_from_array,
    write_centres,
    write_labelled,
)
from tests.formats.table_files import saved, workbook

FRAME = pd.DataFrame({"who": ["Zoë", "=b", "c"], "x": [1.5, -3.25, 1200.5], "y": [2, 4, 7]})
POINTS = FRAME[["x", "y"]].to_numpy()


def xls():
    book = xlwt.Workbook()
    sheet = book.add_sheet("Data")
    for row, cells in enumerate([list(FRAME), *FRAME.to_numpy().tolist()]):
        for column, cell in enumerate(cells):
            sheet.write(row, column, cell)
    return saved(book.save)


def as_parquet(**columns):
    return saved(lambda file: parquet.write_table(pa.table(columns), file))


FILES = {
    "a.csv": FRAME.to_csv(index=False).encode(),
    "a.csv.gz": gzip.compress(FRAME.to_csv(index=False, sep=";", decimal=",").encode("utf-16")),
    "a.parquet": FRAME.to_parquet(),
    "a.json": FRAME.to_json(orient="records", indent=2).encode(),
    "marked.json": FRAME.to_json(orient="records", force_ascii=False).encode("utf-8-sig"),
    "columns.json": FRAME.to_json().encode(),
    "split.json": FRAME.to_json(orient="split").encode(),
    "rows.json": json.dumps([list(FRAME), *FRAME.to_numpy().tolist()]).encode(),
    "wrapped.json": json.dumps({"count": 3, "data": FRAME.to_dict("records")}).encode(),
    "a.jsonl": FRAME.to_json(orient="records", lines=True).encode(),
    "a.jsonl.gz": gzip.compress(FRAME.to_json(orient="records", lines=True).encode("utf-8-sig")),
    "a.xls": xls(),
    "a.ods": saved(lambda file: FRAME.replace("=b", "b").to_excel(file, engine="odf", index=False)),
}


@pytest.mark.parametrize("name", FILES)
def test_every_kind_gives_the_same_table(name, tmp_path):
    odd = "it's [1] {a,b} " if sys.platform == "win32" else 'it\'s "[1]" *? '
    path = tmp_path / f"{odd}{name}"
    path.write_bytes(FILES[name])
    assert is_table(path)
    table = read_table(path)
    assert table.default_columns == ("x", "y")
    assert_array_equal(table.values(["x", "y"]), POINTS)
    assert_array_equal(next(open_stream(path).chunks(["x", "y"])).values, POINTS)

    write_labelled(table, [0, -1, 1], tmp_path / "out.tsv", cluster_names=["@low", "high\ttop"])
    lines = (tmp_path / "out.tsv").read_text("utf-8-sig").replace(",", ".").splitlines()
    assert lines[:2] == ["who\tx\ty\tcluster\tcluster name", "Zoë\t1.5\t2\t0\t'@low"]
    assert lines[2] in ("'=b\t-3.25\t4\t\t", "b\t-3.25\t4\t\t")
    assert lines[3] == 'c\t1200.5\t7\t1\t"high\ttop"'
    assert (tmp_path / "out.tsv").read_bytes().startswith(b"\xef\xbb\xbf") == (name != "a.csv")


@pytest.mark.parametrize("name", [name for name in FILES if name not in ("a.csv", "a.jsonl")])
def test_a_file_that_is_cut_short_is_refused(name):
    with pytest.raises(FileError, match=r"cut short|damaged"):
        read_table(FILES[name][: len(FILES[name]) // 3])


@pytest.mark.parametrize("name", FILES)
def test_damage_gives_only_our_errors(name, tmp_path):
    generator = random.Random(1)
    refused = 0
    for _ in range(25):
        data = bytearray(FILES[name])
        for _ in range(1 + len(data) // 400):
            data[generator.randrange(len(data))] = generator.choice(b'\0\xff[{}"1,')
        refused += preview_table(bytes(data)).error is not None
    assert refused


VECTORS = [[0.5, -1.0, 2e-3], [3.0, 4.0, 5.0]]


@pytest.mark.parametrize(
    "data",
    [
        pd.DataFrame({"who": ["a", "b"], "v": VECTORS}).to_csv(index=False).encode(),
        pd.DataFrame({"who": ["a", "b"], "v": VECTORS}).to_csv(sep="\t").encode(),
        pd.DataFrame({"who": ["a", "b"], "v": list(np.array(VECTORS))}).to_csv(index=False).encode(),
        b'who,v\na,"[ 0.5 -1.\n 2e-3 ]"\nb,"[3,4,5]"\n',
        b"v\n[0.5, -1, 0.002]\n[3, 4, 5]\n",
        b'v\n"[0.5, -1, 0.002]"\n"[3, 4, 5]"\n',
        json.dumps([{"who": "a", "v": vector} for vector in VECTORS]).encode(),
        as_parquet(v=VECTORS),
        as_parquet(v=list(map(str, VECTORS))),
        workbook(A=[["v"], *([str(vector)] for vector in VECTORS)]),
    ],
    ids=range(10),
)
def test_a_column_of_vectors(data, tmp_path):
    table = read_table(data)
    assert table.default_columns == table.expand(["v"]) == ("v[0]", "v[1]", "v[2]")
    assert_array_equal(table.values(["v"]), VECTORS)
    write_labelled(table, [0, 1], tmp_path / "out.csv")
    assert_array_equal(read_table(tmp_path / "out.csv").values(["v"]), VECTORS)


@pytest.mark.parametrize(
    "data",
    [b'v\n"[1, 2]"\n"[3, 4]"\n"[5]"\nNA\n"[6, 7]"', as_parquet(v=[[1, 2], [3, 4], [5], None, [6, 7]])],
    ids=["csv", "parquet"],
)
def test_a_vector_of_another_length_is_named(data):
    table = read_table(data)
    assert_array_equal(table.values(["v"])[:, 0], [1, 3, np.nan, np.nan, 6])
    assert "In column 'v', 1 cell is not a number ('[5]'" in table.notices[0]


def test_nested_records_and_a_key_that_comes_late():
    records = [{"at": {"x": n, "y": "2.5"}} for n in range(3000)] + [{"at": {"x": 1, "y": None}, "late": 1}]
    table = read_table("\n".join(map(json.dumps, records)).encode())
    assert table.default_columns == ("at.x", "at.y")
    assert table.notices_for(table.default_columns) == (
        "Left out column 'late': it is mostly empty.",
        "1 row was skipped for lack of a number in a chosen column: record 3001 ('at.y').",
    )


def test_numbers_that_a_typed_file_holds_as_text():
    records = json.dumps([{"x": "2,5", "who": "\ud83d"}, {"x": 1.234}, {"x": "1,234"}]).encode()
    assert read_table(records).values(["x"]).ravel().tolist() == [2.5, 1.234, 1.234]
    assert read_table(as_parquet(x=["2,5", "1,234"], y=[1.234, 1])).values(["x", "y"]).tolist() == [
        [2.5, 1.234],
        [1.234, 1],
    ]
    with pytest.raises(AmbiguousTableError, match="'1,234'"):
        read_table(as_parquet(x=["1,234"]))


def test_json_in_a_code_fence_is_not_taken_for_aligned_text():
    with pytest.raises(FileError, match="not valid JSON at '```json' on line 1"):
        read_table(b'```json\n[\n{\n"x": 1,\n"y": 2\n}\n]\n```')


def test_float32_stays_float32(tmp_path):
    points = np.random.default_rng(0).random((9, 2), np.float32)
    np.save(tmp_path / "a.npy", points)
    vectors = pa.array(list(points), pa.list_(pa.float32(), 2))
    (tmp_path / "a.parquet").write_bytes(as_parquet(id=range(9), when=[datetime.date.today()] * 9, v=vectors))
    for path in tmp_path.iterdir():
        table = read_table(path)
        streamed = next(open_stream(path).chunks(table.default_columns)).values
        for values in (table.values(table.default_columns), streamed):
            assert_array_equal(values, points, strict=True)


@pytest.mark.parametrize("name", ["work.kmeans", "model.json", "palette.json", "model"])
def test_our_own_json_is_no_table(name, tmp_path):
    (tmp_path / name).write_text(json.dumps({"format": "ours", "centers": [{"x": 1}] * 9}, indent=1))
    assert not is_table(tmp_path / name)
    with pytest.raises(FileError, match="not a table"):
        read_table(tmp_path / name)


def test_the_parser_loads_only_for_a_table(tmp_path):
    (tmp_path / "a.csv").write_text("1,2\n")
    code = (
        "import sys; from kmeans_studio.formats import tables; assert tables.is_table(sys.argv[1]);"
        "assert not {'pyarrow', 'python_calamine', 'openpyxl'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, tmp_path / "a.csv"], check=True)


def test_texts_and_categories_across_blocks(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 50)
    kinds = ["caf\u00e9", "b", " cafe\u0301"]
    table = read_table(("kind,x\n" + "".join(f"{kinds[n % 3]},{n}.50\n" for n in range(90))).encode())
    assert table.texts("x", [88, 0, 41]) == ["88.50", "0.50", "41.50"]
    assert table.cells(slice(40, 41)) == [["b", "40.50"]]
    codes, texts = table.categories("kind")
    assert texts == ("café", "b")
    assert codes.tolist() == [0, 1, 0] * 30


def test_a_table_with_no_points_yet(tmp_path):
    table = table_from_array(np.empty((0, 2)), ["x", "y"], "blank")
    assert table.values(["x", "y"]).shape == (0, 2)
    write_labelled(table, np.empty(0, int), tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == "x,y,cluster\n"


def test_a_preview_shows_the_file_raw_and_as_understood():
    table = b"Survey\n\nx;y\ncm;kg\n1,5;2\n"
    shown = preview_table(table)
    assert shown.raw == [["Survey"], ["x", "y"], ["cm", "kg"], ["1,5", "2"]]
    assert shown.raw_lines == [1, 3, 4, 5]
    assert (shown.header_line, shown.first_line, shown.error) == (3, 4, None)
    picked = preview_table(table, TableOptions(skip_rows=3, header=True))
    assert picked.raw == shown.raw
    assert [column.name for column in picked.columns] == ["cm", "kg"]
    assert picked.cells == [["1,5", "2"]]


def test_a_preview_of_what_cannot_be_read(tmp_path):
    book = workbook(A=[["x"], [1]], B=[[], ["y"], [2]])
    shown = preview_table(book)
    assert isinstance(shown.error, AmbiguousTableError)
    assert shown.sheets == ("A", "B")
    assert preview_table(book, TableOptions(sheet="B")).raw_lines == [2, 3]
    assert preview_table(b"a,b\nc,d\n").raw == [["a", "b"], ["c", "d"]]
    assert preview_table(b"1,5\n2\n").raw == [["1,5"], ["2"]]
    assert "no such file" in str(preview_table(tmp_path / "absent.csv").error)


def test_a_source_workbook_never_loses_its_other_sheets(tmp_path):
    data = workbook(Data=[["x"], [1]], Notes=[["keep me"]])
    (tmp_path / "b.xlsx").write_bytes(data)
    with pytest.raises(FileError, match="other sheets would be lost"):
        write_labelled(read_table(tmp_path / "b.xlsx"), [0], tmp_path / "b.xlsx")
    assert (tmp_path / "b.xlsx").read_bytes() == data


def test_text_pasted_from_excel_goes_back_so_that_excel_shows_its_accents(tmp_path):
    table = read_table("Größe\ty\r\n1\t2\r\n".encode())
    write_labelled(table, [0], tmp_path / "rows.csv")
    write_centres(["Größe"], [[1]], [1], tmp_path / "centres.csv", table.source, cluster_names=["=a"])
    assert (tmp_path / "rows.csv").read_bytes() == "Größe,y,cluster\r\n1,2,0\r\n".encode("utf-8-sig")
    assert (tmp_path / "centres.csv").read_bytes() == "cluster,Größe,size,name\r\n0,1.0,1,'=a\r\n".encode("utf-8-sig")


def test_stray_bytes_far_down_a_file_are_written_back_unchanged(tmp_path):
    table = read_table(b"who,x\n" + b"a,1\n" * 3 + b"\xe9,2\n", TableOptions(encoding="utf-8"))
    assert table.texts("who", [3]) == ["?"]
    write_labelled(table, [0] * 4, tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_bytes().endswith(b"\xe9,2,0\r\n")
