import pandas as pd
from sklearn.linear_model import LogisticRegression

d = pd.read_csv("../study.csv")
a = LogisticRegression().fit(d[["x1", "x2"]], d["event"]).coef_[0]
