import pandas as pd
import statsmodels.api as sm
import statsmodels.formula.api as smf

d = pd.read_csv("../study.csv")
m = smf.glm("event ~ g + x1", d, family=sm.families.Binomial()).fit()
a = m.params
b = m.deviance
