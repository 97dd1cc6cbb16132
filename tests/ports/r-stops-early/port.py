import pandas as pd
import statsmodels.api as sm
import statsmodels.formula.api as smf

d = pd.read_csv("../study.csv")
a = (
    smf.glm("event ~ x1 + x2", d, family=sm.families.Binomial(sm.families.links.CLogLog()))
    .fit(tol=1e-13)
    .params
)
