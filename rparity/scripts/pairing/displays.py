"""Pairing what two scripts print or display: objects as objects, and the rest by their words."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from rparity.audit.findings import Place
from rparity.objects import Fit
from rparity.printed.flatten import size_of
from rparity.printed.lines import Line, Number
from rparity.printed.lists import filled_in
from rparity.printed.matching import Matching
from rparity.printed.numbers import allow_stopping_error, is_telling
from rparity.printed.stated import restated, unsaid
from rparity.printed.verdicts import unconfirmed
from rparity.printed.wording import chosen_apart
from rparity.scripts.outcome import Outcome
from rparity.scripts.pairing.deliveries import Delivery, of_object, of_text
from rparity.scripts.pairing.held import held_numbers, held_objects
from rparity.scripts.pairing.items import Item
from rparity.scripts.pairing.judge import Judge
from rparity.scripts.pairing.partners import Partners
from rparity.scripts.pairing.printouts import MOST_NUMBERS, Printouts, by_owner, name_of
from rparity.scripts.pairing.shown import MOST_FLATTENED, Side, unfolded
from rparity.scripts.pairing.sources import Texts
from rparity.scripts.pairing.titles import mistitled
from rparity.scripts.pairing.variables import Variables

TOO_MANY = f"R prints more than {MOST_NUMBERS:,} numbers. Write them to a file."


class Displays:
    """After ``pair``, ``spare`` are the port's objects that no printout of R's accounts for."""

    def __init__(
        self, judge: Judge, printouts: Printouts, r: Outcome, port: Outcome, converged: Outcome | None
    ) -> None:
        self._judge, self._printouts = judge, printouts
        theirs, ours = printouts.authors
        self._r, self._port = Side(r, theirs, judge), Side(port, ours, None)
        is_alike = converged and len(converged.shown) == len(r.shown)
        self._tight = Side(converged, theirs, None) if converged and is_alike else None
        for number, item in self._r.items.items():
            if self._tight and number in self._tight.items:
                item.converged = self._tight.items[number].load
        self._text = printouts.lines(0, self._r.texts())
        self._printed = {name for each in port.statements if "print" in each.calls for name in each.reads}
        self.compared_variables: set[str] = set()
        self._taken: set[Number] = set()
        self._partnered: dict[Item, Item] = {}
        self.spare: list[Item] = list(self._port.items.values())

    @cached_property
    def _port_text(self) -> list[Line]:
        return self._printouts.lines(1, self._port.texts())

    @property
    def has_results(self) -> bool:
        return bool(self._r.items) or any(not number.fixed for line in self._text for number in line.numbers)

    def pair(self, variables: Variables) -> None:
        if not (self._r.items or self._text):
            return
        self._judge_sentences()
        partners = self._pair_objects()
        for item, paired in partners.paired.items():
            self._judge.record(item, paired.port, paired.how)
        left, free = self._r.besides(partners.paired), self._port.besides(partners.taken)
        if matching := self._pair_numbers(left, free, variables):
            self._pair_lesser_parts(partners, matching.unexplained)
            self._taken = {match.port for match in matching.matches if match.port and not match.r.optional}
        self._partnered = {paired.port: item for item, paired in partners.paired.items()}
        agreeing = {item: port for port, item in self._partnered.items() if self._judge.agrees(item, port)}
        for match in mistitled(
            self._r, self._port, self._port_text, matching.matches if matching else (), agreeing
        ):
            name, place = self._r.items[match.r.owner].name, self._r.shown[match.r.owner].place
            self._printouts.record(f"{name}.title", place, [match], [], self._place_of)

    def _judge_sentences(self) -> None:
        """Those that R prints on a condition, and that the port's code does not have."""
        theirs, ours = (author.choices for author in self._printouts.authors)
        chosen = [line for line in self._text if line.text in theirs and not (line.choices or line.numbers)]
        doubts = dict(unconfirmed(chosen, self._port_text, theirs, ours)) if chosen else {}
        for line in chosen:
            if line in doubts:
                name, place = self._judge.unique(name_of(line)), self._r.shown[line.owner].place
                self._judge.leave(name, place, f"{doubts[line]} Use R's words: {line.text}")
            else:
                self._judge.notes.append(
                    f'Not compared: "{line.text}" (R chose this sentence, and the port has no such choice)'
                )

    def results(self) -> list[tuple[Item, Texts]]:
        """R's objects, each with its printout."""
        tight = self._tight.shown if self._tight else {}
        return [
            (item, (self._r.shown[number].text, tight[number].text if tight else ""))
            for number, item in self._r.items.items()
        ]

    def deliveries(self, partnered: Mapping[Item, Item]) -> Iterator[Delivery]:
        """``partnered`` gives the variable of R's that an object of the port's stands for."""
        port, partnered = self._port, {**partnered, **self._partnered}
        lines = defaultdict(list)
        for line in self._port_text:
            lines[line.owner].append(line)
        # An object that was paired by its words has been read as lines once, and is read anew here.
        used = defaultdict(set)
        for number in self._taken:
            used[number.owner].add((number.value, number.name))
        for owner, shown in port.shown.items():
            yield from (of_text(line, shown.place, self._taken) for line in lines[owner])
            if item := port.items.get(owner):
                yield from of_object(item, self._printouts.authors[1], partnered.get(item), used[owner])

    def _pair_lesser_parts(self, partners: Partners, unexplained: Sequence[Number]) -> None:
        """What the port's object lacks of R's test or model, the port may print beside it."""
        theirs, names = [], {}
        for number, item in self._r.items.items():
            if unexplained and item in partners.paired and isinstance(item.value, Fit):
                found = self._judge.parts(item, partners.paired[item].port)
                lacking = (part.name for part in found if part.status == "optional")
                theirs += self._r.lesser_parts(
                    number, (name.removeprefix(f"{item.name}.") for name in lacking)
                )
                names[number] = f"{item.name}.printed"
        free = set(unexplained)
        ours = [line for line in self._port_text if not free.isdisjoint(line.numbers)]
        tolerances = {number: self._printouts.tolerance_of(name) for number, name in names.items()}
        matches = self._printouts.match(theirs, ours, [], tolerances).matches if theirs else []
        for owner, own in by_owner(match for match in matches if match.port in free).items():
            self._printouts.record(names[owner], self._r.shown[owner].place, own, [], self._place_of)

    def _pair_objects(self) -> Partners:
        judge, r = self._judge, self._r
        wanted = [
            item
            for item in r.items.values()
            if size_of(item.value) != 1 or isinstance(item.value, Fit | Mapping)
        ]
        # Only a variable that each side displays once is known by its name.
        once = (
            [item for item in side if sum(o.key == item.key for o in side) == 1]
            for side in (wanted, self.spare)
        )
        partners = Partners(judge, *once, in_order=True)
        partners.by_name()
        partners.wanted, partners.offered = wanted, self.spare
        partners.by_value()
        agreeing = {
            item: paired.port for item, paired in partners.paired.items() if judge.agrees(item, paired.port)
        }
        if len(agreeing) == len(wanted):
            return partners
        theirs, ours = self._settled_by_words(agreeing)
        for item in theirs & partners.paired.keys():
            partners.taken.remove(partners.paired.pop(item).port)
        partners.wanted = [item for item in wanted if item not in theirs]
        partners.offered = [item for item in self.spare if item not in ours]
        partners.as_leftovers()
        # Where nothing differs but parts are missing, the port may print those by themselves.
        for item, paired in list(partners.paired.items()):
            differs = any(
                part.wrong or (part.size and not part.agrees) for part in judge.needed(item, paired.port)
            )
            is_small = size_of(unfolded(item.value, needed=True)) <= MOST_FLATTENED
            if is_small and not differs and not judge.agrees(item, paired.port):
                partners.taken.remove(partners.paired.pop(item).port)
        return partners

    def _settled_by_words(self, agreeing: Mapping[Item, Item]) -> tuple[set[Item], set[Item]]:
        """The objects of either side that the other has whole in another layout, or as text."""
        r, port = self._r, self._port
        theirs = [*self._text, *r.flattened(r.besides(agreeing), needed=True)]
        ours = [*self._port_text, *port.flattened(port.besides(set(agreeing.values())), needed=False)]
        if sum(len(line.numbers) for line in theirs) > MOST_NUMBERS:
            return set(), set()
        spare = port.flattened(port.items.keys() - port.besides(set(agreeing.values())), needed=False)
        matching = self._printouts.match(
            theirs, ours, spare, defaultdict(lambda: self._judge.settings.tolerance)
        )
        with_more = {number.owner for number in matching.unexplained if is_telling(number)}
        settled: tuple[set[Item], set[Item]] = set(), set()
        for owner, matches in by_owner(matching.matches).items():
            used = {match.port.owner for match in matches if match.port} & port.items.keys()
            if any(match.status != "agree" for match in matches):
                continue
            if item := r.items.get(owner):
                # Words cannot tell that a table has a row too many, or its rows in the wrong order.
                strict = {
                    n
                    for n in used
                    if n in with_more or item.sorted_by is not None or port.items[n].kind == item.kind
                }
                is_split = len(used) > 1 and item.sorted_by is None and isinstance(item.value, Fit)
                if not is_split and any(self._judge.overlap(item, port.items[n]) >= 0.5 for n in strict):
                    continue
                if any(item.kind != port.items[n].kind and item.shares_elements(port.items[n]) for n in used):
                    continue
                settled[0].add(item)
            settled[1].update(port.items[number] for number in used - with_more)
        return settled

    def _pair_numbers(self, left: list[int], free: list[int], variables: Variables) -> Matching | None:
        judge, r, port = self._judge, self._r, self._port
        theirs = [*self._text, *r.flattened(left, needed=True)]
        ours = [*self._port_text, *port.flattened(free, needed=False)]
        groups = self._groups(theirs, left)
        if sum(len(line.numbers) for line in theirs) > MOST_NUMBERS:
            for name, owners in groups.items():
                judge.leave(name, r.shown[owners[0]].place, TOO_MANY)
            return None
        spare = port.flattened(port.items.keys() - free, needed=False) if theirs else []
        spare += self._printouts.lines(1, port.remarks()) if self._text else []
        tolerances = {
            owner: self._printouts.tolerance_of(name) for name, owners in groups.items() for owner in owners
        }
        self._allow_stopping_error(theirs, left)
        matching = self._printouts.match(theirs, ours, spare, tolerances)
        matches, found = matching.matches, by_owner(matching.matches)
        used = {match.port.owner for match in matches if match.port}
        self.spare = [port.items[number] for number in free if number not in used]
        # What the port holds can stand for what it does not print, unless it prints something else instead.
        is_quiet = all(number.owner in port.items.keys() & used for number in matching.unexplained)
        lost = [r.items[n] for n in left if all(match.status == "missing" for match in found.get(n, ()))]
        held = held_objects(judge, lost, variables, by_value=is_quiet)
        self.compared_variables = {
            item.key for item, paired in held.items() if paired.how in ("name", "settings")
        }
        if is_quiet:
            prints = any(match.port and match.port.line.statement for match in matches)
            matches = [match for match in matches if r.items.get(match.r.owner) not in held]
            found = by_owner(held_numbers(matches, variables, tolerances, self._printed if prints else None))
        words = defaultdict(list)
        for judged in self._printouts.words(theirs, ours, spare, matching.matches):
            words[judged[0].owner].append(judged)
        unexplained = matching.unexplained
        listed = ((line, filled_in(line, unexplained)) for line in self._text)
        for line, other, why in (
            *((line, other, "The port lists what R does not.") for line, other in listed if other),
            *restated(self._text, self._port_text),
            *chosen_apart(self._text, self._port_text),
        ):
            name, place = judge.unique(name_of(line)), r.shown[line.owner].place
            self._printouts.record(name, place, [], [(line, "differ", other, why)], self._place_of)
        for other in unsaid(self._text, self._port_text, self._printouts.authors[0].choices):
            said_in_r, why = Line("", 0), "R prints this on a condition, which does not hold."
            self._printouts.record(
                judge.unique(name_of(other)), None, [], [(said_in_r, "differ", other, why)], self._place_of
            )
        for owner in sorted(words.keys() - {owner for owners in groups.values() for owner in owners}):
            groups[judge.unique(name_of(words[owner][0][0]))] = [owner]
        for name, owners in groups.items():
            own = [match for owner in owners for match in found.get(owner, ()) if not match.r.quoted]
            said = [line for owner in owners for line in words.get(owner, ())]
            item, place = r.items.get(owners[0]), r.shown[owners[0]].place
            if item and item in held:
                judge.record(item, held[item].port, held[item].how)
            elif own or said:
                self._printouts.record(name, place, own, said, self._place_of)
            elif item and (size_of(unfolded(item.value, needed=True)) or not is_quiet):
                judge.leave(name, place, "The port displays nothing like it.", item.value)
        return matching

    def _place_of(self, owner: int) -> Place | None:
        return self._port.shown[owner].place if owner in self._port.shown else None

    def _groups(self, lines: Sequence[Line], left: Sequence[int]) -> dict[str, list[int]]:
        """The results, which are each object and each statement's text, with their printouts' numbers."""
        groups = {self._r.items[number].name: [number] for number in left}
        names: dict[tuple[Place | None, str], str] = {}
        for line in lines:
            owners = {number.owner for number in line.numbers if not number.fixed} or (
                {line.owner} if line.choices else set()
            )
            for owner in sorted(owners - self._r.items.keys()):
                statement = self._r.shown[owner].place, self._r.shown[owner].code
                if statement not in names:
                    names[statement] = self._judge.unique(name_of(line))
                groups.setdefault(names[statement], []).append(owner)
        return {
            name: list(dict.fromkeys(owners))
            for name, owners in sorted(groups.items(), key=lambda group: group[1][0])
        }

    def _allow_stopping_error(self, lines: Sequence[Line], left: Sequence[int]) -> None:
        """A number is known no better than R's own stopping rule keeps it."""
        if (tight := self._tight) is None or not tight.items.keys() >= set(left):
            return
        again = [*self._printouts.lines(0, tight.texts()), *tight.flattened(left, needed=True)]
        allow_stopping_error(
            *([number for line in side for number in line.numbers] for side in (lines, again))
        )
