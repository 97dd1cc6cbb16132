import numpy as np
import pandas as pd

d = pd.read_csv("../study.csv")
a = np.linalg.eigh(d[["x1", "x2", "y"]].cov())[1][:, ::-1]
a = a * np.sign(a[0]) * [-1, 1, 1]
