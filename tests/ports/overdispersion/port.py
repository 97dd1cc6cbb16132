import pandas as pd
import statsmodels.api as sm
import statsmodels.formula.api as smf

d = pd.read_csv("../study.csv")
fit = smf.glm("count ~ x1 + x2", d, family=sm.families.Poisson()).fit()
