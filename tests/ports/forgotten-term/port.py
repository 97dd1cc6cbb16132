import pandas as pd
import statsmodels.formula.api as smf

d = pd.read_csv("../study.csv")
fit = smf.ols("y ~ x1 + g", d).fit()
