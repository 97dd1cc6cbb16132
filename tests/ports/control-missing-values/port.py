import pandas as pd
import statsmodels.api as sm
import statsmodels.formula.api as smf

d = pd.read_csv("../study.csv")
d = d.dropna()
fit = smf.glm("cost ~ age + C(grade)", d, family=sm.families.Gamma(sm.families.links.Log())).fit()
