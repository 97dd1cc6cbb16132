import pandas as pd
import statsmodels.formula.api as smf

d = pd.read_csv("../study.csv")
a = smf.ols("y ~ age", d).fit().resid.to_numpy()
