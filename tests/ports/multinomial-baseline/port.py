import pandas as pd
import statsmodels.formula.api as smf

d = pd.read_csv("../study.csv")
fit = smf.mnlogit("grade ~ x1 + x2", d).fit(disp=False)
