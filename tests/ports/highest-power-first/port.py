import numpy as np
import pandas as pd

d = pd.read_csv("../study.csv")
a = np.polyfit(d["x1"], d["y"], 2)
