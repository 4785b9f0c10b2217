"""Which rows and columns are data, and the notices for those that are not."""

import csv
import io
import random

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from kmeans_studio.formats.tables import TableOptions, blocks, read_table, write_labelled


def complete_rows(table):
    values = table.values(table.default_columns)
    return values[~np.isnan(values).any(axis=1)]


def said(table):
    return " ".join(table.notices_for(table.default_columns))


@pytest.mark.parametrize("names", [["1", "2", "3", "4"], ["7", "3", "12", "40"], ["Fiat 128", "b", "c", "d"]])
@pytest.mark.parametrize(("separator", "corner"), [(" ", ""), ("\t", ""), (",", ""), (",", '"",'), (";", '"";')])
def test_row_names_as_r_writes_them(names, separator, corner):
    rows = [separator.join([f'"{name}"', f"{10 * n}.5", str(2 * n)]) for n, name in enumerate(names, 1)]
    table = read_table("\n".join([f'{corner}"x"{separator}"y"', *rows]).encode())
    assert table.default_columns == ("x", "y")
    assert complete_rows(table).mean(axis=0).tolist() == [25.5, 5]
    assert "Left out column 'column 1'" in said(table)


def test_row_names_beside_a_single_column():
    table = read_table(b'"x"\n"1" 10.5\n"2" 20.5\n"3" 7\n')
    assert table.default_columns == ("x",)
    assert_array_equal(complete_rows(table), [[10.5], [20.5], [7]])


@pytest.mark.parametrize(
    "text",
    [
        "# readings\nsite,x,y\na,1,2\n#b,900,900\nc,3,4\n",
        "\nx,y\n1,2\n#900,900\n3,4\n",
        "\nx y\n1 2\n# 900 900\n3 4\n",
        "\nx,y\n1,2\n# odd, as 900, and 900 were\n3,4\n",
    ],
)
def test_a_commented_row_is_named_and_not_clustered(text, tmp_path):
    table = read_table(text.encode())
    assert complete_rows(table).mean(axis=0).tolist() == [2, 3]
    assert "Skipped line 4 ('#" in said(table)
    assert "lack of a number" not in said(table)
    write_labelled(table, [0, -1, 1], tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text().count("900") == 2


@pytest.mark.parametrize("first_cells", [["#ff0000", "red", "blue"], ["#a", "#b", "#c"], ["a", "#N/A", "#12"]])
def test_a_hash_that_starts_no_comment(first_cells):
    table = read_table("\n".join(["name,x,y", *(f"{cell},1,2" for cell in first_cells)]).encode())
    assert len(complete_rows(table)) == 3


YEARS = '"Country","Code","2023","2024","2025",\n' + '"North","NNN","75.3","75.4","75.5",\n' * 4


@pytest.mark.parametrize(
    ("text", "names", "rows"),
    [
        ('"Source","An office",\n\n"Updated","2026-05-01",\n\n' + YEARS, ("2023", "2024", "2025"), 4),
        ("Rows:,4\n" + YEARS, ("2023", "2024", "2025"), 4),
        (YEARS, ("2023", "2024", "2025"), 4),
        ("land,2019,2020\nA,5,6\n", ("2019", "2020"), 1),
        ("land;2020;2010;1995\nA;5;6;7\nB;1;2;3\n", ("2020", "2010", "1995"), 2),
        ("land,2020\nA,5\nB,6\n", ("2020",), 2),
        (",2019,2020,Total\nA,5,6,11\nB,1,2,3\n", ("2019", "2020", "Total"), 2),
        ("rank,area,2019,2020\n7,1.5,5,6\n9,2.5,1,2\n", ("rank", "area", "2019", "2020"), 2),
        ("shop,2019,2020,2021\nA,1990,2050,1900\nB,2100,1800,2000\n", ("2019", "2020", "2021"), 2),
        (",People,People\nland,2019,2020\nA,5,6\n", ("2019", "2020"), 1),
        ("Year:,2024\nx,y\n1,2\n", ("x", "y"), 1),
        ("who,born,died\nA,1900,1950\nB,1700,1750\n", ("born", "died"), 2),
        ("2024-01-01,2000\n2024-01-02,1500\n", ("column 2",), 2),
        ("Ann,1990,2005\nBob,1985,2010\n", ("column 2", "column 3"), 2),
    ],
)
def test_years_as_headings_and_as_data(text, names, rows):
    table = read_table(text.encode())
    assert table.default_columns == names
    assert table.rows == len(complete_rows(table)) == rows


def test_a_header_that_one_year_makes_doubtful_is_mentioned():
    assert "Line 1 ('A, 2020') was read as the header" in said(read_table(b"A,2020\nB,5\n"))


def test_more_comments_than_rows():
    assert_array_equal(complete_rows(read_table(b"x,y\n#9,9\n1,2\n#8,8\n#7,7\n3,4\n")), [[1, 2], [3, 4]])


def test_digits_and_spaces_of_any_script():
    table = read_table("x;y\n٣;\u2003２\n1\u2009000;\u3000NA\n".encode())
    assert_array_equal(table.values(["x", "y"]), [[3, 2], [1000, np.nan]])
    assert table.notices == ()


def test_a_column_of_flagged_values_is_named():
    table = read_table(b"region\ty2020\ty2021\nA\t126\t125 b\nB\t124\t120 b\nC\t30\t37 p\nD\t:\t75\n")
    assert table.default_columns == ("y2020",)
    assert table.notices_for(["y2020"]) == (
        "Left out column 'region': it holds text.",
        "Left out column 'y2021' ('125 b' on line 2): it holds more text than plain numbers.",
        "1 row was skipped for lack of a number in a chosen column: line 5 ('y2020').",
    )
    assert "Left out column 'y2021'" not in " ".join(table.notices_for(["y2020", "y2021"]))


def test_fortran_exponents_are_numbers_but_codes_are_not():
    table = read_table(b"x code mass\n1.0 1D2 1.5D+03\n3.0 3D4 2.5d-01\n")
    assert_array_equal(complete_rows(table), [[1, 1500], [3, 0.25]])


def test_a_nearly_empty_column_goes_and_the_rows_stay():
    rows = [[f"c{n}" for n in range(50)] + ["rare"]]
    rows += [[f"{row}.{n}5" for n in range(50)] + ["7" if row == 3 else ""] for row in range(40)]
    table = read_table("\n".join(map(",".join, rows)).encode())
    assert complete_rows(table).shape == (40, 50)
    assert said(table) == "Left out column 'rare': it is mostly empty."


def test_many_skipped_rows_are_counted_and_the_first_named():
    table = read_table(b"x,y\n" + b"1,2\n1,2\n3,\n" * 8)
    assert said(table).startswith("8 rows were skipped for lack of a number in a chosen column: line 4 ('y'), line 7")
    assert said(table).endswith("line 16 ('y') and 3 more.")


@pytest.mark.parametrize("seed", range(12))
def test_any_cells_come_back_whatever_the_block_size(seed, tmp_path, monkeypatch):
    """Both ways of splitting a block agree with `csv`, and keep count of the lines."""
    generator = random.Random(seed)
    monkeypatch.setattr(blocks, "BLOCK_BYTES", generator.choice([30, 200, 1 << 20]))
    separator = generator.choice(",;\t|")
    notes = ["plain"] * 20 + ["", 'a "b"', "a,b;c|d", "two\nlines", "cr\rlf\r\n", "Größe", "\0"]
    rows = [[generator.choice(notes), str(line), generator.choice(notes)] for line in range(100, 300)]
    rows.append(["last", "", "row"])
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([["before", "x", "after"], *rows])
    table = read_table(text.getvalue().encode(), TableOptions(separator=separator))
    assert table.cells(slice(None)) == rows
    assert_array_equal(table.values(["x"])[:-1, 0], range(100, 300))
    last_line = len(text.getvalue().splitlines())
    assert f"line {last_line} ('x')" in table.notices_for(["x"])[-1]

    write_labelled(table, np.zeros(201, int), tmp_path / "out.tsv")
    with (tmp_path / "out.tsv").open(encoding="utf-8-sig", newline="") as file:
        assert list(csv.reader(file, delimiter="\t"))[1:] == [[*row, "0"] for row in rows]
