"""The interval that R prints with a test, where the port prints none."""

from collections.abc import Iterable

from rparity.printed.lines import Line, Number
from rparity.printed.pool import Pool
from rparity.printed.printout import RECOGNISED, are_equal
from rparity.scripts.pairing.deliveries import Delivery
from rparity.scripts.pairing.judge import Judge
from rparity.scripts.pairing.sources import Source

_LIMITS = ("conf_low", "conf_high")
_ALL_BUT_THIS = "The port prints all the other numbers of R's test, but not its interval."


def _is_among(value: float, numbers: Pool) -> bool:
    """With either sign, since the port may take the groups in the other order."""
    signed = (Number(each, f"{each:.7g}", Line("", 0), 0) for each in (value, -value))
    return any(are_equal(r, port) for r in signed for port in numbers.near(r, RECOGNISED))


def judge_intervals(judge: Judge, sources: Iterable[Source], printed: Iterable[Delivery]) -> None:
    """A port that quotes a test may leave the interval out. One that copies all the rest has lost it."""
    numbers = Pool([number for each in printed for number in each.numbers])
    verdicts = {finding.name: finding.verdict for finding in judge.findings}
    for source in sources:
        limits = [quote.value for quote in source.quotes if quote.key in _LIMITS]
        name = f"{source.name}.conf_int"
        is_judged = not verdicts.keys().isdisjoint(f"{source.name}.{key}" for key in ("conf_int", *_LIMITS))
        is_printed = limits and "confidence interval" in source.printed and source.fit.main == ("p_value",)
        if not is_printed or is_judged or any(_is_among(limit, numbers) for limit in limits):
            continue
        others = {quote.value for quote in source.quotes if quote.key not in _LIMITS}
        if len(others) > 2 and all(_is_among(value, numbers) for value in others):
            judge.leave(name, source.place, _ALL_BUT_THIS, limits)
        elif verdicts.get(source.name) == "agree":
            judge.notes.append(f"Not compared: {name} (the port does not print it)")
