"""What signatures do not tell: settings that often matter, and the functions that get mixed up."""

from rparity.experiments.arguments import Dialect, settings

_ROBUST = "; ".join(f'cov_type="HC{n}"; cov_type="HC{n}" & use_t=True' for n in range(4))
_ANYWHERE = """
    ddof=0|1; axis=0|1|None; dropna=True|False; skipna=True|False; observed=True|False; keep="first"|"last";
    how="left"|"inner"|"outer"|"right"|"all"; right=True|False; include_lowest=True; ascending=True|False;
    nan_policy="omit"; bias=True|False; fisher=True|False; min_periods=1; min_count=1; center=True|False;
    adjust=True|False; kind="stable"; na_position="first"|"last"; keep_default_na=False; dayfirst=True;
    keep_default_na=False & na_values=["NA"]; keep_default_na=False & na_values=["", "NA"]; decimal=",";
    rowvar=False; order="F"|"C"; use_t=True|False; equal_var=True|False; correction=True|False; it=0|3;
    drop_first=True|False; endpoint=True|False; base=2|10; normalize=True; fill_value=0; maintain_order=True;
    maxiter=10000; max_iter=10000; tol=1e-12; tol=1e-12 & max_iter=100000; penalizer=0; alpha=0;
    nulls_last=True; bw_method="silverman"; thousands=","|"."; decimal="," & thousands=".";
    detrend="linear"|False; freq="MS"|"QS"|"YS"|"W-MON"
"""
# Any name in a group may have been meant for another. It is tried where the port has it as a name or a text.
SIBLINGS = [
    group.split()
    for group in (
        *("mean median sum", "nanmean nanmedian", "std var sem", "size count nunique", "len count n_unique"),
        *("min max", "first last", "head tail", "idxmin idxmax", "argmin argmax", "nlargest nsmallest"),
        *("any all", "floor ceil round trunc", "log log10 log2 log1p", "exp expm1", "cumsum cumprod cummax"),
        *(
            "cummin cummax",
            "max cummax",
            "min cummin",
            "minimum maximum",
            "ffill bfill",
            "isna notna",
            "cov corr",
            "cut qcut",
        ),
        *("mean nanmean", "std nanstd", "var nanvar", "sum nansum", "median nanmedian", "max nanmax"),
        *("min nanmin", "quantile nanquantile", "percentile nanpercentile", "diff pct_change"),
        *("cdf sf", "ppf isf", "pdf pmf cdf", "pearsonr spearmanr kendalltau", "ttest_ind ttest_rel"),
        *("mannwhitneyu ranksums wilcoxon", "f_oneway kruskal alexandergovern", "levene bartlett fligner"),
        *("logit probit", "Logit Probit CLogLog", "ols wls", "OLS WLS", "acf pacf", "gmean hmean"),
        *("resid resid_deviance resid_pearson resid_response resid_working", "rsquared rsquared_adj"),
        *("resid_studentized_internal resid_studentized_external", "pvalue statistic", "aic bic bic_llf"),
        *("dayofweek dayofyear day", "gt ge", "lt le", "explained_variance_ explained_variance_ratio_"),
        *("predict predict_proba", "mean_ci_lower obs_ci_lower", "mean_ci_upper obs_ci_upper"),
    )
]
PYTHON = Dialect(
    "=",
    ("True", "False"),
    "[{}]",
    {
        "TRUE": "True",
        "T": "True",
        "FALSE": "False",
        "F": "False",
        "Inf": 'float("inf")',
        "-Inf": '-float("inf")',
    },
    {
        "": settings(_ANYWHERE),
        "fit": settings(f'reml=True|False; scale="X2"|1.0; {_ROBUST}; method="newton"; floc=0'),
        "anova_lm": settings('typ=1|2|3; robust="hc3"'),
        "median_abs_deviation": settings('scale=1 / 1.4826|"normal"'),
        "LogisticRegression": settings(
            'C=float("inf"); C=float("inf") & solver="newton-cholesky" & tol=1e-10'
        ),
        "interp": settings('right=float("nan"); left=float("nan"); left=float("nan") & right=float("nan")'),
        **dict.fromkeys(("replace", "sub", "split"), settings("n=1; count=1; maxsplit=1")),
        **dict.fromkeys(("cdf", "sf", "pmf", "ppf"), settings("loc=-1|1")),
        "CubicSpline": settings('bc_type="natural"'),
    },
    SIBLINGS,
    takes_columns=True,
)
