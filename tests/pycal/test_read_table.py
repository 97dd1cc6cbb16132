"""Files as people save them give the clean file's frame, or a message that names the place."""

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pycal

HEADER = "site,dose,âge,died\n"
ROWS = "Zürich,0.25,61,TRUE\nNone,-1.5,47,FALSE\nSão Paulo,NA,70,FALSE\nNA,1250.125,58,TRUE\n"
CLEAN = HEADER + ROWS
EXPECTED = pd.DataFrame(
    {
        "site": ["Zürich", "None", "São Paulo", None],
        "dose": [0.25, -1.5, np.nan, 1250.125],
        "âge": [61, 47, 70, 58],
        "died": [True, False, False, True],
    }
)


def quoted(text):
    return "".join(",".join(f'"{cell}"' for cell in line.split(",")) + "\n" for line in text.splitlines())


FORMS = {
    "clean": lambda text: text,
    "tabs": lambda text: text.replace(",", "\t"),
    "bars": lambda text: text.replace(",", "|"),
    "semicolons": lambda text: text.replace(",", ";"),
    "decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "tabs and decimal commas": lambda text: text.replace(",", "\t").replace(".", ","),
    "quoted decimal commas": lambda text: quoted(text).replace(".", ","),
    "byte-order mark": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "no final newline": lambda text: text.rstrip(),
    "spaces after separators": lambda text: text.replace(",", ", "),
    "spaces around separators": lambda text: text.replace(",", " , "),
    "spaces before quotes": lambda text: quoted(text).replace(",", ", "),
    "aligned by spaces": lambda text: quoted(text).replace(",", "   "),
    "title": lambda text: "Trial results\n" + text,
    "padded titles": lambda text: "Trial results,,,\nExported:,2024,,\n,,,\n" + text,
    "title with commas": lambda text: "Sites, doses, ages, deaths, and more\n\n" + text,
    "title over semicolons": lambda text: "Trial, 2024\n" + text.replace(",", ";").replace(".", ","),
    "empty rows": lambda text: "\n" + text.replace("\nNone", "\n\n,,,\nNone") + ",,,\n\n",
    "rows of spaces": lambda text: text.replace("\nNone", "\n  \nNone"),
    "trailing empty columns": lambda text: text.replace("\n", ",,\n"),
    "trailing separator below the header": lambda text: text.replace("E\n", "E,\n"),
    "leading empty column": lambda text: "," + text.replace("\n", "\n,"),
    "empty cells": lambda text: text.replace("NA", ""),
    "decomposed accents": lambda text: text.replace("ü", "u\u0308").replace("â", "a\u0302"),
    "typographic minus": lambda text: text.replace("-", "\u2212"),
}


@pytest.fixture
def read(tmp_path):
    def write_and_read(content, name="data.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return pycal.read_table(tmp_path / name, **options)

    return write_and_read


@pytest.mark.parametrize("repeats", [1, 500], ids=["short", "long"])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_clean_frame(read, form, repeats):
    expected = pd.concat([EXPECTED] * repeats, ignore_index=True)
    pd.testing.assert_frame_equal(read(FORMS[form](HEADER + ROWS * repeats)), expected, check_exact=True)


@pytest.mark.parametrize("style", [{}, {"sep": ";", "decimal": ","}])
def test_doubles_are_read_exactly(read, style):
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(
        {"x": rng.normal(size=2000) * 10.0 ** rng.integers(-300, 300, 2000), "y": rng.random(2000)}
    )
    pd.testing.assert_frame_equal(read(frame.to_csv(index=False, **style)), frame, check_exact=True)


WRITTEN_BY_R = """f <- tempfile(); %s; as.integer(readBin(f, "raw", 1e5))"""


@pytest.mark.parametrize("row_names", [None, ["Ann Lee", "Bo", "Cy", "Di"]], ids=["numbered", "named"])
@pytest.mark.parametrize(
    ("call", "name"),
    [
        ("write.table(d, f)", "data.txt"),
        ("write.table(d, f, dec = ',')", "data.csv"),
        ("write.table(d, f, sep = '\\t', quote = FALSE)", "data.tsv"),
        ("write.table(d, f, sep = ',')", "data.csv"),
        ("write.csv(d, f)", "data.csv"),
        ("write.csv2(d, f)", "data.csv"),
        ("saveRDS(d, f)", "data.rds"),
    ],
)
def test_files_written_by_r(r, read, call, name, row_names):
    expected = EXPECTED.replace("None", 'a "b", c')
    expected = expected.set_axis(row_names) if row_names else expected
    content = bytes(r(WRITTEN_BY_R % call, d=expected).tolist())
    pd.testing.assert_frame_equal(read(content, name), expected, check_exact=True)


def test_rds_keeps_factors_and_refuses_what_it_cannot_hold(r, read):
    def saved(code):
        return read(bytes(r(WRITTEN_BY_R % f"saveRDS({code}, f)").tolist()), "data.rds")

    frame = saved("data.frame(g = ordered(c('b', NA, 'a'), c('b', 'a')), n = c(1L, NA, 3L), z = scale(1:3))")
    expected = {"g": pd.Categorical(["b", None, "a"], ["b", "a"], True), "n": [1, None, 3], "z": [-1.0, 0, 1]}
    pd.testing.assert_frame_equal(frame, pd.DataFrame(expected))
    with pytest.raises(pycal.DataError, match="not a data frame"):
        saved("1:3")
    with pytest.raises(pycal.DataError, match="More than one column is named 'x'"):
        saved("data.frame(x = 1, x = 2, check.names = FALSE)")


def test_parquet(read):
    frame = EXPECTED.astype({"site": "category"}).set_axis(list("abcd"))
    pd.testing.assert_frame_equal(read(frame.to_parquet(), "data.parquet"), frame, check_exact=True)


def test_workbook_with_a_cover_sheet_and_titles(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    table, other = book.create_sheet("Trial"), book.create_sheet("Other")
    for row in [
        [],
        ["Trial results"],
        [],
        list(EXPECTED),
        *EXPECTED.fillna({"site": "NA"}).to_numpy().tolist(),
    ]:
        table.append([None, *(None if cell != cell else cell for cell in row)])
    for row in [["x", "y"], [1, 2], [3, "?"], [4, 5]]:
        other.append(row)
    book.save(path := tmp_path / "book.xlsx")
    pd.testing.assert_frame_equal(pycal.read_table(path), EXPECTED, check_exact=True)
    with pytest.raises(pycal.DataError, match=r"'y' has '\?' in row 2 \(line 3 "):
        pycal.read_table(path, sheet="Other")
    with pytest.raises(pycal.DataError, match=r"no sheet 'trial'. It has: 'Sheet', 'Trial', 'Other'"):
        pycal.read_table(path, sheet="trial")


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("x\n1,5\n2,25\n", {"x": [1.5, 2.25]}),
        ("home town\nNew York\nLe Mans\n", {"home town": ["New York", "Le Mans"]}),
        ("x;y\n1,234;0,5\n2;1\n", {"x": [1.234, 2], "y": [0.5, 1]}),
        ("sex,dose\nF,5%\nF,10%\n", {"sex": ["F", "F"], "dose": ["5%", "10%"]}),
        ('a,b\n"x\ny","say ""hi"""\nnull,N/A\n', {"a": ["x\ny", "null"], "b": ['say "hi"', "N/A"]}),
        ("x,note\n1,a;b\nInf,c;d\n", {"x": [1, np.inf], "note": ["a;b", "c;d"]}),
        (
            "x,b,none\n1,T,\n2,,NA\n3,F,\n",
            {"x": [1, 2, 3], "b": pd.array([True, None, False]), "none": np.nan},
        ),
    ],
)
def test_look_alikes_are_read_for_what_they_are(read, content, expected):
    pd.testing.assert_frame_equal(read(content), pd.DataFrame(expected), check_exact=True)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('x,y\n5,1\n"1,234",2\n', r"'x' has '1,234' in row 2 \(line 3 of the file\).*thousands separator"),
        ("x;y\n1,234;1\n5;2\n", "'x' has '1,234' in row 1.*decimal=','"),
        ("x;y\n1.234;0,5\n5;2\n", "'x' has '1.234' in row 1.*thousands separator"),
        ('x,y\n"1,234,567",1\n"2,000,000",2\n', "'x' has '1,234,567' in row 1.*Save plain numbers"),
        ("x,y\n12.5%,1\n7%,2\n", "'x' has '12.5%' in row 1"),
        ("x;y\n1.5;1\n2,5;2\n", "'x' has '2,5' in row 2.*other rows use a decimal point"),
        ("g,y\nYes,1\nNo,2\nyes,3\n", "'g' has 'yes' in row 3 .* and 'Yes' in row 1"),
        (
            "Title\n\nx,y\n1,1\n\n2,n/a\n3,3\n",
            r"'y' has 'n/a' in row 2 \(line 6 of the file\), among numbers",
        ),
        ("x,y\n1,.\n2,.\n3,.\n4,.\n5,1\n6,2\n", "'y' has '.' in row 1"),
        ("x,y\n" + "1,2\n\n" * 5000 + "1,two\n", r"'y' has 'two' in row 5001 \(line 10002 of the file\)"),
        ("x,y,x\n1,2,3\n", "Columns 1 and 3 are both named 'x' in row 1"),
        ("x,y\n1,2\nx,y\n3,4\n", r"header \('x', ...\) is repeated in row 2"),
        ("g,n\na,1\nb,2\nTotal,3\n", "'n' has '3' in row 3.*total of the rows above"),
        ("x,,z\n1,2,3\n4,5,6\n", "Column 2 has no name, but holds '2' in row 1"),
        ("x,y\n1,2,3\n1,5,6\n", "Column 1 has no name"),
        ("x,y\n1,2\n3\n4,5\n", "Line 3 has 1 cells, but the table has 2"),
        ("x,y\n1,2\n3,4,5\n4,5\n", "Line 3 has 3 cells"),
        ("x,y\n" + "1,2\n" * 5000 + '3,"a\n4,"b\n', "Line 5002 .* unpaired quotation mark"),
        ("1,2\n3,4\n", "Row 1 holds numbers, not column names"),
        ("x,y\n", "no rows of data"),
        ("\n \n", "is empty"),
        (CLEAN.encode("cp1252"), "Line 1 is not utf-8 text.*encoding='cp1252'"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_what_is_ambiguous_or_broken_is_named(read, content, message):
    with pytest.raises(pycal.DataError, match=f"^data.csv: .*{message}"):
        read(content)


def test_options_settle_what_is_ambiguous(read):
    assert read("x;y\n1,234;1\n", decimal=",")["x"].tolist() == [1.234]
    assert read("g,y\nAa,007\naa,8\n", text=["g", "y"]).to_numpy().tolist() == [["Aa", "007"], ["aa", "8"]]
    assert read("g,y\nAa,1\naa,2\n", needed=["y"]).to_numpy().tolist() == [["Aa", 1], ["aa", 2]]
    assert list(read("x:y\n1:2\n", sep=":")) == ["x", "y"]
    pd.testing.assert_frame_equal(read(CLEAN.encode("utf-16"), encoding="utf-16"), EXPECTED)
    with pytest.raises(pycal.DataError, match="sheet= does not apply"):
        read(CLEAN, sheet="Trial")


@pytest.mark.parametrize(
    "name",
    [
        "data.xlsx",
        "data.parquet",
        "data.rds",
        "data.csv.gz",
        "data.csv.zst",
        "data.sav",
        "data.dta",
        "data.sas7bdat",
    ],
)
def test_a_damaged_file_is_refused(read, name):
    with pytest.raises(pycal.DataError, match=f"^{name}: It cannot be read as"):
        read(CLEAN, name)


def test_a_missing_file_is_refused(tmp_path):
    with pytest.raises(pycal.DataError, match=r"Cannot read .*absent.csv: No such file"):
        pycal.read_table(tmp_path / "absent.csv")


@settings(max_examples=500, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from([*'ab12,,;\t \n\n\r."\\\0', "NA", "TRUE"]), max_size=25).map("".join),
    st.booleans(),
)
def test_any_text_gives_a_frame_or_our_error(tmp_path_factory, content, is_long):
    path = tmp_path_factory.getbasetemp() / "any.txt"
    path.write_bytes(content.encode() * (1 + is_long * 10_000 // (len(content) or 1)))
    try:
        outcome = len(pycal.read_table(path))
    except pycal.DataError as error:
        outcome = str(error).startswith("any.txt")
    assert outcome


@pytest.mark.parametrize("row_names", ["TRUE", "FALSE"])
def test_unquoted_spaces_separate_cells_even_in_a_file_named_csv(r, read, row_names):
    call = f"write.table(head(iris), f, quote = FALSE, row.names = {row_names})"
    expected = r("d <- head(iris); d$Species <- as.character(d$Species); d")
    frame = read(bytes(r(WRITTEN_BY_R % call).tolist()))
    assert frame.to_dict("list") == expected.to_dict("list")


def test_a_lone_column_of_words_stays_whole(read):
    assert read("full name\nAnn Lee\nBo Ek\n").to_dict("list") == {"full name": ["Ann Lee", "Bo Ek"]}


@pytest.mark.parametrize(("name", "remedy"), [("trial.zip", "Unpack"), ("trial.RData", "saveRDS")])
def test_formats_that_are_not_read_say_what_to_do(tmp_path, name, remedy):
    (tmp_path / name).write_bytes(b"\x1f\x8b\x08")
    with pytest.raises(pycal.DataError, match=remedy):
        pycal.read_table(tmp_path / name)
