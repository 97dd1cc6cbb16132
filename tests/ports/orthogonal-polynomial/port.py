import pandas as pd
import statsmodels.formula.api as smf

d = pd.read_csv("../study.csv")
m = smf.ols("y ~ x1 + I(x1 ** 2)", d).fit()
a = m.params
b = m.fittedvalues
