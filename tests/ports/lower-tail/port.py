import pandas as pd
from scipy import stats

d = pd.read_csv("../study.csv")
a = stats.chi2.cdf((d["x1"][:3] ** 2).sum(), 3)
