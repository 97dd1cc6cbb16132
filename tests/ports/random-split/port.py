import numpy as np
import pandas as pd
import statsmodels.formula.api as smf

d = pd.read_csv("../study.csv")
a = smf.ols("y ~ x1 + x2", d.sample(60, random_state=np.random.default_rng(1))).fit().params
