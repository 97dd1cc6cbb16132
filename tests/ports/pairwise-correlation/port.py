import pandas as pd

d = pd.read_csv("../study.csv")
a = d[["x1", "y", "age"]].corr()
