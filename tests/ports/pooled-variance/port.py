import pandas as pd
from scipy import stats

d = pd.read_csv("../study.csv")
b, a = stats.ttest_ind(d["y"][d["g"] == "a"], d["y"][d["g"] == "b"])
