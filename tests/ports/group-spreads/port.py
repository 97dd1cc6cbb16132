import numpy as np
import pandas as pd

d = pd.read_csv("../study.csv")
a = d.groupby("g")["y"].apply(lambda values: np.std(values.to_numpy()))
