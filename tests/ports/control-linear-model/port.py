import numpy as np
import pandas as pd
import statsmodels.formula.api as smf

d = pd.read_csv("../study.csv")
fit = smf.ols("y ~ C(g) * x1 + I(x2 ** 2) + np.log(cost)", d).fit()
fitted_values = fit.predict()
total = 0
for i in range(3):
    total += d["y"][i]
quartiles = d["y"].quantile([0.25, 0.75])
