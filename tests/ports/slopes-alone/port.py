import pandas as pd
from sklearn.linear_model import LinearRegression

d = pd.read_csv("../study.csv")
a = LinearRegression().fit(d[["x1", "x2"]], d["y"]).coef_
