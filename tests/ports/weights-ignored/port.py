import pandas as pd
import statsmodels.formula.api as smf

d = pd.read_csv("../study.csv")
fit = smf.logit("event ~ x1 + x2", d).fit(disp=False)
