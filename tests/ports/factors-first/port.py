import pandas as pd
import statsmodels.formula.api as smf

d = pd.read_csv("../study.csv")
m = smf.ols("y ~ x1 + g", d).fit()
a = m.params.to_numpy()
b = m.fittedvalues.to_numpy()
