import numpy as np
import pandas as pd
import statsmodels.api as sm
import statsmodels.formula.api as smf

d = pd.read_csv("../study.csv")
d["o"] = np.where(d.event == 1, "yes", "no")
fit = smf.glm("o ~ x1", d, family=sm.families.Binomial(sm.families.links.CLogLog())).fit()
coef_ = fit.params
fitted_ = fit.fittedvalues
