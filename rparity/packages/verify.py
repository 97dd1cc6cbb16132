"""Holding a port to the captured calls, function by function."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import cached_property
from textwrap import indent

from rparity.audit.coverage import counted
from rparity.audit.findings import Audit, Explanation, Finding, Section
from rparity.compare.tolerance import Tolerance
from rparity.packages.capture import FULL, not_kept
from rparity.packages.captures import Call, Function
from rparity.packages.causes import explain, place_of
from rparity.packages.fitting import fitted
from rparity.packages.judge import Outcome
from rparity.packages.literals import r_call
from rparity.packages.port import Port, as_python
from rparity.packages.trial import Trial
from rparity.scripts.settings import as_setting

_LONGEST_CODE = 3000
_CUT = "... (--report has it whole)"


@dataclass
class Verification:
    """One function's calls, put to the port. A difference in one of the ``notable`` calls is shown too."""

    port: Port
    function: Function
    timeout: float
    notable: Sequence[Call] = ()

    @cached_property
    def _first(self) -> Trial:
        return Trial(self.port, self.function.name, self.function.calls, self.timeout)

    @cached_property
    def _fitted(self) -> tuple[Trial, list[Outcome]]:
        return fitted(self._first)

    @property
    def trial(self) -> Trial:
        return self._fitted[0]

    @property
    def outcomes(self) -> list[Outcome]:
        return self._fitted[1]

    def _with(self, verdict: str) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if outcome.verdict == verdict]

    @cached_property
    def status(self) -> str:
        """A function counts as called only by calls that can be judged."""
        name, signatures = self.function.name, self.port.captures.signatures
        methods = {call.method for call in self.function.calls}
        partners = [self.port.partner(name, method) for method in methods or {name}]
        if not methods:
            partners += [self.port.partner(name, m) for m, each in signatures.items() if each.generic == name]
        unwritten = (isinstance(outcome.raised, NotImplementedError) for outcome in self.outcomes)
        if not any(partners) or (methods and all(unwritten)):
            return "not ported"
        if self._with("differ"):
            return "differ"
        if not all(self.port.partner(name, method) for method in self.trial.answering):
            return "not ported"
        return "agree" if self._compared and not self._with("unchecked") else "never called"

    @property
    def _compared(self) -> int:
        """An empty vector is an answer. The NULL of a function that is called for its effects is none."""
        return sum(o.size or (o.call.error is None and o.call.value.type != "NULL") for o in self.outcomes)

    @cached_property
    def smallest(self) -> Outcome:
        """Of the differing calls. One that R answered says more than one that it refused."""
        return min(
            self._with("differ"), key=lambda outcome: (outcome.call.error is not None, outcome.call.size)
        )

    @cached_property
    def explanations(self) -> list[Explanation]:
        return explain(self.trial, self.outcomes, self.smallest) if self.finding.verdict == "differ" else []

    @cached_property
    def finding(self) -> Finding:
        name, settings = self.function.name, self.port.settings
        if rule := self._rule("ignore"):
            return Finding(name, "waived", reason=rule)
        partner = next(filter(None, map(self._first.partner, self.function.calls)), None)
        place = place_of(partner.function) if partner else None
        if self.status in ("not ported", "never called"):
            signature = self.port.captures.signatures[name]
            if signature.generic == "print" and not signature.exported:
                return Finding(name, "waived", reason=f"{self.status}; a print method only shows a result")
            return Finding(
                name, "unchecked", detail=f"{self.status}: {self._why_unchecked()}", port_place=place
            )
        tolerance, reason = self.trial.rules.tolerance(name) or (Tolerance(), "")
        digits = min((o.digits for o in self.outcomes if o.digits is not None), default=None)
        finding = Finding(
            name, "agree", digits, tolerance, reason=reason, size=self._compared, port_place=place
        )
        if self.status == "agree":
            return finding
        finding = replace(finding, port_value=self.smallest.port_value, r_value=self.smallest.r_value)
        if (deviation := settings.rule("deviations", name)) and self._within(deviation.tolerance):
            return replace(finding, deviation=True, reason=deviation.reason, detail=self.smallest.detail)
        share = f"{len(self._with('differ'))} of {counted(len(self.outcomes), 'call')}"
        lines = [self.described(self.smallest, f"{share} differ. The smallest")]
        others = (o for o in self._with("differ") if o.call in self.notable and o is not self.smallest)
        lines += [f"  Also {in_r(o.call)[:200]}: {o.detail.splitlines()[0]}" for o in others]
        return replace(finding, verdict="differ", detail="\n".join(lines))

    def _rule(self, table: str) -> str | None:
        """R's names have dots, so an entry for ``as`` must not reach ``as.money`` as if that were a part."""
        rule = self.port.settings.rule(table, self.function.name)
        return rule.reason if rule and fnmatchcase(self.function.name, rule.pattern) else None

    def _within(self, limit: Tolerance | None) -> bool:
        if limit is None:
            return True
        settings = self.port.settings
        rules = tuple(
            replace(r, table="tolerances") for r in settings.rules if r.table == "deviations" and r.tolerance
        )
        looser = replace(self.port, settings=replace(settings, rules=(*rules, *settings.rules), used=set()))
        outcomes = replace(self.trial, port=looser).run([outcome.call for outcome in self._with("differ")])
        return all(outcome.verdict == "agree" for outcome in outcomes)

    def _why_unchecked(self) -> str:
        name = self.function.name
        if self.status == "not ported" and not self._with("agree"):
            return (
                f"the port has no working {as_python(name)}. Write it, or set "
                f"{as_setting('pairs', name, port='...')} or {as_setting('ignore', name)}."
            )
        if unchecked := self._with("unchecked"):
            return f"{counted(len(unchecked), 'call')} could not be judged. {unchecked[0].detail}"
        if self.function.calls:
            return "R gave NULL each time, so there was nothing to compare."
        advice = "Call it in a test, an example or a script for --run, and capture again."
        return (
            f"no call was captured{f' ({not_kept(self.function)})' * bool(self.function.skipped)}. {advice}"
        )

    def described(self, outcome: Outcome, lead: str = "The call") -> str:
        """The difference, and the call in both languages."""
        codes = {"R": in_r(outcome.call), "Python": self.trial.as_python(outcome.call)}
        lines = (
            f"{language + ':':<8}{code if len(code) <= _LONGEST_CODE else code[:200] + _CUT}"
            for language, code in codes.items()
            if code
        )
        detail = (
            outcome.detail
            if outcome.detail.startswith(self.function.name)
            else f"{self.function.name}   {outcome.detail}"
        )
        return f"{detail}\n  {lead}, from {outcome.call.origin}:\n" + indent("\n".join(lines), "    ")

    def notes(self) -> Iterator[str]:
        name = self.function.name
        if self.finding.verdict not in ("agree", "differ"):
            return
        for partner in {p.name: p for p in map(self.trial.partner, self.function.calls) if p}.values():
            given = {each for call in self.function.calls for each, _ in call.arguments}
            pairs = (f"{theirs} as {ours}" for theirs, ours in partner.by_position.items() if theirs in given)
            if not partner.method and (text := ", ".join(pairs)):
                yield f"{name}: by their positions, R's arguments were passed {text}."
        for key, form in self.trial.forms.items():
            if form != self._first.forms[key]:
                yield f"{name}: the port could not take {key[1]} in the usual form, so it got {form}."
        if all(call.error is not None for call in self.function.calls):
            yield f"{name}: R refused every captured call, so only its refusals were checked."
        if self.function.skipped[FULL]:
            yield f"{name}: {self.function.skipped[FULL]:,} calls beyond the limit are not checked."


def in_r(call: Call) -> str:
    code = r_call(call.function, call.arguments)
    if isinstance(call.state, int):
        return f"set.seed({call.state}); {code}"
    return code if call.state is None else f"{code}  # from the generator's state in the captures"


def verify(port: Port, timeout: float) -> Audit:
    captures = port.captures
    verifications = [Verification(port, function, timeout) for function in captures.functions.values()]
    return audit_of(f"The port against the calls of {captures.name}", port, verifications, "captured")


def audit_of(title: str, port: Port, verifications: Sequence[Verification], source: str) -> Audit:
    captures = port.captures
    findings = tuple(each.finding for each in verifications)
    differing = [each for each in verifications if each.finding.verdict == "differ"]
    calls = sum(len(each.function.calls) for each in verifications)
    section = Section(
        captures.name,
        counted(calls, "call"),
        findings,
        "\n".join(in_r(each.smallest.call) for each in differing),
        source,
        environment=captures.environment,
        port_code="\n".join(each.trial.as_python(each.smallest.call) for each in differing),
        explanations=tuple(explanation for each in differing for explanation in each.explanations),
        notes=tuple(note for each in verifications for note in each.notes()),
    )
    statuses: Mapping[str, str] = {
        each.function.name: "agree" if each.finding.verdict == "agree" else each.status
        for each in verifications
    }
    skipped = sum(each.function.skipped.total() for each in verifications)
    notes = [f"{counted(calls, 'call')} of {counted(len(verifications), 'function')} ({source})."]
    notes += [f"{counted(skipped, 'call')} that R made could not be kept, and went unchecked."] * bool(
        skipped
    )
    return Audit(title, (section,), (*notes, *port.settings.notes()), functions=statuses)
