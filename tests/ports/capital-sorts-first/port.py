import pandas as pd
import statsmodels.formula.api as smf

d = pd.read_csv("../study.csv")
a = smf.ols("y ~ site * x1 + g", d).fit().params.to_numpy()
