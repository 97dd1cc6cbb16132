import numpy as np
import pandas as pd
import statsmodels.formula.api as smf

d = pd.read_csv("../study.csv")
mean = smf.poisson("count ~ x1", d).fit(disp=False).predict()
a = (d["count"] * np.log(mean) - mean).sum()
