"""A right port of a whole analysis, changed in one thing or rearranged harmlessly.

R runs once. The port's outcome is put together here, so that hundreds of ports take seconds.
"""

import pickle
from copy import deepcopy

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from rparity.audit.findings import Section
from rparity.errors import RUnavailable
from rparity.objects import unfold
from rparity.scripts.outcome import Outcome, Packed, Shown, Variable, Written
from rparity.scripts.pairing import judge_outcomes
from rparity.scripts.project import set_up
from rparity.scripts.r_script import RScript, Rscript
from rparity.scripts.settings import Settings

pytestmark = pytest.mark.live_r

ANALYSIS = """
d <- read.csv("data.csv", colClasses = c(site = "character"))
by <- function(x, keys) {
  out <- aggregate(list(mean = x), d[keys], mean)
  out$total <- aggregate(x, d[keys], sum)$x
  out
}
arm_table <- by(d$y, c("arm", "week"))
patients <- data.frame(id = d$id, site = d$site, score = d$x * d$y)
write.csv(by(d$x, c("site", "arm")), "sites.csv", row.names = FALSE)
print(by(d$x * d$x, "arm"))
for (a in sort(unique(d$arm)))
  cat(sprintf("%s: median %.4f, max %.4f\\n", a, median(d$y[d$arm == a]), max(d$y[d$arm == a])))
"""
KEYS = {
    "arm_table": ["arm", "week"],
    "patients": ["id"],
    "sites.csv": ["site", "arm"],
    "displayed": ["arm"],
    "printed": ["arm"],
}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder, draw = tmp_path_factory.mktemp("study"), np.random.default_rng(3)
    cells = pd.MultiIndex.from_product([["High", "Low", "Placebo"], [4, 8], ["0101", "0102"], [1, 2]])
    d = cells.to_frame(index=False, name=["arm", "week", "site", "visit"])
    d = d.assign(id=20240001 + np.arange(len(d)), x=draw.gamma(5, size=len(d)), y=draw.gamma(9, size=len(d)))
    d.to_csv(folder / "data.csv", index=False)
    (folder / "analysis.R").write_text(ANALYSIS)
    try:
        in_r = RScript(set_up([folder / "analysis.R"])[0], Rscript.find()).run()
    except RUnavailable as error:
        pytest.skip(str(error))

    def by(x, keys):
        return d.assign(v=x).groupby(keys).v.agg(mean="mean", total="sum").reset_index()

    right = {
        "arm_table": by(d.y, ["arm", "week"]),
        "patients": d[["id", "site"]].assign(score=d.x * d.y),
        "sites.csv": by(d.x, ["site", "arm"]),
        "displayed": by(d.x * d.x, ["arm"]),
        "printed": d.groupby("arm").y.agg(["median", "max"]).reset_index(),
    }

    def verdict(tables):
        packed = {name: Packed("Python", pickle.dumps(unfold(table))) for name, table in tables.items()}
        shown, written = [], []
        if "displayed" in tables:
            shown.append(Shown(str(tables["displayed"]) + "\n", None, packed["displayed"], "print(table)"))
        for row in tables["printed"].to_dict("records") if "printed" in tables else ():
            cells = (f"{name} = {value}" for name, value in row.items())
            shown.append(Shown(", ".join(cells) + "\n", code="print(line)"))
        if (table := tables.get("sites.csv")) is not None:
            table.to_csv(folder / "port.csv", index=table.index.names != [None])
            written.append(Written("sites.csv", "sites.csv", folder / "port.csv"))
        variables = {
            name: Variable(packed[name], "result") for name in packed.keys() & {"arm_table", "patients"}
        }
        port = Outcome(variables, tuple(shown), tuple(written))
        return Section("", "", tuple(judge_outcomes(in_r, port, Settings()).findings)).verdict

    return right, verdict


def rearranged(tables, data):
    tables = deepcopy(tables)
    for name, table in tables.items():
        table = table.iloc[data.draw(st.permutations(range(len(table))))]
        table = table[data.draw(st.permutations(list(table.columns)))]
        table = table.astype(
            {key: "category" for key in KEYS[name] if key in table and data.draw(st.booleans())}
        )
        table = table.convert_dtypes() if data.draw(st.booleans()) else table
        keys = [key for key in KEYS[name] if key in table and name != "printed" and data.draw(st.booleans())]
        tables[name] = table.set_index(keys) if keys else table.reset_index(drop=True)
    return tables


@settings(max_examples=40)
@given(data=st.data())
def test_a_port_that_is_shuffled_reindexed_and_retyped_agrees(study, data):
    right, verdict = study
    assert verdict(rearranged(right, data)) == "agree"


@settings(max_examples=150)
@given(data=st.data())
def test_a_port_with_one_thing_changed_never_agrees(study, data):
    right, verdict = study
    tables = deepcopy(right)
    name = data.draw(st.sampled_from(sorted(tables)))
    table, key = tables[name], data.draw(st.sampled_from(KEYS[name]))
    i, j = data.draw(st.permutations(range(len(table))))[:2]
    column = data.draw(st.sampled_from(list(table.select_dtypes("float"))))
    change = data.draw(st.sampled_from(["value", "label", "swap", "row", "column", "type", "result"]))
    if change == "value":
        table.loc[i, column] *= data.draw(st.sampled_from([1.0001, 0.999, -1, 0, 100, np.nan]))
    elif change == "label":
        table.loc[i, key] = "Other" if key == "arm" else "0103" if key == "site" else table.loc[i, key] + 100
    elif change == "swap":
        assume(table.loc[i, key] != table.loc[j, key])
        table.loc[[i, j], key] = table.loc[[j, i], key].to_numpy()
    elif change == "row":
        # A printout may repeat itself, but a table may not.
        repeated = [pd.concat([table, table.iloc[[i]]], ignore_index=True)] * (name != "printed")
        tables[name] = data.draw(st.sampled_from([table.drop(i), *repeated]))
    elif change == "column":
        del table[column]
    elif change == "type":
        assume("site" in table)
        table["site"] = table["site"].astype(int)
    else:
        del tables[name]
    assert verdict(rearranged(tables, data)) != "agree"
