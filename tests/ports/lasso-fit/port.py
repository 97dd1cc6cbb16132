import pandas as pd
import statsmodels.formula.api as smf

d = pd.read_csv("../study.csv")
a = smf.logit("event ~ x1 + x2 + w", d).fit_regularized(alpha=3, disp=False).params
