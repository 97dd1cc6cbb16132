import pandas as pd
import statsmodels.api as sm
import statsmodels.formula.api as smf
from statsmodels.miscmodels.ordinal_model import OrderedModel

d = pd.read_csv("../study.csv")
ordinal = OrderedModel(d["grade"], d[["x1", "x2"]], distr="logit").fit(method="newton", disp=False)
nominal = smf.mnlogit("grade ~ x1 + x2", d).fit(disp=False)
binary = smf.logit("event ~ x1 + g", d).fit(disp=False)
counted = smf.glm("event ~ x1", d, family=sm.families.Binomial(), freq_weights=d["w"]).fit()
weighted = smf.wls("y ~ x1", d, weights=d["w"]).fit()
