import pandas as pd
from scipy import stats

d = pd.read_csv("../study.csv")
a = stats.kurtosis(d["y"])
