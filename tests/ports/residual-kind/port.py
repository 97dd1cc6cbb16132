import pandas as pd
import statsmodels.api as sm
import statsmodels.formula.api as smf

d = pd.read_csv("../study.csv")
a = smf.glm("event ~ x1", d, family=sm.families.Binomial()).fit().resid_pearson
