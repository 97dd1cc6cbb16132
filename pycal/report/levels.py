"""The sections for an outcome with several levels."""

import pandas as pd

from pycal.calibration.proportional_odds import proportional_odds_test
from pycal.checks import warn
from pycal.report import r_measures
from pycal.report.r_literals import template
from pycal.report.request import Request
from pycal.report.section import Section, Value, interval_texts, short


def against_the_rest(request: Request, *, cuts: bool) -> Section:
    result, notes = request.categories
    table = result.cuts if cuts and result.cuts is not None else result.table
    for note in notes:
        if note.startswith(tuple(f"For {name!r}" for name in table.index)):
            warn(note)
    shown = {name: table[name].map(short) for name in ("observed", "expected")}
    for name in ("C", "intercept", "slope"):
        shown[name] = interval_texts(table[[name, f"{name}_lower", f"{name}_upper"]])
    # The summary has the plot of the cuts or, without an order, that of the levels.
    has_plot = request.source.ordered and not cuts
    return Section(
        r_call=template(
            "by_level",
            LINE=template("line"),
            EVENTS="2:ncol(p), function(k) against_the_rest(k:ncol(p))"
            if cuts
            else "1:ncol(p), against_the_rest",
        ),
        table=table,
        shown=pd.DataFrame(shown).assign(ICI=table["ICI"].map("{:.3f}".format)),
        plots={"Observed against predicted for each level": result.plot} if has_plot else {},
        result=result,
    )


def parallel_slopes(request: Request) -> Section:
    test = proportional_odds_test(request.source.fit)
    return Section(
        r_call=r_measures.odds_call(request.source),
        values=(
            Value("statistic", "chi-squared", test.statistic),
            Value("df", "df", test.df),
            Value("p_value", "p", test.p_value),
        ),
        table=test.table,
        result=test,
    )
