import pandas as pd

import pycal

d = pd.read_csv("../study.csv")
linear = pycal.lm("y ~ x1 * g", d)
probit = pycal.glm("event ~ x1 + age", d, family="binomial", link="probit")
counts = pycal.glm_nb("count ~ x1", d)
ordinal = pycal.polr("ordered(grade) ~ x1 + x2", d)
nominal = pycal.vglm("factor(grade) ~ x1", d, family="multinomial")
binary = pycal.lrm("event ~ x1 + g", d)
smooth = pycal.loess("y ~ x1", d)
curve = pycal.lowess(d["x1"], d["y"])
spread = pycal.density(d["y"])
