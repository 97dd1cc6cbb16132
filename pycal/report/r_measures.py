"""R code for what no single R function gives. It goes on from the ``y`` and ``p`` of a report's setup."""

from collections.abc import Mapping

import numpy as np

from pycal.adapters.source import Source
from pycal.report import r_code, r_model
from pycal.report.r_literals import r_numbers, r_string, r_strings, template
from pycal.report.request import Request


def on_each(request: Request, code: str) -> str:
    """Code for one row per observation."""
    return f"with(each, {{\n{code}\n}})" if request.is_grouped else code


def _definitions(request: Request) -> str:
    """Defines ``summary_of(i)``, the table of measures for the observations ``i``."""
    kept = "3:4" if request.outcome == "levels" and not request.source.ordered else "TRUE"
    resampling = template("resampling", ROUNDS=request.rounds, SEED=request.seed)
    return f"{resampling}\n{template(f'of_{request.outcome}', KEPT=kept, LINE=template('line'))}"


def summary_call(request: Request, corrected: bool) -> str:
    lines = [_definitions(request)]
    if corrected and request.outcome == "binary":
        lines.append("# The corrected values are those of the bootstrap section")
    elif corrected and (refit := _refit(request)):
        lines += [refit, template("optimism", ROUNDS=request.rounds, SEED=request.seed)]
        return "\n".join([*lines, "found <- summary_of(seq_along(y))", "cbind(found, found - optimism)"])
    elif corrected:
        lines.append("# The corrected values need refits of this model, for which no R code is written")
    return on_each(request, "\n".join([*lines, "summary_of(seq_along(y))"]))


def _refit(request: Request) -> str:
    """Defines ``refit(i)``, the predictions for all observations of a fit to those at ``i``."""
    source = request.source
    if source.names is None:
        return ""
    kind, problem = source.fit.kind.name if source.library == "pycal" else "glm", source.solution.problem
    if request.outcome == "means":
        if kind == "ols" or kind == "lrm":
            return ""
        fitter = "glm(y ~ 0 + X + offset(o), family(fit), weights = w, subset = i, control = fit$control{})"
        start = getattr(problem, "start", None)
        fitter = fitter.format(
            "" if start is None else f", start = {r_numbers(start[~np.isnan(source.solution.estimates)])}"
        )
        if r_code.estimates_theta(source):
            fitter = "MASS::glm.nb(y ~ 0 + X + offset(o), weights = w, subset = i, "
            fitter += f"link = {source.family.link.name}, init.theta = signif(fit$theta, 10))"
        return template("refit_means", FITTER=fitter)
    if problem.offset is not None:
        return ""
    if kind == "polr":
        return template("refit_polr")
    if kind == "vglm":
        return template("refit_vglm", FAMILY=r_model.vglm_family(source.fit, constrained=False))
    return template("refit_lrm") if kind == "lrm" else ""


def groups_call(request: Request, names: list[str]) -> str:
    last = f"do.call(rbind, lapply({r_strings(names)}, function(name) summary_of(which(g == name))))"
    return on_each(request, f"# g holds the group of each element of y\n{_definitions(request)}\n{last}")


def models_call(requests: Mapping[str, Request]) -> str:
    parts = [
        f"# {r_string(name)}\nlocal({{\n{r_code.setup(request)}\n{summary_call(request, False)}\n}})"
        for name, request in requests.items()
    ]
    return "rbind(\n" + ",\n".join(parts) + "\n)"


def counts_call(theta: float | None) -> str:
    zero, variance = (
        ("dpois(0, p)", "p")
        if theta is None
        else (f"dnbinom(0, {theta!r}, mu = p)", f"(p + p^2 / {theta!r})")
    )
    return f"c(sum(w * (y == 0)), sum(w * {zero}), weighted.mean((y - p)^2 / {variance}, w))"


def odds_call(source: Source) -> str:
    kind, problem = source.fit.kind.name, source.solution.problem
    link = {
        "polr": getattr(problem, "method", ""),
        "lrm": "logistic",
        "orm": getattr(problem, "link", ""),
    }.get(kind)
    if kind == "vglm" and source.fit.family == "cumulative":
        link = problem.layout.link.removesuffix("link")  # type: ignore[attr-defined]
        link = {"cloglog": "loglog"}.get(link, link) if problem.layout.reverse else link  # type: ignore[attr-defined]
    if kind == "orm":
        link = {"cloglog": "loglog", "loglog": "cloglog"}.get(str(link), link)
    densities = {
        "logistic": "q * (1 - q)",
        "logit": "q * (1 - q)",
        "probit": "dnorm(qnorm(q))",
        "cauchit": "dcauchy(qcauchy(q))",
        "cloglog": "-(1 - q) * log(1 - q)",
        "loglog": "-q * log(q)",
    }
    if link not in densities:
        return "# No R code is written for the score test of this family"
    columns = {"vglm": 'model.matrix(fit, type = "lm")', "polr": "model.matrix(fit)"}.get(kind, "fit$x")
    return template("odds", COLUMNS=columns, DENSITY=densities[link])
