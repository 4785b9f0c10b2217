import io
import random
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from kmeans_studio.errors import FileError, SettingsError
from kmeans_studio.formats.tables import (
    AmbiguousTableError,
    TableOptions,
    blocks,
    is_table,
    open_stream,
    read_table,
    table_from_array,
    write_labelled,
)
from kmeans_studio.settings import limits
from tests.formats.table_files import workbook

NAN = np.nan
POINTS = [[1.5, 2], [-3.25, 4], [1200.5, 7]]


def points(table):
    return table.values(table.default_columns)


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        "x,y\n1.5,2\n-3.25,4\n1200.5,7",
        "x;y\n1,5;2,0\n-3,25;4,0\n1.200,5;7\n",
        "x\ty\n1,5\t2\n−3,25\t4\n1\u202f200,5\t7\n",
        'x,y\n"1,5",2\n"-3,25",4\n"1200,5",7\n',
        '"x", "y"\n$1.50, 2\n(3.25), 4\n"1,200.5", 7e0\n',
        "     x   y\n   1.5   2\n -3.25\t4\n1200.5   7\n",
        "x y\n1,5 2\n-3,25 4\n1200,5 7\n",
        "##        x y\n## 1    1.5 2\n## 2  -3.25 4\n## 3 1200.5 7\n",
        "#>        x y\r\n#> 1    1.5 2\r\n#> 2  -3.25 4\r\n#> 3 1200.5 7\r\n",
        "# x y\n1.5 2\n-3.25 4\n1200.5 7\n",
        "        x  y\n0     1.5  2\n1   -3.25  4\n2  1200.5  7\n",
        "town       x       y\nNew York   1.5     2\nOslo       -3.25   4\nSan Luis Potosí  1200.5  7\n",
        "x,y,\n1.5,2,\n\n-3.25,4,\n  \n1200.5,7,\n,,\n",
        "x,y\n1.5,2,\n-3.25,4,\n1200.5,7,\n",
        "sep=;\nx;y\n1.5;2\n-3.25;4\n1200.5;7\n",
        "Survey of 2024, part 1\n\nx,y\n1.5,2\n-3.25,4\n1200.5,7\n",
        "Survey,\nx,y\n1.5,2\n-3.25,4\n1200.5,7\n",
        "Source:,lab\nRows:,3\nx,y\n1.5,2\n-3.25,4\n1200.5,7\n",
        "Rows,3,\n,,\nwho,x,y\na,1.5,2\nb,-3.25,4\nc,1200.5,7\n",
        ",Size,Size\nwho,x,y\na,1.5,2\nb,-3.25,4\nc,1200.5,7\n",
        'note,x,y\n"a, ""b""\nc; 1; 2",1.5,2\n5" disk,-3.25,4\n12 Long Road 34567,1200.5,7\n',
        ",x,y\n0,1.5,2\n1,-3.25,4\n2,1200.5,7\n",
        "CustomerID,x,y\n71,1.5,2\n12,-3.25,4\n40,1200.5,7\n",
        "```csv\nx,y\n1.5,2\n-3.25,4\n1200.5,7\n```\n",
    ],
)
def test_tables_as_people_save_them(text):
    table = read_table(text.encode())
    assert table.default_columns == ("x", "y")
    assert_array_equal(points(table), POINTS)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_encodings_and_line_ends(encoding, line_end):
    table = read_table(line_end.join(["Größe;€", "1,5;2,0", "-3,25;4,0"]).encode(encoding))
    assert table.default_columns == ("Größe", "€")
    assert_array_equal(points(table), POINTS[:2])


def test_a_given_encoding():
    assert read_table("рост\n1\n".encode("cp1251"), TableOptions(encoding="cp1251")).default_columns == ("рост",)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1\n2\n3\n", [[1], [2], [3]]),
        ("id\n1\n2\n3\n", [[1], [2], [3]]),
        ("rock,Na\nbasalt,2\n", [[2]]),
        ("body mass\n5\n", [[5]]),
        ("1,5\n2,3\n3,9\n", [[1, 5], [2, 3], [3, 9]]),
        ("1,5;2\n2,5;3\n", [[1.5, 2], [2.5, 3]]),
        ("100 200\n300 400\n", [[100, 200], [300, 400]]),
        ("Ann,1,2\nBob,3,4\n", [[1, 2], [3, 4]]),
        ("My points\n1,2,3.5\n4,5,6.5\n", [[1, 2, 3.5], [4, 5, 6.5]]),
        (",2\n3,4\n5,6\n", [[NAN, 2], [3, 4], [5, 6]]),
        ("x,y\n1,1\n2,\n9,9\n10,9\n", [[1, 1], [2, NAN], [9, 9], [10, 9]]),
        ("x,y\nNA,#DIV/0!\ninf,1e999\n1_0,-\n3,4\n5\n", [[NAN, NAN]] * 3 + [[3, 4], [5, NAN]]),
        ("x y\n1 2\n3\n5 6\n", [[1, 2], [NAN, NAN], [5, 6]]),
        ("x,y\ncm,kg\n1,2\n", [[NAN, NAN], [1, 2]]),
        ("who,x\na,1\nb,2\nTotal,3\nSource: lab\n", [[1], [2], [NAN], [NAN]]),
        ("who,x\nTotal,1\nShell,2\n", [[1], [2]]),
        ("x;y\n1.234;0,5\n", [[1234, 0.5]]),
        ("x,y\n1.234,7\n", [[1.234, 7]]),
    ],
)
def test_small_and_untidy_tables(text, expected):
    assert_array_equal(points(read_table(text.encode())), expected)


def test_kinds_names_and_notices():
    rows = "".join(f"{i + 1},{i % 3},{'ca. 4' if i == 5 else '2,5'},w{i},\n".replace("2,5", "2.5") for i in range(30))
    table = read_table(f"n,a,a,,e\n{rows}".encode())
    assert [(column.name, column.kind) for column in table.columns] == [
        ("n", "row-number"),
        ("a", "number"),
        ("a 2", "number"),
        ("column 4", "text"),
        ("e", "text"),
    ]
    assert table.notices == (
        "In column 'a 2', 1 cell is not a number ('ca. 4' on line 7).",
        "Left out column 'n': it numbers the rows.",
        "Left out column 'column 4': it holds text.",
        "Left out column 'e': it is empty.",
    )
    with pytest.raises(SettingsError, match="no column 'b'"):
        table.values(["b"])
    assert table_from_array([[0, 5], [1, 6]], ["id", "y"], "sample").default_columns == ("id", "y")


@pytest.mark.parametrize(
    ("data", "option", "cause", "results"),
    [
        (b"x;y\n7;1\n1.234;2\n", "decimal", "'1.234' on line 3", [[[7, 1], [1.234, 2]], [[7, 1], [1234, 2]]]),
        (b"x\ty\n1,234\t2\n", "decimal", "'1,234' on line 2", [[[1234, 2]], [[1.234, 2]]]),
        (b"2019,2020\n5,6\n", "header", "line 1", [[[5, 6]], [[2019, 2020], [5, 6]]]),
        (b"1,5\n2\n2,5\n", "separator", "'1,5' on line 1", [[[1.5], [2], [2.5]], [[1, 5], [2, NAN], [2, 5]]]),
        (b"x,y\n1,5,2,5\n", "skip_rows", "only 2 of 4 columns", [[[1, 5, 2, 5]]]),
        (workbook(A=[[1, 2]], Notes=[["none"]], B=[[3, 4]]), "sheet", "'A', 'B'", [[[1, 2]], [[3, 4]]]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_ambiguous_table_asks_and_each_answer_works(data, option, cause, results):
    with pytest.raises(AmbiguousTableError, match=f"mine.*{cause}") as caught:
        read_table(data, name="mine")
    assert caught.value.option == option
    for (_, value), expected in zip(caught.value.choices, results, strict=True):
        assert_array_equal(points(read_table(data, replace(TableOptions(), **{option: value}))), expected)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"x,y\n", "no rows of data"),
        (b"a,b\nc,d\n", "no column of numbers"),
        (b"x,y\n1,2\n3,4\n5,6,7\n", "line 4.*3 cells"),
        (b'x,y\n1,2\n3,"4\n5,6\n', "line 3.*never closed"),
        (b"\xd0\xcf\x11\xe0" + bytes(99), "not a workbook"),
        (bytes(range(256)), "not a table"),
        (b"1," * 20_000, "limit is 16,384"),
        (workbook(A=[[1]])[:-30], "cut short"),
        (npy(np.ones((9, 2)))[:-1], "cut short"),
        (npy(np.array([{}])), "pickled"),
        (npy(np.ones((2, 2, 2))), "shape"),
        (npy(np.ones(2, complex)), "not real numbers"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_name_the_file_and_the_cause(data, cause, tmp_path):
    (tmp_path / "bad.csv").write_bytes(data)
    assert is_table(tmp_path / "bad.csv")
    with pytest.raises(FileError, match=rf"bad\.csv.*{cause}"):
        read_table(tmp_path / "bad.csv")


@pytest.mark.parametrize("options", [{"separator": "ab"}, {"decimal": ";"}, {"encoding": "hex"}, {"skip_rows": -1}])
def test_impossible_options(options):
    with pytest.raises(SettingsError):
        TableOptions(**options)


@pytest.mark.parametrize("data", [b"x\n" + b"1\n" * 11, npy(np.ones(11))], ids=["text", "npy"])
def test_the_row_limit_does_not_bind_a_stream(data, tmp_path, monkeypatch):
    (tmp_path / "long").write_bytes(data)
    monkeypatch.setattr(limits, "MAX_ROWS", 11)
    assert read_table(data).rows == 11
    monkeypatch.setattr(limits, "MAX_ROWS", 10)
    with pytest.raises(FileError, match="more than the 10 rows"):
        read_table(tmp_path / "long")
    stream = open_stream(tmp_path / "long")
    assert sum(len(chunk.values) for chunk in stream.chunks(stream.default_columns)) == 11


def test_a_sheet_with_a_title_errors_and_numbers_typed_as_text():
    rows = [["Survey"], [], ["who", "x", "y"], ["a", 1.234, "2,5"], [], ["b", "#N/A", 1.234], ["c", 3, None, "odd"]]
    table = read_table(workbook(Data=rows))
    assert table.default_columns == ("x", "y")
    assert_array_equal(points(table), [[1.234, 2.5], [NAN, 1.234], [3, NAN]])


@pytest.mark.parametrize("dtype", ["<f8", ">f4", "u2"])
@pytest.mark.parametrize("order", "CF")
def test_arrays(dtype, order):
    array = np.random.default_rng(0).uniform(0, 999, (25_000, 3)).astype(dtype, order)
    assert_array_equal(points(read_table(npy(array))), array)


def test_an_array_of_records():
    table = read_table(npy(np.array([("a", 1.5, 2)], [("who", "U3"), ("x", "f4"), ("y", "i1")])))
    assert table.default_columns == ("x", "y")
    assert_array_equal(points(table), [[1.5, 2]])


@pytest.mark.parametrize(("separator", "decimal"), [(",", "."), (";", ","), (" ", "."), ("\t", ",")])
def test_streamed_and_whole_give_the_exact_doubles(separator, decimal, tmp_path, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 700)
    generator = np.random.default_rng(1)
    expected = generator.normal(size=(1500, 2)) * 10.0 ** generator.integers(-30, 30, (1500, 2))
    expected[:50, 1] = np.arange(50)
    rows = [[repr(value).replace(".", decimal) for value in row] + ["9"] for row in expected.tolist()]
    for index, cell in [(300, "NA"), (700, "oops"), (1100, "inf"), (1300, '"#REF!"')]:
        rows[index][0], expected[index, 0] = cell, NAN
    if separator != " ":
        rows[900][2] = '"' + "many\n1,2\n" * 200 + '"'
    lines = [separator.join(row) + "\r\n" * (1 + (index % 400 == 7)) for index, row in enumerate(rows)]
    (tmp_path / "t.csv").write_bytes((separator.join("xyz") + "\n" + "".join(lines)).encode())

    assert_array_equal(read_table(tmp_path / "t.csv").values(["x", "y"]), expected)
    stream = open_stream(tmp_path / "t.csv")
    for _ in range(2):
        chunks = list(stream.chunks(["y", "x"]))
        fractions = [chunk.block.fraction for chunk in chunks]
        assert len(chunks) > 50
        is_complete = np.concatenate([chunk.is_complete for chunk in chunks])
        assert_array_equal(is_complete, ~np.isnan(expected[:, 0]))
        assert_array_equal(np.concatenate([chunk.values for chunk in chunks]), expected[is_complete, ::-1])
        assert fractions == sorted(fractions)
        assert fractions[0] < 0.5 and fractions[-1] == 1


@pytest.mark.parametrize("separator", ", ")
def test_a_long_row_far_down_is_not_cut_silently(separator, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 200)
    text = "1,2\n" * 500 + "1,2,3\n" + "1,2\n" * 500
    with pytest.raises(FileError, match="line 501"):
        read_table(text.replace(",", separator).encode())


def test_is_table_goes_by_content(tmp_path):
    cases = {b"x,y\n1,2\n3,4\n": True, npy(np.ones(2)): True, workbook(A=[[1]]): True, b"Dear Ann,\nhello\n": False}
    for data, expected in cases.items():
        (tmp_path / "file").write_bytes(data)
        assert is_table(tmp_path / "file") == expected
    (tmp_path / "image.csv").write_bytes(b"\x89PNG\r\n\x1a\n")
    assert not is_table(tmp_path / "image.csv")


@pytest.mark.parametrize(
    "clean",
    [
        b'Title\n\nid,"who",x,y\n1,"a,b",1.5,2\n2,c,-3e2,NA\nTotal,,3,4\n',
        "x;y;\r\n1.200,5;2;\r\n-3,25;4;\r\n".encode("utf-16"),
        b"# x y\n 1  2\n 3  4\n",
        b"1\n2\n",
        npy(np.ones((3, 2))),
        workbook(A=[["x", "y"], [1, 2.5]]),
    ],
    ids=["csv", "utf-16", "aligned", "column", "npy", "xlsx"],
)
def test_mutated_tables_give_only_our_errors(clean, tmp_path):
    generator = random.Random(0)
    refused = 0
    for _ in range(60):
        data = bytearray(clean)
        for _ in range(generator.randint(1, 4)):
            start = generator.randrange(len(data) + 1)
            noise = generator.choices(b'\0\xff\n\r\t ,;."#-e019a', k=generator.randint(0, 3))
            data[start : start + generator.choice([0, 1, len(noise), 9])] = noise
        try:
            table = read_table(bytes(data))
        except FileError:
            refused += 1
        else:
            assert not np.isinf(points(table)).any()
            write_labelled(table, np.zeros(table.rows, int), tmp_path / "out.csv")
    assert refused


def test_corpus_point_sets(corpus):
    paths = [path for path in (corpus / "points").glob("*.txt") if "birch" not in path.name]
    assert paths
    for path in [*paths, corpus / "points/birch1.txt"]:
        assert_array_equal(points(read_table(path)), np.loadtxt(path, ndmin=2), path.name)


@pytest.mark.parametrize(
    ("name", "rows", "columns", "complete"),
    [
        ("iris", 150, 4, 150),
        ("old-faithful", 272, 2, 272),
        ("penguins", 344, 5, 342),
        ("penguins_raw", 344, 6, 330),
        ("winequality-red", 1599, 12, 1599),
    ],
)
def test_corpus_tables(name, rows, columns, complete, corpus):
    values = points(read_table(corpus / "points" / f"{name}.csv"))
    assert values.shape == (rows, columns)
    assert np.isfinite(values).all(axis=1).sum() == complete


def test_a_first_line_of_counts_is_not_a_point():
    table = read_table(b"3 2\n1.5 2.5\n3.5 4.5\n5.5 6.5\n")
    assert (np.isnan(points(table)[0]).all(), "counts the rows" in table.notices[0]) == (True, True)
    assert points(read_table(b"3 2\n1 2\n3 4\n5 6\n"))[0].tolist() == [3, 2]


@pytest.mark.parametrize(
    ("counts", "row", "is_skipped"),
    [("25", "{}.5", True), ("25 2", "{} 7", True), ("25", "{}", False), ("4", "{}.5", False)],
)
def test_counts_above_one_column_or_whole_numbers_need_many_rows(counts, row, is_skipped):
    rows = [row.format(number * 7 % 30) for number in range(int(counts.split()[0]))]
    table = read_table("\n".join([counts, *rows]).encode())
    assert np.isnan(points(table)[:, 0]).tolist() == [is_skipped] + [False] * len(rows)


def test_bare_pairs_that_could_be_decimals_get_a_notice():
    [notice] = read_table(b"1,5\n2,3\n3,9\n").notices
    assert "'1,5' on line 1 was read as two numbers" in notice
    assert not read_table(b"1,5\n2,3\n3,9\n", TableOptions(separator=",")).notices
    for settled in (b"x,y\n1,5\n2,3\n", b"1,5\n2,-3\n", b"1, 5\n2, 3\n", b"1,5.5\n2,3\n", b"1,5,1\n2,3,7\n"):
        assert not read_table(settled).notices
