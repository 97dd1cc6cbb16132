import pandas as pd
from statsmodels.miscmodels.ordinal_model import OrderedModel

d = pd.read_csv("../study.csv")
fit = OrderedModel(d["grade"], d[["x1", "x2"]], distr="logit").fit(method="newton", disp=False)
a = fit.params[["x1", "x2"]]
b = fit.bse[["x1", "x2"]]
