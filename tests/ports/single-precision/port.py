import numpy as np
import pandas as pd

d = pd.read_csv("../study.csv")
x = np.column_stack([np.ones(len(d)), d["x1"] + 10, d["x2"]]).astype("float32")
a = np.linalg.solve(x.T @ x, x.T @ d["y"].to_numpy("float32"))
