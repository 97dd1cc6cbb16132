"""Which sections a report has, by its kind of outcome."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from pycal.calibration.proportional_odds import has_parallel_slopes
from pycal.report import binary, levels, means, summary
from pycal.report.contents import model_table, residuals
from pycal.report.headings import HEADINGS, SUMMARIES
from pycal.report.request import Request
from pycal.report.section import Section, attempt

Plan = dict[str, Callable[[Request], Section]]


def sections_of(request: Request, group: Any, models: Mapping[str, Request]) -> dict[str, Section]:
    """Every section that suits the outcome, by name, in the order in which it is shown."""
    plan: Plan = {}
    if models:
        plan["models"] = lambda _: summary.by_model(models)
    if group is not None:
        plan["groups"] = partial(summary.by_group, group=group)
    plan |= {"binary": _for_binary, "levels": _for_levels, "means": _for_means}[request.outcome](request)
    rest = {name: attempt(*HEADINGS[name], partial(compute, request)) for name, compute in plan.items()}
    kind = "ordinal" if request.source.ordered else request.outcome
    first = attempt("Summary", SUMMARIES[kind], partial(summary.summary, request, rest.get("bootstrap")))
    return {"summary": first, **rest}


def _for_binary(request: Request) -> Plan:
    return {
        "roc": binary.roc_curve,
        "decision": binary.net_benefit,
        "model": model_table,
        "discrimination": binary.discrimination,
        "calibration": binary.line,
        "brier": binary.brier,
        "loess": binary.loess,
        "kernel": binary.kernel,
        "belt": binary.belt,
        "hosmer_lemeshow": binary.grouped_test,
        "bootstrap": binary.bootstrap,
        "residuals": residuals,
    }


def _for_levels(request: Request) -> Plan:
    source, plan = request.source, Plan()
    if source.ordered:
        plan["cuts"] = partial(levels.against_the_rest, cuts=True)
    plan["levels"] = partial(levels.against_the_rest, cuts=False)
    if source.library == "pycal" and source.ordered and has_parallel_slopes(source.fit):
        plan["proportional_odds"] = levels.parallel_slopes
    if source.model.names is not None:
        plan["model"] = model_table
    return plan | ({"residuals": residuals} if source.ordered else {})


def _for_means(request: Request) -> Plan:
    source, plan = request.source, Plan(errors=means.errors)
    if means.has_counts(request):
        plan["counts"] = means.counts
    plan["model"] = model_table
    if source.family.is_binomial:
        return plan | (
            {} if (source.outcomes % 1).any() else {"loess": binary.loess, "kernel": binary.kernel}
        )
    can_draw = source.origin is None and not source.family.kind.startswith("quasi")
    return plan | ({"residuals": residuals} if can_draw else {})
