import numpy as np
import pandas as pd

d = pd.read_csv("../study.csv")
rng = np.random.default_rng(1)
a = np.mean([abs(np.corrcoef(d["w"], rng.permutation(d["y"]))[0, 1]) for _ in range(200)])
