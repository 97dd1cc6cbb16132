"""Files that R writes against those that a port writes, across formats."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
import pytest
from support.objects import account, verdict

from rparity.objects import match
from rparity.outputs import OutputError, read, readable

TABLE = pd.DataFrame(
    {
        "site": ["0101", "0102", "0230"],
        "arm": ['High, "new"', "Low; é", None],
        "n": [100000, 2500001, 7],
        "mean": [1 / 3, np.nan, -2.5e-12],
        "met": [True, False, True],
        "day": pd.to_datetime(["2020-01-31", None, "2021-12-01"]),
    }
)
FAULTS = {
    "site": [101, 102, 230],
    "arm": ["Low; é", 'High, "new"', None],
    "n": [100000, 2500002, 7],
    "mean": [1 / 3, 0, -2.5e-12],
    "met": [True, True, True],
    "day": pd.to_datetime(["2020-01-30", None, "2021-12-01"]),
}
IN_R = {
    "a.csv": "write.csv(d, path, fileEncoding = 'UTF-8')",
    "b.csv": "write.csv2(d, path, row.names = FALSE, fileEncoding = 'UTF-8')",
    "c.tsv": "write.table(d, path, sep = '\\t', qmethod = 'double')",
    "d.csv.gz": "write.csv(d, gzfile(path), row.names = FALSE, na = '')",
    "e.json": "jsonlite::write_json(d, path, digits = NA)",
    "f.json": "jsonlite::write_json(d, path, digits = NA, dataframe = 'columns')",
    "g.txt": "write.table(d, path, qmethod = 'double')",
}
IN_PORT = {
    "a.csv": lambda d, path: d.to_csv(path),
    "b.csv": lambda d, path: d.set_index("site")[::-1].to_csv(path, encoding="utf-8-sig", na_rep="NA"),
    "c.tsv": lambda d, path: d.to_csv(path, sep="\t", index=False, lineterminator="\r\n"),
    "d.csv": lambda d, path: pl.from_pandas(d).write_csv(path),
    "e.xlsx": lambda d, path: d.to_excel(path),
    "f.xlsx": lambda d, path: d.to_excel(path, index=False, startrow=2, startcol=1),
    "g.parquet": lambda d, path: d.set_index("site").to_parquet(path),
    "h.feather": lambda d, path: d.to_feather(path),
    "i.pkl": lambda d, path: d.to_pickle(path),
    "j.xpt": lambda d, path: pyreadstat.write_xport(d.rename(columns=str.upper), path),
    **{
        f"{orient}.json": lambda d, path, orient=orient: d.assign(day=d.day.dt.strftime("%Y-%m-%d")).to_json(
            path, orient=orient, double_precision=15
        )
        for orient in ("records", "columns", "split", "table")
    },
}


@pytest.fixture
def written(r, tmp_path):
    def by_r(name, code, **inputs):
        path = tmp_path / f"r_{name}"
        r(f"{code}; NULL", path=str(path), **inputs)
        return read(path, "R")

    def by_port(name, write, *values):
        write(*values, tmp_path / name)
        return read(tmp_path / name, "port")

    return by_r, by_port


def expect(expected, port, r):
    parts = match("file", port, r)
    assert verdict(parts) == expected, account(parts)


@pytest.mark.live_r
@pytest.mark.parametrize("name", IN_PORT)
def test_every_format_agrees_with_every_other_until_a_cell_changes(written, name):
    by_r, by_port = written
    theirs = [by_r(own, f"d$day <- as.Date(d$day); {code}", d=TABLE) for own, code in IN_R.items()]
    port = by_port(name, IN_PORT[name], TABLE)
    for value in theirs:
        expect("agree", port, value)
    for column, values in FAULTS.items():
        port = by_port(name, IN_PORT[name], TABLE.assign(**{column: values}))
        assert verdict(match("file", port, theirs[4])) != "agree", column
        expect("differ", port, theirs[0])


D = pd.DataFrame({"g": [4, 4, 6, 6, 8, 8] * 2, "s": list("FM" * 6), "y": np.sqrt(np.arange(12.0) + 2)})


@pytest.mark.live_r
@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
@pytest.mark.parametrize(
    ("code", "port"),
    [
        ("tapply(d$y, d$g, mean)", lambda d: d.groupby("g").y.mean()[::-1]),
        ("quantile(d$y, c(0.1, 0.9))", lambda d: d.y.quantile([0.1, 0.9])),
        ("tapply(d$y, d[c('g', 's')], mean)", lambda d: d.pivot_table("y", "g", "s")),
        ("aggregate(y ~ g + s, d, mean)", lambda d: d.groupby(["g", "s"]).y.mean()),
        ("cbind(d$y, d$y^2)", lambda d: pd.DataFrame(np.c_[d.y, d.y**2])),
        (
            "aggregate(y ~ g + s, d, function(y) c(mean = mean(y), sd = sd(y)))",
            lambda d: d.groupby(["g", "s"]).agg({"y": ["mean", "std"]}),
        ),
    ],
)
def test_row_names_and_headings_in_each_layout(written, suffix, code, port):
    by_r, by_port = written
    theirs = by_r("t.csv", f"write.csv({code}, path)", d=D)
    write = {"csv": lambda d, path: port(d).to_csv(path), "xlsx": lambda d, path: port(d).to_excel(path)}[
        suffix
    ]
    expect("agree", by_port(f"t.{suffix}", write, D), theirs)
    expect(
        "differ", by_port(f"t.{suffix}", write, D.assign(g=12 - D.g, y=D.y if "g" in code else -D.y)), theirs
    )


@pytest.mark.live_r
def test_nested_json_and_matrices_without_headings(written):
    by_r, by_port = written
    code = (
        "jsonlite::write_json(list(n = 3, ci = c(0.25, NA), by = list(a = list(m = 1.5)), x = diag(2)), path)"
    )
    theirs = by_r("s.json", code)
    ours = {"x": [[1, 0], [0, 1]], "n": 3, "ci": [0.25, None], "by": {"a": {"m": 1.5}}}

    def dump(value, path):
        path.write_text(json.dumps(value))

    expect("agree", by_port("s.json", dump, ours), theirs)
    expect("differ", by_port("s.json", dump, ours | {"by": {"a": {"m": 1.6}}}), theirs)
    matrix = np.sqrt(np.arange(2.0, 8).reshape(3, 2))
    theirs = by_r("m.txt", "write.table(m, path, row.names = FALSE, col.names = FALSE)", m=matrix)
    for name, save in (("m.txt", np.savetxt), ("m.npy", np.save)):
        expect("agree", by_port(name, lambda path, save=save: save(path, matrix)), theirs)
        expect("differ", by_port(name, lambda path, save=save: save(path, matrix[[0, 2, 1]])), theirs)


@pytest.mark.live_r
def test_rds_and_the_text_na(written):
    by_r, by_port = written
    expect("agree", TABLE, by_r("d.rds", "d$day <- as.Date(d$day); saveRDS(d, path)", d=TABLE))
    theirs = by_r("c.csv", "write.csv(data.frame(code = c('NA', 'DE'), n = 1:2), path)")
    lost = pd.DataFrame({"code": [None, "DE"], "n": [1, 2]})
    expect("differ", by_port("c.csv", pd.DataFrame.to_csv, lost), theirs)


def test_value_labels_are_part_of_the_value(tmp_path):
    def release(*labels):
        frame = pd.DataFrame({"id": [1, 2, 3], "sex": [1, 2, 1]})
        frame.to_stata(
            tmp_path / "a.dta", write_index=False, value_labels={"sex": dict(enumerate(labels, 1))}
        )
        return read(tmp_path / "a.dta", "port")

    expect("agree", pd.DataFrame({"id": [1, 2, 3], "sex": list("mfm")}), release("m", "f"))
    expect("differ", release("f", "m"), release("m", "f"))


def test_every_sheet_needs_a_partner(tmp_path):
    def workbook(name, **sheets):
        with pd.ExcelWriter(tmp_path / name) as writer:
            for sheet, frame in sheets.items():
                frame.to_excel(writer, sheet_name=sheet, index=False)
        return read(tmp_path / name, "port")

    theirs = workbook("r.xlsx", Data=D, Table=TABLE)
    expect("agree", workbook("a.xlsx", table=TABLE, data=D), theirs)
    expect("differ", workbook("b.xlsx", table=TABLE, data=D[1:]), theirs)
    assert verdict(match("file", workbook("c.xlsx", data=D), theirs)) != "agree"


@pytest.mark.parametrize("suffix", ["csv", "csv.gz", "xlsx", "parquet", "json", "rds", "xpt", "pkl", "npy"])
def test_an_unreadable_file_is_named(tmp_path, suffix):
    path = tmp_path / f"results.{suffix}"
    path.write_bytes(b"\x00\x01 damaged \xff")
    with pytest.raises(OutputError, match=f"results.{suffix}, which the port wrote, cannot be read as"):
        read(path, "port")


@pytest.mark.parametrize(
    ("text", "table"),
    [
        ("arm\tmean\nHigh\t1.5\n", True),
        ("Mean: 1.5, SD: 2.5\nMedian: 1, IQR: 2\n", False),
        ("  arm mean\n1 High  1.5\n", False),
        ("Done\n", False),
    ],
)
def test_a_text_file_is_a_table_or_a_printout(tmp_path, text, table):
    (tmp_path / "out.txt").write_text(text)
    assert readable(tmp_path / "out.txt", "R") == table
