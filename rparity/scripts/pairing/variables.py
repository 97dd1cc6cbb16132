"""Pairing the variables of two scripts."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, partial

import numpy as np

from rparity.objects import Opaque, pair_names
from rparity.printed.reading import Author
from rparity.scripts.outcome import Outcome, Variable
from rparity.scripts.pairing.deliveries import Delivery, of_object
from rparity.scripts.pairing.items import Item
from rparity.scripts.pairing.judge import Judge
from rparity.scripts.pairing.partners import Partners
from rparity.scripts.pairing.vectors import vectors_in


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
            is_sorted=held.sorted_by is not None,
            converged=partial(getattr, tight[name], "value") if name in tight else None,
        )
        for name, held in variables.items()
    }


def _share_a_centre(ours: np.ndarray, theirs: np.ndarray) -> bool:
    """That of a difference is midway between its limits, and that of a ratio between their logarithms."""
    return any(math.isclose(centre(ours), centre(theirs), rel_tol=1e-9) for centre in (np.sum, np.prod))


class Variables:
    """``also_results`` says whether R delivers anything besides its variables."""

    def __init__(
        self, judge: Judge, r: Outcome, port: Outcome, converged: Outcome | None, *, also_results: bool
    ) -> None:
        self._judge = judge
        results = {
            name for name, held in r.variables.items() if held.role == "result" and held.value is not None
        }
        if not (results or also_results):
            # A script that only sets values down has nothing else to be judged by.
            results = {name for name, held in r.variables.items() if held.role == "constant"}
        finals = {name for name, held in port.variables.items() if held.role == "result"}
        in_order = sorted(r.variables.items(), key=lambda entry: entry[1].place.line if entry[1].place else 0)
        self.r, self.port = _items(dict(in_order), results, converged), _items(port.variables, finals, None)
        self._printed = {shown.name for shown in port.shown}
        self.named = self._by_name()
        self.partners = Partners(judge, [item for item in self.r.values() if item.final], [])

    @cached_property
    def vectors(self) -> tuple[list[Item], list[Item]]:
        """R's vectors and columns, and the port's."""
        return list(vectors_in(self.r.values())), list(vectors_in(self.port.values()))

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
                self._pair_interval(r, paired.port)
            else:
                judge.leave(r.name, r.place, self._problem(r), r.value, r.key)

    def partnered(self) -> dict[Item, Item]:
        """R's variable that each of the port's objects stands for."""
        found = {port: self.r[name] for name, (port, _) in self.named.items()}
        pairs = self.partners.paired.items()
        return found | {paired.port.whole or paired.port: r.whole or r for r, paired in pairs}

    def deliveries(self) -> Iterator[Delivery]:
        """The port's variables, in the order of the lines that set them. One that it prints counts there."""
        partnered, author = self.partnered(), Author("", ())
        placed = sorted(self.port.values(), key=lambda item: item.place.line if item.place else 0)
        for item in (item for item in placed if item.name not in self._printed or item in partnered):
            if item.final or item in partnered or isinstance(item.value, float):
                yield from of_object(item, author, partnered.get(item))

    def _pair_interval(self, r: Item, port: Item) -> None:
        """A test's interval that the port's object lacks may be a value of its own, known by its centre."""
        judge, name = self._judge, f"{r.name}.conf_int"
        part = next((p for p in judge.parts(r, port) if p.name == name and p.status == "optional"), None)
        if part is None or (theirs := Item(name, lambda: part.r, place=r.place)).numbers.size != 2:
            return
        centred = [
            Item(item.name, item.numbers.copy, place=item.place)
            for item in self.partners.unexplained
            if item.numbers.size == 2 and _share_a_centre(item.numbers, theirs.numbers)
        ]
        if centred:
            judge.record(theirs, max(centred, key=partial(judge.agrees, theirs)), "values")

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
