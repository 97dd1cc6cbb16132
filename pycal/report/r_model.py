"""The call in R that repeats a fit."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from pycal.adapters.pycal_fits import from_fit
from pycal.formula.arguments import CONSTANTS
from pycal.formula.contrasts import contrast_coding
from pycal.formula.labels import name_label
from pycal.formula.parser import parse_expression, parse_formula
from pycal.formula.syntax import Name
from pycal.formula.vectors import as_numbers
from pycal.models.linear.glm_nb import NegativeBinomialFit
from pycal.models.linear.irls import GlmProblem
from pycal.models.rms.newton import USUAL
from pycal.models.vglm.setup import read_family
from pycal.numerics.families import Family
from pycal.protocol.fit import Fit
from pycal.report.r_literals import r_matrix, r_numbers, r_string, r_strings, r_value

_LIBRARIES = {
    "lme4": r"<- g?lmer",
    "glmmTMB": r"<- glmmTMB",
    "splines": r"(?<![\w.:])(ns|bs)\(",
    "rms": r"(?<![\w.:])(lrm|ols|orm|rcs|pol|lsp|scored|catg)\(|%ia%",
    "VGAM": r"(?<![\w.:])(vglm|sm\.\w+)\(",
    "emmeans": r"(?<![\w.:])inverse\(",
    "car": r"(?<![\w.:])contr\.[TSH][a-z]",
}
# The names under which R must be given what came as arrays.
_VECTORS = {"weights": "w", "offset": "o", "subset": "keep", "etastart": "eta0", "mustart": "mu0"}
_MOST_RUNS_WRITTEN = 500
RMS = ("lrm", "ols", "orm")


def outcome_column(formula: str) -> str | None:
    """The column on a formula's left, unless that side is an expression."""
    left, _ = parse_formula(formula)
    return left.name if isinstance(left, Name) else None


def model_setup(fit: Fit) -> list[str]:
    """The fit's own call, after the lines that it needs."""
    if fit.call is None:
        return ['stop("This model was refitted to a response that is not in its data.")']
    spec, response, options = fit.design.spec, fit.design.response, fit.call.options
    lines = ["# d is the data frame that the model was fitted to"]
    lines += [
        f"{name_label(name)} <- {r_value(value)}" for name, value in spec.memory.get(CONSTANTS, {}).items()
    ]
    if response and response.kind == "factor" and (name := outcome_column(fit.formula)) is not None:
        column = f"d[[{r_string(name)}]]"
        ordered = ", ordered = TRUE" * (fit.solution.problem.family is None and from_fit(fit).ordered)
        lines.append(f"{column} <- factor({column}, {r_strings(response.levels)}{ordered})")
    by_row = {name: _by_row(fit, name, options[name], lines) for name in _VECTORS if name in options}
    function, settings = _function(fit)
    formula, offsets = fit.formula + _subtracted(fit), _offsets(fit)
    if function in (*RMS, "MASS::polr") and "offset" in by_row:
        offsets.append(f"offset({by_row.pop('offset')})")
        formula += f" + {offsets[-1]}"
    arguments = [formula, "data = d", *settings, *(f"{name} = {value}" for name, value in by_row.items())]
    lines.append(call := f"fit <- {function}({', '.join(arguments)})")
    if function == "lrm" and offsets:
        lines += [
            "# rms leaves the offset out of its predictions",
            f"offset_of <- function(rows) with(rows, {' + '.join(offsets)})",
            "used <- match(names(fit$linear.predictors), rownames(d))",
            "fit$linear.predictors <- fit$linear.predictors + offset_of(d)[used]",
        ]
    return [*(f"library({name})" for name, used in _LIBRARIES.items() if re.search(used, call)), *lines]


def _subtracted(fit: Fit) -> str:
    """A dot is written out without the variables taken from it, though their gaps drop rows."""
    terms = fit.design.spec.parsed
    unused = set(range(1, len(terms.variables))) - {*terms.used, *terms.offsets}
    labels = (terms.variables[position].text for position in sorted(unused))
    return "".join(f" - {label}" for label in labels if fit.design.missing.get(label))


def _offsets(fit: Fit) -> list[str]:
    terms = fit.design.spec.parsed
    return [terms.variables[position].text for position in terms.offsets]


def _function(fit: Any) -> tuple[str, list[str]]:
    """R's function for a fit, and the arguments that do not go by row."""
    problem, options = fit.solution.problem, fit.call.options
    if fit.kind.name in RMS:
        settings = ["x = TRUE", "y = TRUE", *["normwt = TRUE"] * bool(options.get("normwt"))]
        settings += [
            f"{name} = {options[name]!r}"
            for name, usual in USUAL._asdict().items()
            if options.get(name, usual) != usual
        ]
        settings += [f"family = {r_string(fit.family)}"] if fit.kind.name == "orm" else []
        if fit.penalty:
            factors = ", ".join(
                f"{name.replace('_', '.')} = {float(value)!r}" for name, value in fit.penalty.items()
            )
            settings.append(f"penalty = list({factors})")
        if "penalty_matrix" in options:
            settings.append(f"penalty.matrix = {r_matrix(np.atleast_2d(options['penalty_matrix']))}")
        return fit.kind.name, settings
    settings = [f"contrasts = list({', '.join(_contrasts(fit))})"] if options.get("contrasts") else []
    if fit.kind.name == "lmer":
        return "lmer", [f"REML = {str(fit.reml).upper()}", *settings]
    if fit.kind.name == "glmer":
        family = [f"family = {family_call(problem.family)}"] * ("family" in options)
        return "glmer" if family else "glmer.nb", [*family, f"nAGQ = {problem.nodes}", *settings]
    if fit.kind.name == "glmm_tmb":
        name = {"beta": "beta_family"}.get(problem.distribution.name, problem.distribution.name)
        settings += [f"ziformula = {fit.zero_design.spec.formula}"]
        settings += [f"dispformula = {fit.spread_design.spec.formula}"] * problem.distribution.has_dispersion
        return "glmmTMB", [f"family = {name}({r_string(problem.family.link.name)})", *settings]
    if fit.kind.name == "polr":
        # By default polr stops at about five digits.
        exact = ["Hess = TRUE", "control = list(reltol = 1e-15, maxit = 1000)"]
        return "MASS::polr", [f"method = {r_string(problem.method)}", *exact, *settings]
    if fit.kind.name == "vglm":
        given = {name: options[name] for name in ("epsilon", "maxit", "criterion", "crit") if name in options}
        settings += [
            f"{name} = {r_string(v) if isinstance(v, str) else repr(float(v))}" for name, v in given.items()
        ]
        if rules := options.get("constraints"):
            matrices = (
                f"{r_string(term)} = {r_matrix(np.reshape(rule, (len(rule), -1)))}"
                for term, rule in rules.items()
            )
            settings.append(f"constraints = list({', '.join(matrices)})")
        return "vglm", [f"family = {vglm_family(fit)}", *settings]
    if isinstance(problem, GlmProblem):
        settings += [] if problem.start is None else [f"start = {r_numbers(problem.start)}"]
        if (problem.epsilon, problem.maxit) != (GlmProblem.epsilon, GlmProblem.maxit):
            settings.append(f"control = glm.control({problem.epsilon!r}, {problem.maxit})")
    if isinstance(fit, NegativeBinomialFit):
        settings += [] if fit.init_theta is None else [f"init.theta = {float(fit.init_theta)!r}"]
        return "MASS::glm.nb", [f"link = {problem.family.link.name}", *settings]
    return "glm", [f"family = {family_call(problem.family)}", *settings]


def kind_of_levels(fit: Any) -> str:
    """A few words on a model of several levels."""
    if fit.kind.name == "vglm":
        return f"vglm, {vglm_family(fit)}"
    link = (
        fit.solution.problem.method
        if fit.kind.name == "polr"
        else fit.family
        if fit.kind.name == "orm"
        else "logistic"
    )
    return f"ordinal, {fit.kind.name}, {link}"


def vglm_family(fit: Any, *, constrained: bool = True) -> str:
    """Unless ``constrained``, it leaves the sharing of slopes to a list of constraints."""
    layout, options = fit.solution.problem.layout, fit.call.options
    name, given = read_family(options["family"], parallel=options.get("parallel"), zero=options.get("zero"))
    settings = [f"refLevel = {layout.reference + 1}"]
    if layout.name != "multinomial":
        settings = [f"link = {r_string(layout.link)}", f"reverse = {str(layout.reverse).upper()}"]
    if constrained and (parallel := name == "propodds" or given.get("parallel")):
        if isinstance(parallel, str):
            left, _, right = parallel.rpartition("~")
            shared = "FALSE" if left.strip().startswith("F") else "TRUE"
            settings.append(f"parallel = {shared} ~ {parse_expression(right).text}")
        elif isinstance(parallel, bool | np.bool_):
            settings.append("parallel = TRUE")
        else:
            settings.append(f"parallel = TRUE ~ {' + '.join(parallel)} - 1")
    if constrained and (zero := given.get("zero")) is not None:
        zero = np.ravel(zero)
        settings.append(f"zero = {r_strings(zero.tolist()) if zero.dtype.kind == 'U' else r_numbers(zero)}")
    return f"{layout.name}({', '.join(settings)})"


def _by_row(fit: Fit, name: str, given: Any, lines: list[str]) -> str:
    """An argument that has a value for each row. An array is only named, unless it is a short subset."""
    table = fit.design.used_rows.table()
    if isinstance(given, str):
        return name_label(given) if given in table else parse_expression(given).text
    if name == "subset":
        rows = np.flatnonzero(as_numbers(table.lined_up(given, name), name, missing=True) == 1) + 1
        if len(runs := np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1)) <= _MOST_RUNS_WRITTEN:
            written = ", ".join(f"{run[0]}:{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
            return f"seq_len(nrow(d)) %in% c({written})"
    vector = _VECTORS[name]
    lines.append(f"# {vector} is the vector that was given as {name}, in the order of the rows of d")
    if vector not in table:
        return vector
    # R would take the column of that name.
    lines.append(f".{vector} <- {vector}")
    return f".{vector}"


def _contrasts(fit: Fit) -> Iterable[str]:
    spec = fit.design.spec
    for position, shape in zip(spec.parsed.used, spec.shapes, strict=True):
        if shape.contrast:
            node = spec.parsed.variables[position]
            coding = contrast_coding(shape.contrast, shape.labels, node.text)
            name = r_string(node.name if isinstance(node, Name) else node.text)
            yield f"{name} = {r_matrix(coding.dense(len(shape.labels)), coding.suffixes)}"


def family_call(family: Family) -> str:
    name = family.link.name
    link = f"power({name[3:]})" if name.startswith("mu^") else r_string(name)
    if family.theta is not None:
        return f"MASS::negative.binomial({family.theta!r}, {link})"
    return f"{family.kind}({link}{f', {r_string(family.variance_name)}' * (family.kind == 'quasi')})"
