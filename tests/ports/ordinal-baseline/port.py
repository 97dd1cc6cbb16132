import pandas as pd
from statsmodels.miscmodels.ordinal_model import OrderedModel

d = pd.read_csv("../study.csv")
X = pd.get_dummies(d[["site"]], drop_first=True, dtype=float).assign(x1=d.x1)
fit = OrderedModel(d.grade, X, distr="logit").fit(method="bfgs", disp=False)
coef_ = fit.params.to_numpy()[:3]
cuts = fit.model.transform_threshold_params(fit.params)[1:-1]
dev = -2 * fit.llf
