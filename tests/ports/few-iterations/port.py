import pandas as pd
import statsmodels.formula.api as smf

d = pd.read_csv("../study.csv")
m = smf.logit("event ~ x1 + x2 + w", d).fit(method="bfgs", maxiter=3, disp=False)
a = m.params
b = -2 * m.llf
