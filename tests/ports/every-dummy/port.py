import pandas as pd
import statsmodels.api as sm

d = pd.read_csv("../study.csv")
m = sm.OLS(d["y"], sm.add_constant(pd.get_dummies(d[["x1", "g"]], dtype=float))).fit()
a = m.params
b = m.fittedvalues
