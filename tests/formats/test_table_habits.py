"""The habits of R, pandas, statistics offices and spreadsheets, none of which may pass for data."""

import json

import numpy as np
import pandas as pd
import pytest

from kmeans_studio.errors import FileError
from kmeans_studio.formats.tables import AmbiguousTableError, TableOptions, read_table

POINTS = [[1.5, 20], [2.5, 40], [4, 70]]
BODY = "A,1.5,20\nB,2.5,40\nC,4,70\n"


def understood(text, **options):
    table = read_table(text.encode(), TableOptions(**options))
    values = table.values(table.default_columns)
    return table.default_columns, values[~np.isnan(values).any(axis=1)].tolist()


@pytest.mark.parametrize(
    "text",
    [
        "x y\n3 1.5 20\n17 2.5 40\n42 4 70\n",
        '"","x","y"\n"3",1.5,20\n"3.1",2.5,40\n"17",4,70\n',
        "...1,x,y\n1,1.5,20\n2,2.5,40\n3,4,70\n",
        ",x,y\n0,1.5,20\n1,2.5,40\n0,4,70\n",
        ",Unnamed: 0.1,x,y\n0,0,1.5,20\n1,1,2.5,40\n2,2,4,70\n",
        "     [,1] [,2]\n[1,]  1.5   20\n[2,]  2.5   40\n[3,]  4.0   70\n",
    ],
)
def test_row_names(text):
    assert understood(text)[1] == POINTS


@pytest.mark.parametrize(
    ("header", "names"),
    [
        (",2021,2021\nRegion,Men,Women", ("2021 Men", "2021 Women")),
        ("Table 1,,\n,Men,Women\nRegion,2021,2021", ("Men 2021", "Women 2021")),
        ("Region,Men,Women\n,2021,2020", ("Men 2021", "Women 2020")),
    ],
)
def test_years_in_a_header_of_two_rows(header, names):
    assert understood(f"{header}\n{BODY}") == (names, POINTS)


def test_a_heading_spans_the_blank_ones_beside_it():
    names, _ = understood("Region,Men,,Women,\n,2021,2022,2021,2022\nA,1,2,3,4\nB,5,6,7,9\n")
    assert names == ("Men 2021", "Men 2022", "Women 2021", "Women 2022")


@pytest.mark.parametrize("corner", ["", "Car"])
def test_data_near_two_thousand_is_no_heading(corner):
    assert understood(f"{corner},x,y\nZ,1950,2010\n{BODY}")[1] == [[1950, 2010], *POINTS]


@pytest.mark.parametrize("header", ["Shop,1,2,3,4", "Sample,400,410,420,430", "Land,202301,202302,202303,202304"])
def test_a_scale_of_numbers_might_be_the_header(header):
    text = f"{header}\nA,5,3,9,1\nB,2,4,8,16\n"
    with pytest.raises(AmbiguousTableError, match="whether there is a header"):
        understood(text)
    assert len(understood(text, header=True)[1]) == 2
    assert len(understood(text + "C,10,20,30,40\n")[1]) == 4


@pytest.mark.parametrize(
    "rows",
    [
        "Total,8,130\n" + BODY,
        BODY + "All regions,8,130\n",
        BODY + ",8,130\n",
        BODY + "Mean,3,43\n1,Provisional,\n" + "A note,,\n" * 9,
        "A,1.5,20\nA,2.5,40\nA Total,4,60\nC,4,70\nC Total,4,70\nGrand Total,8,130\n",
        "(1),(2),(3)\n" + BODY,
        "1,2,3\n" + BODY,
    ],
)
def test_totals_and_column_numbers(rows):
    text = "Region,x,y\n" + rows
    assert understood(text)[1] == POINTS
    assert any(notice.startswith("Skipped line") for notice in read_table(text.encode()).notices)


def test_a_sum_under_any_name_needs_enough_parts():
    assert understood("Land,x,y\nWorld,16,260\n" + BODY * 2)[1] == POINTS * 2
    assert len(understood("Land,x,y\nD,8,130\n" + BODY)[1]) == 4
    assert len(understood("Firm,x,y\nTotal,9,100\n" + BODY)[1]) == 4


@pytest.mark.parametrize("index", [None, ["Ann", "Bo", "Cy"]])
@pytest.mark.parametrize("orient", ["index", "columns", "split", "records", "table"])
def test_json_as_pandas_writes_it(orient, index):
    assert understood(pd.DataFrame(POINTS, index, ["x", "y"]).to_json(orient=orient)) == (("x", "y"), POINTS)


def test_json_with_details_around_the_table():
    records = [{"x": x, "y": y} for x, y in POINTS]
    columns = pd.DataFrame(records).to_dict("list")
    for document in ([{"page": 1}, records], {"result": {"count": 3, "records": records}}, {"title": "t", **columns}):
        assert understood(json.dumps(document)) == (("x", "y"), POINTS)
    lines = "\n".join(map(json.dumps, records)).encode("utf-16")
    assert read_table(lines).values(["x", "y"]).tolist() == POINTS


def test_utf_16_without_a_mark_is_read_when_it_is_named():
    data = "x,y\n1,2\n".encode("utf-16-le")
    with pytest.raises(FileError, match="give utf-16-le"):
        read_table(data)
    assert read_table(data, TableOptions(encoding="utf-16-le")).values(["x", "y"]).tolist() == [[1, 2]]


@pytest.mark.parametrize("line", ["33,92,100,95", "1,20,300,4"])
def test_a_line_that_looks_like_a_lakh_with_decimals(line):
    assert understood(f"a,b,c,d\n{line}\n")[1] == [json.loads(f"[{line}]")]
    assert understood("a;b\n1,20,300.5;1\n")[1] == [[120300.5, 1]]


@pytest.mark.parametrize("rows", [BODY + "All,8,130\n", "A,1.5,20\nSubtotal,1.5,20\nB,2.5,40\nC,4,70\n"])
@pytest.mark.parametrize("header", ["Region,x,y\n", "Region,Men,Women\n,2021,2020\n"])
def test_a_blank_column_to_the_left_changes_nothing(header, rows):
    assert understood("".join(f",{line}\n" for line in (header + rows).splitlines()))[1] == POINTS


@pytest.mark.parametrize("order", [[0, 1], [1, 0]])
def test_years_among_two_levels_of_pandas_columns(order):
    columns = pd.MultiIndex.from_product([["M", "W"], [2021, 2022]], names=["sex", "year"]).reorder_levels(order)
    rows = [[1, 5, 2, 9], [3, 8, 4, 4]]
    assert understood(pd.DataFrame(rows, ["a", "b"], columns).to_csv())[1] == rows


def test_names_of_two_words_between_tabs_are_not_split():
    assert understood("gate name\tx\ty\nGate 1\t1.5\t20\nGate 7\t2.5\t40\nGate 3\t4\t70\n") == (("x", "y"), POINTS)
    assert understood("1 2\t3\n4 5\t7\n")[1] == [[1, 2, 3], [4, 5, 7]]


def test_a_leading_zero_after_the_comma_raises_the_question_of_decimals():
    with pytest.raises(AmbiguousTableError, match="one number or several"):
        understood("970,08\n859,19\n")
