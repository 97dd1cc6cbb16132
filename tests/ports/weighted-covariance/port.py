import numpy as np
import pandas as pd

d = pd.read_csv("../study.csv")
a = np.cov(d[["x1", "y"]].T, fweights=d["w"])
