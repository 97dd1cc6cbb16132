"""Strategies for R formulas over columns that you name."""

from collections.abc import Sequence

from hypothesis import strategies as st

# In a template, {x} and {z} are numeric columns, {g} and {h} categorical ones, and {b} a logical one.
TRANSFORMS = (
    "I({x}^2)",
    "log(abs({x}) + 1)",
    "sqrt(abs({x}))",
    "exp(-abs({x})/2)",
    "I({x} * {z} - 1e-4)",
    "I(-{x}**2/(1 + {z}^2))",
    "I({x} > 0.5)",
    "I({x} <= {z} | !({z} < 1) & {x} != 2)",
    "pmin({x}, {z}, 1)",
    "ifelse({x} > 1, {z}, 0)",
    "round({x}, 1)",
    "scale({x})",
    "scale({x}, center = FALSE)",
    "poly({x}, 2, raw = TRUE)",
    "poly({x}, 2)",
    "splines::ns({x}, df = 3)",
    "splines::bs({x}, df = 5)",
    "splines::bs({x}, 3, degree = 1)",
    "cut({x}, c(-Inf, 0.5, 1.5, Inf))",
    "cbind({x}, square = {z}^2)",
    "factor({g})",
    "as.factor({g})",
    "ordered({g})",
    "relevel(factor({g}, ordered = FALSE), ref = 2)",
    "C(factor({g}), sum)",
    "C(factor({g}), contr.helmert)",
    "C(factor({g}), treatment, base = 2)",
    "interaction({g}, {h})",
    "as.numeric({b})",
    "I(!{b})",
    "factor({b})",
)


def variables(
    numeric: Sequence[str],
    factors: Sequence[str] = (),
    logical: Sequence[str] = (),
    *,
    transforms: Sequence[str] = TRANSFORMS,
) -> st.SearchStrategy[str]:
    """One variable of a formula: a column, or one of the ``transforms`` that the columns suit.

    Names are used as they are written, so put backticks around unusual ones.
    """
    slots = {"x": numeric, "z": numeric, "g": factors, "h": factors, "b": logical}
    fillers = st.fixed_dictionaries({slot: st.sampled_from(names) for slot, names in slots.items() if names})
    suitable = [
        t for t in transforms if all(names or f"{{{slot}}}" not in t for slot, names in slots.items())
    ]
    columns = st.sampled_from([*numeric, *factors, *logical])
    return columns | st.builds(str.format_map, st.sampled_from(suitable), fillers) if suitable else columns


@st.composite
def _expressions(draw: st.DrawFn, leaves: list[str]) -> str:
    if len(leaves) == 1:
        return leaves[0]
    split = draw(st.integers(1, len(leaves) - 1))
    operator = draw(st.sampled_from(["+", "+", "+", "*", "*", ":", ":", "/", "-", "%in%"]))
    text = f"{draw(_expressions(leaves[:split]))} {operator} {draw(_expressions(leaves[split:]))}"
    return draw(st.sampled_from(["{}", "{}", "({})", "({})", "(({})^2)", "(({})^3)"])).format(text)


@st.composite
def formulas(
    draw: st.DrawFn,
    numeric: Sequence[str],
    factors: Sequence[str] = (),
    logical: Sequence[str] = (),
    *,
    response: str = "",
    transforms: Sequence[str] = TRANSFORMS,
    max_variables: int = 4,
    intercept: bool | None = None,
) -> str:
    """The text of a formula that joins ``variables`` with R's operators. ``intercept=None`` varies it."""
    choices = variables(numeric, factors, logical, transforms=transforms)
    leaves = [draw(choices) for _ in range(draw(st.integers(1, max_variables)))]
    # Variables that recur are what tests marginality and the order of terms.
    leaves += draw(st.lists(st.sampled_from(leaves), max_size=2))
    right = draw(_expressions(leaves))
    kept, removed = ["{}", "{}", "{}", "1 + {}"], ["0 + {}", "{} - 1", "-1 + {}", "{} + 0"]
    forms = kept * 2 + removed if intercept is None else kept if intercept else removed
    return f"{response} ~ {draw(st.sampled_from(forms)).format(right)}".lstrip()
