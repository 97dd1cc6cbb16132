import numpy as np
import pandas as pd
import statsmodels.formula.api as smf

d = pd.read_csv("../study.csv")
m = smf.ols("y ~ x1 + x2", d).fit(cov_type="HC3")
a = np.column_stack([m.params, m.bse, m.tvalues])
