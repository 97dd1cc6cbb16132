"""Pairing the variables of two scripts."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from functools import partial

import pandas as pd

from rparity.objects import Opaque, pair_names, particular, without_incomplete_rows
from rparity.printed.words import words_of
from rparity.scripts.outcome import Outcome, Variable
from rparity.scripts.pairing.items import Item
from rparity.scripts.pairing.judge import Judge
from rparity.scripts.pairing.partners import Partners

_MOST_LISTED = 40


def _items(
    variables: Mapping[str, Variable], results: set[str], converged: Outcome | None
) -> dict[str, Item]:
    tight = converged.variables if converged else {}
    return {
        name: Item(
            name,
            partial(getattr, held, "value"),
            name,
            place=held.place,
            final=name in results,
            sources=held.sources,
            as_read=held.as_read,
            sorted_by=held.sorted_by if name in results else None,
            converged=partial(getattr, tight[name], "value") if name in tight else None,
        )
        for name, held in variables.items()
    }


class Variables:
    """``also_results`` says whether R delivers anything besides its variables."""

    def __init__(
        self, judge: Judge, r: Outcome, port: Outcome, converged: Outcome | None, *, also_results: bool
    ) -> None:
        self._judge, self._outcomes = judge, (r, port)
        results = {
            name for name, held in r.variables.items() if held.role == "result" and held.value is not None
        }
        if not (results or also_results):
            # A script that only sets values down has nothing else to be judged by.
            results = {name for name, held in r.variables.items() if held.role == "constant"}
        finals = {name for name, held in port.variables.items() if held.role == "result"}
        in_order = sorted(r.variables.items(), key=lambda entry: entry[1].place.line if entry[1].place else 0)
        self.r, self.port = _items(dict(in_order), results, converged), _items(port.variables, finals, None)
        self.named = self._by_name()
        self.partners = Partners(judge, [item for item in self.r.values() if item.final], [])

    def _by_name(self) -> dict[str, tuple[Item, str]]:
        renaming = self._judge.settings.renaming(self.r, self.port)
        named = {name: (self.port[ours], "settings") for ours, name in renaming.items()}
        free = {name: item for name, item in self.port.items() if name not in renaming}
        for spell in (str, lambda name: name.replace(".", "_")):
            named |= {
                name: (free.pop(spell(name)), "name")
                for name in self.r
                if name not in named and spell(name) in free
            }
        theirs, ours = [name for name in self.r if name not in named], list(free)
        for i, j in pair_names(ours, theirs).items():
            # X and x are seldom one thing.
            if len(theirs[i]) > 1 or self.r[theirs[i]].final:
                named[theirs[i]] = free[ours[j]], "name"
        return named

    def pair(self, displayed: Sequence[Item]) -> None:
        """``displayed`` are the port's displayed objects that no printout of R's accounts for."""
        judge, partners = self._judge, self.partners
        partners.wanted = [item for item in partners.wanted if not self._is_waived(item)]
        partners.offered = [*self.port.values(), *displayed]
        for name, (port, how) in self.named.items():
            if (r := self.r[name]) in partners.wanted and (
                how == "settings" or not isinstance(port.value, Opaque)
            ):
                partners.pair(r, port, how)
            elif not r.final and judge.are_comparable(r, port):
                # It may still be the partner of an equal result, but it needs no other explanation.
                port.final = False
        partners.search()
        for r in partners.wanted:
            if paired := partners.paired.get(r):
                judge.record(r, paired.port, paired.how)
            else:
                judge.leave(r.name, r.place, self._problem(r), r.value, r.key)

    def _problem(self, r: Item) -> str:
        if isinstance(r.value, Opaque):
            return f"rparity cannot read an object of class {r.value.kind}."
        if r.name in self.named:
            port = self.named[r.name][0]
            return f"The port's {port.name} is of class {port.value.kind}, which rparity cannot read."
        return "The port has no variable of this name or value."

    def _is_waived(self, r: Item) -> bool:
        if self._judge.settings.rule("ignore", r.name):
            self._judge.leave(r.name, r.place, "")
            return True
        return False

    def judge_context(self, done: set[str]) -> None:
        """Compare what is no result, wherever the port has a like thing under the same name."""
        judge, (in_r, in_port) = self._judge, self._outcomes
        self.named |= self._by_headings()
        for name, (port, how) in self.named.items():
            if (r := self.r[name]).final or name in done:
                continue
            if isinstance(r.value, pd.DataFrame) and isinstance(port.value, pd.DataFrame):
                # R's functions drop incomplete rows by themselves, where a port often does so first.
                r = replace(r, load=partial(without_incomplete_rows, port.value, r.value), converged=None)
            if rule := judge.settings.rule("ignore", name):
                reason = rule.reason
            elif "working" in (in_r.variables[name].role, in_port.variables[port.name].role):
                reason = "a loop's working value"
            elif not judge.are_comparable(r, port):
                reason = next((part.reason for part in judge.parts(r, port) if part.reason), "unlike things")
            else:
                reason = "" if how == "settings" else self._other_thing(r, port, how)
            if reason:
                judge.notes.append(f"Not compared: {name} ({reason})")
            else:
                judge.record(r, port, how, context=True)
        used = {port for port, _ in self.named.values()} | {
            item.whole or item for item in self.partners.taken
        }
        for side, names in (
            ("R", [name for name, item in self.r.items() if name not in self.named and not item.final]),
            ("the port", [name for name, item in self.port.items() if item not in used]),
        ):
            more = f" and {len(names) - _MOST_LISTED} more" * (len(names) > _MOST_LISTED)
            judge.notes += [f"Only in {side}: {', '.join(names[:_MOST_LISTED])}{more}"] * bool(names)

    def _by_headings(self) -> dict[str, tuple[Item, str]]:
        """A table or list on the way has a like partner in the only other that has its size and headings."""
        taken = {port for port, _ in self.named.values()} | {
            item.whole or item for item in self.partners.taken
        }
        groups: dict[Hashable, tuple[list[Item], list[Item]]] = defaultdict(lambda: ([], []))
        theirs = (item for name, item in self.r.items() if name not in self.named and not item.final)
        for side, items in enumerate((theirs, (item for item in self.port.values() if item not in taken))):
            for item in items:
                if isinstance(value := item.value, pd.DataFrame | dict) and len(value.keys()) > 1:
                    labels = [
                        *value.keys(),
                        *filter(None, value.index.names if hasattr(value, "index") else ()),
                    ]
                    groups[len(value), frozenset(words_of(str(label)) for label in labels)][side].append(item)
        return {r[0].name: (port[0], "headings") for r, port in groups.values() if len(r) == len(port) == 1}

    def _other_thing(self, r: Item, port: Item, how: str) -> str:
        """Why two values of one name are different stages of the work, if that can be shown."""
        judge = self._judge
        if all(
            part.agrees
            for part in judge.parts(r, port)
            if part.status == "compared" and part.pairing != "leftover"
        ):
            return ""
        if isinstance(r.value, str) and isinstance(port.value, str) and not r.value.isalnum():
            return "a path, formula or title, which each side spells in its own way"
        if how == "headings" and not any(p.agrees and particular(p.r) for p in judge.parts(r, port)):
            return f"the port's {port.name} has its headings, but none of its values"
        is_rich = r.probes.size > 0 or isinstance(r.value, pd.DataFrame)
        for other in self.r.values() if is_rich else ():
            if other.name not in self.named and port.may_hold(other) and judge.agrees(other, port):
                return f"the port's is what R calls {other.name}"
        partnered = {item for item, _ in self.named.values()}
        for other in self.port.values() if is_rich else ():
            if other not in partnered and other.may_hold(r) and judge.agrees(r, other):
                return f"the port calls it {other.name}"
        return ""
