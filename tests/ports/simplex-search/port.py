import pandas as pd
from statsmodels.miscmodels.ordinal_model import OrderedModel

d = pd.read_csv("../study.csv")
a = OrderedModel(d["grade"], d[["x1", "x2"]], distr="logit").fit(disp=False).params[["x1", "x2"]]
