import numpy as np
import pandas as pd

d = pd.read_csv("../study.csv")
a = np.argsort(d["y"].to_numpy(), kind="stable")[:10]
