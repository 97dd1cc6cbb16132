"""The port's printed numbers, found by their values and by their labels."""

import bisect
import math
from collections import defaultdict
from collections.abc import Sequence

from rparity.compare.tolerance import Tolerance
from rparity.printed.lines import Number

_MOST_CANDIDATES = 200


def score(r: Number, port: Number) -> float:
    few, many = sorted((r.labels, port.labels), key=len)
    return sum(min(weight, many[word]) for word, weight in few.items() if word in many)


class Pool:
    def __init__(self, numbers: Sequence[Number]) -> None:
        self.order = {number: position for position, number in enumerate(numbers)}
        self._odd = [number for number in numbers if not math.isfinite(number.value) or number.bound]
        self._by_place: dict[float, list[Number]] = defaultdict(list)
        for number in sorted((n for n in numbers if math.isfinite(n.value)), key=lambda number: number.value):
            self._by_place[10.0 ** math.ceil(math.log10(number.place)) if number.place else 0.0].append(
                number
            )
        self._by_label: dict[str, list[Number]] = defaultdict(list)
        for number in numbers:
            for word in number.labels:
                self._by_label[word].append(number)
        self._has_percent = any(number.percent for number in numbers)

    def near(self, r: Number, tolerance: Tolerance) -> set[Number]:
        found = set(self._odd[:_MOST_CANDIDATES])
        # A partner is sought by its labels too, where its value may be another or is that of many.
        by_labels = bool(r.unit or r.bound) or not math.isfinite(r.value)
        scales = (1.0, 0.01) if r.percent else (1.0, 100.0) if self._has_percent else (1.0,)
        for scale in scales if math.isfinite(r.value) else ():
            for place, numbers in self._by_place.items():
                reach = (
                    max(place, scale * (r.place + tolerance.atol + 10**-tolerance.digits * abs(r.value)))
                    + scale * r.slack
                )
                start, end = (
                    bisect.bisect(numbers, scale * r.value + side * reach, key=lambda n: n.value)
                    for side in (-1.01, 1.01)
                )
                found.update(numbers[max(0, start - 1) : min(end, start + _MOST_CANDIDATES)])
                by_labels |= end - start > _MOST_CANDIDATES
        return found | self.alike(r) if by_labels or len(self._odd) > _MOST_CANDIDATES else found

    def alike(self, r: Number) -> set[Number]:
        """The numbers that share R's rarest labels."""
        found: set[Number] = set()
        for numbers in sorted((self._by_label.get(word, []) for word in r.labels), key=len):
            if len(found) + len(numbers) > _MOST_CANDIDATES and found:
                break
            found.update(numbers[: 10 * _MOST_CANDIDATES])
        return found
