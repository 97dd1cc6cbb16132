import numpy as np
import pandas as pd
import statsmodels.formula.api as smf

d = pd.read_csv("../study.csv")
a = np.exp(smf.logit("I(1 - event) ~ x1 + x2", d).fit(disp=False).params)
