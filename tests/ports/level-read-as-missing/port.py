import pandas as pd
import statsmodels.formula.api as smf

d = pd.read_csv("../study.csv", na_values=["b"])
result = smf.ols("y ~ x1 + g", d).fit()
a = result.params["x1"]
b = result.ssr
