import numpy as np
import pandas as pd

d = pd.read_csv("../study.csv")
means = d.groupby("x1")["y"].mean()
a = np.interp([-9, 0, 1, 2, 9], means.index, means)
