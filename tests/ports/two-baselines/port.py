import pandas as pd
import statsmodels.formula.api as smf

d = pd.read_csv("../study.csv")
a = smf.ols("y ~ C(g, Treatment('c')) * site", d).fit().params
