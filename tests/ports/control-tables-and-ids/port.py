import pandas as pd
import statsmodels.api as sm
import statsmodels.formula.api as smf

d = pd.read_csv("../study.csv")
d.index = [f"case {number}" for number in d.index]
formula = "y ~ g + standardize(x1, ddof=1)"
fit = smf.ols(formula, d).fit()
estimates = fit.summary2().tables[1].iloc[:, :4]
terms = sm.stats.anova_lm(fit)
band = fit.get_prediction(d).summary_frame()[["mean", "mean_ci_lower", "mean_ci_upper"]]
