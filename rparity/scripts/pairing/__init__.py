"""Accounting for every result of an R script: finding its partner in the port, and judging the two."""

from rparity.scripts.outcome import Outcome
from rparity.scripts.pairing.context import judge_context
from rparity.scripts.pairing.displays import Displays
from rparity.scripts.pairing.files import judge_files
from rparity.scripts.pairing.judge import Judge
from rparity.scripts.pairing.printouts import Printouts
from rparity.scripts.pairing.quoted import judge_quotes
from rparity.scripts.pairing.variables import Variables
from rparity.scripts.settings import Settings


def judge_outcomes(r: Outcome, port: Outcome, settings: Settings, converged: Outcome | None = None) -> Judge:
    """The findings and notes on two runs. ``converged`` is a rerun of R with its solvers tightened."""
    judge = Judge(settings, r, port)
    printouts = Printouts(judge, r, port)
    displays = Displays(judge, printouts, r, port, converged)
    variables = Variables(judge, r, port, converged, also_results=bool(r.written) or displays.has_results)
    judge_files(judge, r, port, converged, printouts)
    displays.pair(variables)
    variables.pair(displays.spare)
    results = [*displays.results(), *((item, ("", "")) for item in variables.r.values() if item.final)]
    judge_quotes(
        judge, printouts, results, displays.deliveries(variables.partnered()), variables.deliveries()
    )
    judge_context(judge, variables, r, port, displays.compared_variables)
    return judge
