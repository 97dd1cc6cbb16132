import numpy as np
import pandas as pd
import statsmodels.formula.api as smf

d = pd.read_csv("../study.csv")
a = np.sqrt(np.mean(smf.ols("y ~ x1 + x2", d).fit().resid ** 2))
