import pandas as pd
import statsmodels.formula.api as smf

d = pd.read_csv("../study.csv")
m = smf.probit("event ~ x1 + x2", d).fit(disp=False)
a = m.params
b = m.bse
