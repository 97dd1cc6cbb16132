import pandas as pd
from sklearn.linear_model import PoissonRegressor

d = pd.read_csv("../study.csv")
a = PoissonRegressor().fit(d[["x1", "x2"]], d["count"]).predict(d[["x1", "x2"]])
