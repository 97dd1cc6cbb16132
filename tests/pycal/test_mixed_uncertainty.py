"""Mixed models: the errors of predictions, glmmTMB's intervals and components, and the bootstrap."""

import numpy as np
import pytest

import pycal
from pycal.errors import DataError
from rparity import assert_parity
from rparity.suites.mixed.samples import grouped

pytestmark = pytest.mark.filterwarnings("ignore:boundary|package version")

DATA = grouped(11, 20, 15)
NEW = DATA.head(6).assign(g=["g1", "g2", "other", "g1", "new", "other"], h=range(6))
# R's default optimisers stop at about four digits.
DIGITS = 3.5


@pytest.fixture(scope="module")
def counts():
    return pycal.glmm_tmb("sparse ~ x + f + (x | g) + (1 | h)", DATA, "nbinom2", "~ z + f", "~ x")


@pytest.fixture
def counts_in_r(r):
    return r(
        """library(glmmTMB)
        fit <- glmmTMB(sparse ~ x + f + (x | g) + (1 | h), d, nbinom2, ~ z + f, ~ x)
        both <- function(type, ...) unname(do.call(cbind, predict(fit, new, type = type, se.fit = TRUE, ...)))
        types <- c("link", "response", "conditional", "zprob", "zlink", "disp")
        means <- function(...) data.frame(emmeans::emmeans(fit, "f", type = "response", data = d, ...))[-1]
        list(
          predictions = sapply(types, both, allow.new.levels = TRUE, simplify = FALSE),
          population = both("response", re.form = NA), limits = confint(fit),
          zi_tests = as.matrix(car::Anova(fit, component = "zi")),
          means = means(), zi = means(component = "zi")
        )""",
        d=DATA,
        new=NEW,
    )


def test_glmm_tmb_predicts_each_type_with_its_error(counts, counts_in_r):
    for kind, expected in counts_in_r["predictions"].items():
        found = counts.predict(NEW, kind, allow_new_levels=True, se_fit=True)
        assert_parity(found.to_numpy(), expected, digits=DIGITS)
    found = counts.predict(NEW, "response", re_form="~0", se_fit=True)
    assert_parity(found.to_numpy(), counts_in_r["population"], digits=DIGITS)


def test_glmm_tmb_has_intervals_for_every_part(counts, counts_in_r):
    assert_parity(counts.confint(), counts_in_r["limits"], digits=DIGITS, floor=0.01)
    assert list(counts.confint("x").index) == ["x"]


def test_the_extra_zeros_have_their_own_tests_and_means(counts, counts_in_r):
    assert_parity(pycal.anova(counts, type=2, component="zi"), counts_in_r["zi_tests"], digits=DIGITS)
    for component, name in (("cond", "means"), ("zi", "zi")):
        means = pycal.emmeans(counts, "f", type="response", component=component).table
        assert_parity(means.iloc[:, 1:], counts_in_r[name], digits=DIGITS)
    with pytest.raises(DataError, match="component='zi' is not available for a lm fit"):
        pycal.emmeans(pycal.lm("y ~ f", DATA), "f", component="zi")


def test_a_plain_gaussian_glmm_tmb_has_means_with_t_intervals(r):
    expected = r("summary(emmeans::emmeans(glmmTMB::glmmTMB(y ~ f, d), 'f', data = d))$lower.CL", d=DATA)
    assert_parity(
        pycal.emmeans(pycal.glmm_tmb("y ~ f", DATA), "f").table["lower.CL"].to_numpy(), expected, digits=5
    )


@pytest.mark.parametrize("re_form", [None, "~0"])
def test_glmer_predicts_with_errors(r, re_form):
    expected = r(
        f"""fit <- lme4::glmer(count ~ x + offset(o) + (x | g), d, poisson)
        unname(do.call(cbind, suppressWarnings(predict(
          fit, new, type = "response", re.form = {re_form or "NULL"}, se.fit = TRUE, allow.new.levels = TRUE
        ))))""",
        d=DATA,
        new=NEW,
    )
    fit = pycal.glmer("count ~ x + offset(o) + (x | g)", DATA, "poisson")
    found = fit.predict(NEW, "response", re_form=re_form, allow_new_levels=True, se_fit=True)
    assert_parity(found.to_numpy(), expected, digits=DIGITS)


def test_errors_of_predictions_with_several_terms_solve_the_mixed_model_equations(r):
    errors = r(
        """library(lme4)
        fit <- lmer(y ~ x + (x || g) + (1 | h), d, weights = w)
        B <- as.matrix(cbind(getME(fit, "Z") %*% getME(fit, "Lambda"), getME(fit, "X")))
        penalty <- diag(rep(1:0, c(ncol(B) - 2, 2)))
        exact <- sigma(fit) * sqrt(rowSums(B * t(solve(crossprod(B, d$w * B) + penalty, t(B)))))
        list(exact = unname(exact), own = unname(predict(fit, se.fit = TRUE)$se.fit))""",
        d=DATA,
    )
    fit = pycal.lmer("y ~ x + (x || g) + (1 | h)", DATA, weights="w")
    for rows in (None, DATA):
        assert_parity(fit.predict(rows, se_fit=True)["se_fit"].to_numpy(), errors["exact"], digits=4)
    assert np.abs(errors["own"] / errors["exact"] - 1).max() > 0.2


def test_the_bootstrap_is_lme4s_seed_for_seed(r):
    expected = r(
        """library(lme4)
        set.seed(3)
        list(
          limits = unclass(suppressMessages(confint(lmer(y ~ x + (x | g), d), method = "boot", nsim = 50))),
          draws = bootMer(glmer(cbind(won, trials - won) ~ x + (1 | g), d, binomial), fixef, 5, 3)$t
        )""",
        d=DATA,
    )
    limits = pycal.lmer("y ~ x + (x | g)", DATA).confint(method="boot", nsim=50, seed=3)
    assert_parity(limits, expected["limits"], digits=DIGITS, floor=0.1)
    fit = pycal.glmer("cbind(won, trials - won) ~ x + (1 | g)", DATA)
    assert_parity(fit.bootstrap(lambda each: each.coefficients, 5, 3), expected["draws"], digits=DIGITS)
