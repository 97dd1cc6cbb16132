import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

d = pd.read_csv("../study.csv")
m = LogisticRegression(C=np.inf).fit(d[["x1"]], d["x1"] > 1)
a = np.r_[m.intercept_, m.coef_[0]]
