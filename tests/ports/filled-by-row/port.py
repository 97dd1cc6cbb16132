import pandas as pd

d = pd.read_csv("../study.csv")
a = d["y"].to_numpy()[:12].reshape(3, 4)
