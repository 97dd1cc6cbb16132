import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

d = pd.read_csv("../study.csv")
a = LogisticRegression(C=np.inf, tol=1e-10, max_iter=1000).fit(d[["x1", "y"]], d["g"]).coef_
