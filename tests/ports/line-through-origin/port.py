import pandas as pd
import statsmodels.api as sm

d = pd.read_csv("../study.csv")
a = sm.OLS(d["y"], d[["x1", "x2"]]).fit().fittedvalues
