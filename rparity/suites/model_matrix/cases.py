"""The recorded cases."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from pycal_fixtures import load
from rparity.audit.suite import Case

ALGEBRA = (
    "y ~ 1",
    "y ~ x + g",
    "y ~ g * text",
    "y ~ 0 + g:text",
    "y ~ x + x:g - 1",
    "y ~ -1 + x + flag * g",
    "y ~ text / x",
    "y ~ (text + flag) / x",
    "y ~ x + z %in% g",
    "y ~ (x + z + text)^2 - x:z",
    "y ~ (x + z + text + flag)^3",
    "y ~ z:x + x + g:flag",
    "y ~ text:x + text:flag",
    "y ~ x - 1 + 1",
    "y ~ x - (z - 1)",
    "y ~ 1 * x + z",
    "y ~ y + x + y:z",
    "log(z) ~ . - gappy",
    "y ~ grade * x",
    "y ~ `dose (mg)` * dotted.name",
    "cbind(count, 10 - count) ~ x + offset(log(z)) + offset(x)",
)

EXPRESSIONS = (
    "~ I(x^2) + I(x**3) + I(-x^2) + I(2^-x) + I((x+1)/(z*2))",
    "~ I(count%%2) + I(count%/%2) + I(x*1e5) + I(x*100001) + I(x/1e-4) + I(x+0x10) + I(x*pi)",
    "~ I(x>0&z<2|!flag) + I(gappy>0|flag) + I(gappy>0&flag) + (x>=0)",
    "~ I(text=='b') + I(text<'B') + I(grade>='mid') + I(g%in%c('u','w')) + I(count%in%2:3)",
    "~ log(z) + log(z,2) + log(z,base=7) + log10(z) + log1p(z) + sqrt(z) + exp(x) + abs(x)",
    "~ log(x)",
    "~ round(x,1) + round(z) + floor(x) + ceiling(x) + sign(x) + sin(x) + atan(x) + plogis(x)",
    "~ pmin(x,z) + pmax(gappy,0,na.rm=T) + ifelse(flag,x,1) + ifelse(x>0,'up','down') + is.na(gappy)",
    "~ as.numeric(g) + as.numeric(flag) + as.integer(x) + as.character(count) + as.numeric(as.character(z))",
    "~ factor(count) + as.factor(flag) + ordered(text) + factor(count/3)",
    "~ factor(count,levels=3:0) + factor(flag,labels=c('no','yes')) + factor(text,labels='L')",
    "~ relevel(g,'v') + relevel(factor(count),ref='2') + relevel(g,ref=3)",
    "~ cut(x,c(-Inf,0,1,Inf)) + cut(z,c(0,1,Inf),right=FALSE) + cut(count,0:3,include.lowest=TRUE)",
    "~ cut(z,c(0,1,2,9),labels=c('a','b','a'),ordered=TRUE) + cut(z,c(0,1.0001,1.0002,9000))",
    "~ interaction(g,flag) + interaction(text,flag,drop=TRUE,sep='_')",
    "~ C(g,sum) + C(g,contr.helmert) + C(g,base=2) + C(g,contr.treatment(3,base=3)) + C(g,'contr.SAS')",
    "~ C(grade,treatment) + C(g,poly,1) + C(g,c(1,0,-1)) + C(g,cbind(first=c(2,-1,-1)))",
    "~ scale(x) + scale(gappy) + scale(z,scale=FALSE) + scale(z,center=1,scale=2) + scale(cbind(x,z))",
    "~ poly(x,3) + poly(z,degree=1) + poly(gappy,2,raw=TRUE)",
    "~ poly(grade,2) + C(g,contr.treatment(3,2)) + addNA(ifelse(gappy>0,'up','down')) + ifelse(flag,g,0)",
    "~ poly(x,z,degree=2) + poly(x,2):text",
    "~ ns(x,3) + splines::ns(gappy,df=4) + ns(z,knots=c(1,2),Boundary.knots=c(0.5,3)) + ns(z)",
    "~ ns(count,4) + ns(x,3,intercept=TRUE)",
    "~ bs(x) + bs(gappy,5) + bs(z,knots=1.5,degree=1) + bs(x,df=5,degree=2,intercept=TRUE)",
)

LEARNED = (
    "~ I((x-mean(x))/sd(x)) + I(gappy>median(gappy,na.rm=TRUE)) + I(z/max(z)) + I(scale(x)^2)",
    "~ cut(x,3) + cut(z,quantile(z),include.lowest=TRUE) + cut(z,2,labels=FALSE)",
    "~ rms::rcs(x,3) + rms::rcs(log(z),4) + rms::rcs(gappy,c(-1,0,1)) + rms::pol(x) + rms::pol(z,3)",
)

REFUSED = (
    "y ~ absent",
    "y ~ unknown(x)",
    "y ~ x +",
    "y ~ 2 * x",
    "y ~ (x + z)^1",
    "y ~ I(1/count)",
    "y ~ poly(gappy, 2)",
    "y ~ poly(count, 4)",
    "y ~ log(text)",
    "y ~ ns(z, knots = c(1, 9))",
    "y ~ relevel(g, 'q')",
    "y ~ factor(z > 0)",
    "y ~ I(x + NA)",
    "y ~ I(1:3)",
)


def _sample() -> pd.DataFrame:
    rng, rows = np.random.default_rng(3), np.arange(16)
    return pd.DataFrame(
        {
            "y": rng.normal(size=16).round(2),
            "x": rng.normal(size=16).round(2),
            "z": rng.uniform(0.2, 4, 16).round(2),
            "gappy": np.where(rows % 7 == 2, np.nan, rng.normal(size=16).round(2)),
            "count": rng.permutation(rows % 4),
            "g": pd.Categorical.from_codes(rows % 3, ["w", "u", "v"]),
            "grade": pd.Categorical.from_codes(rows // 4, ["low", "mid", "high", "top"], ordered=True),
            "text": rng.permutation(np.array(["B", "b", "a z"])[rows % 3]),
            "flag": rng.permutation(rows % 2 == 0),
            "dose (mg)": rng.integers(1, 9, 16),
            "dotted.name": rng.permutation(np.array(["_x", "10", "9", "é"])[rows % 4]),
        }
    )


def _option_cases(data: pd.DataFrame) -> Iterator[Case]:
    inputs = {"formula": "y ~ g * flag + ns(gappy, 2)", "data": data, "newdata": data.head(5)}
    named = pd.DataFrame({"ends": [1.0, 0.0, -1.0]})
    for name, contrast in {
        "sum": "contr.sum",
        "Helmert": "contr.helmert",
        "polynomial": "contr.poly",
    }.items():
        yield Case(f"{name} contrasts", {**inputs, "contrasts": {"g": contrast, "flag": contrast}})
    yield Case("a contrast matrix", {**inputs, "contrasts": {"g": np.eye(3)[:, :2]}})
    yield Case("a named contrast", {**inputs, "contrasts": {"g": named}, "newdata": None})
    yield Case("missing values refused", {**inputs, "na_action": "fail"}, refused=True)
    inputs = {"formula": "y ~ g + text + C(grade, sum) + bs(x, 4)", "data": data}
    inputs["subset"] = ((data["g"] != "w") & (data["text"] != "b") & (data["grade"] != "top")).to_numpy()
    yield Case("a subset keeps unused levels", inputs)
    yield Case("a subset drops unused levels", {**inputs, "drop_unused_levels": True})
    yield Case("an unseen level", {**inputs, "drop_unused_levels": True, "newdata": data}, refused=True)


def _knot_cases() -> Iterator[Case]:
    """Each of the rules by which rms moves knots: small samples, few values, and ties at either end."""
    rng = np.random.default_rng(5)
    spread = rng.uniform(0, 10, 130).round(3)
    columns = {
        "a large sample": spread,
        "a small sample": spread[:30],
        "ties at the bottom": np.maximum(spread, 2),
        "ties at both ends": np.clip(spread[:60], 2, 8),
        "few distinct values": (spread[:30] / 2).round(),
        "ties in the middle": np.where(np.abs(spread - 5) < 3.5, 5, spread),
    }
    for name, x in columns.items():
        formula = "~ 0 + rms::rcs(x, 3) + rms::rcs(x, 7)"
        yield Case(f"rcs with {name}", {"formula": formula, "data": pd.DataFrame({"x": x})})


def cases() -> Iterator[Case]:
    data = _sample()
    newdata = data.assign(x=(data["x"] * 2).round(2), gappy=data["gappy"] - 1)
    for formula in ALGEBRA + LEARNED:
        yield Case(formula, {"formula": formula, "data": data})
    for formula in EXPRESSIONS:
        yield Case(formula, {"formula": formula, "data": data, "newdata": newdata})
    for formula in REFUSED:
        yield Case(formula, {"formula": formula, "data": data}, refused=True)
    yield from _option_cases(data)
    yield from _knot_cases()
    for name, formula in {
        "challenger": "y ~ ns(x, 2) + factor(x > 70)",
        "cheese": "N ~ Cheese + Taste",
        "mtcars": "mpg ~ factor(cyl) * wt + poly(hp, 4)",
        "warpbreaks": "breaks ~ .^2",
    }.items():
        yield Case(name, {"formula": formula, "data": load(name)})
