import pandas as pd
import statsmodels.formula.api as smf

d = pd.read_csv("../study.csv")
d["total"] = d["x1"] + d["x2"]
fit = smf.ols("y ~ x1 + x2 + total", d).fit()
a = fit.params
b = fit.fittedvalues
