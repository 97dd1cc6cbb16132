import pandas as pd

d = pd.read_csv("../study.csv")
a = pd.crosstab(d["site"], d["g"])
