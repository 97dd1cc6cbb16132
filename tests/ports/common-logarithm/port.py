import numpy as np
import pandas as pd
import statsmodels.formula.api as smf

d = pd.read_csv("../study.csv")
a = smf.ols("y ~ np.log10(cost)", d).fit().params.to_numpy()
