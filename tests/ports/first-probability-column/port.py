import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

d = pd.read_csv("../study.csv")
fit = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-10).fit(d[["x1", "x2"]], d["event"])
a = np.r_[fit.intercept_, fit.coef_[0]]
b = fit.predict_proba(d[["x1", "x2"]])[:, 0]
