"""A traced value as its columns and parts, each summed up so that its like on the other side can be found."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from rparity.compare.vectors import Vector
from rparity.experiments.side import Note
from rparity.objects import Fit, parts
from rparity.objects.likeness import vector_of

_MOST_PARTS = 200
_MOST_DEPTH = 3
_PROBES = 9
_FEW = 30


def folded(name: object) -> str:
    return re.sub(r"[\W_]", "", str(name).lower())


@dataclass(frozen=True, eq=False)
class Atom:
    """A vector of ``size`` elements. Its ``summary`` ignores their order, and those that are missing.

    An estimate is a part of a fit or a few fractions, which a solver may have left a little off.
    """

    note: Note
    label: str
    size: int
    key: tuple[str, int]
    summary: np.ndarray
    is_column: bool = False
    is_estimate: bool = False

    @property
    def is_particular(self) -> bool:
        return bool(np.any(self.summary.round(3) != self.summary))


def _summed_up(vector: Vector) -> tuple[tuple[str, int], np.ndarray] | None:
    values = vector.take(~vector.missing).values
    if vector.kind == "objects" or not len(values):
        return None
    if vector.kind == "text":
        # Each language words its labels in its own way, so only the sizes of the groups count.
        numbers = np.bincount(pd.factorize(values)[0]).astype(float)
    else:
        numbers = np.real(values.view("int64") if vector.kind == "times" else values).astype(float)
    numbers = np.sort(np.nan_to_num(numbers, posinf=1e100, neginf=-1e100))
    probes = numbers[np.linspace(0, len(numbers) - 1, _PROBES).astype(int)]
    summary = np.append(probes, [np.abs(numbers).sum(), np.abs(numbers - probes[_PROBES // 2]).sum()])
    return (vector.kind, len(values)), summary


def atoms_of(note: Note, value: Any, label: str, depth: int = 0) -> Iterator[Atom]:
    if isinstance(value, Fit | pd.DataFrame | dict) or (isinstance(value, list) and vector_of(value) is None):
        inside = value.quantities if isinstance(value, Fit) else parts(value)
        for name, part in list(inside.items())[:_MOST_PARTS] if depth < _MOST_DEPTH else ():
            for atom in atoms_of(note, part, folded(name), depth + 1):
                yield replace(
                    atom,
                    is_column=isinstance(value, pd.DataFrame),
                    is_estimate=atom.is_estimate or isinstance(value, Fit),
                )
    elif (vector := vector_of(value)) is not None and (found := _summed_up(vector)):
        yield Atom(note, label, len(vector), *found, is_estimate=len(vector) <= _FEW and not vector.is_whole)


def numbers_of(atoms: Iterable[Atom]) -> set[str]:
    """Some of each one's elements, to ten digits. A short vector gives them all."""
    return {f"{number:.10g}" for atom in atoms for number in atom.summary[:_PROBES]}


class Pool:
    """Atoms, among which others are looked up. Two agree if they are within ``gap`` of each other."""

    def __init__(self, gap: float, atoms: Iterable[Atom] = ()) -> None:
        self._gap = gap
        self._summaries: dict[tuple[str, int], list[np.ndarray]] = defaultdict(list)
        for atom in atoms:
            self.add(atom)

    def add(self, atom: Atom) -> None:
        if not self.has(atom, 0.0):
            self._summaries[atom.key].append(atom.summary)

    def has(self, atom: Atom, gap: float | None = None) -> bool:
        if not (known := self._summaries.get(atom.key)):
            return False
        scale = np.abs(atom.summary) + 1e-6 * np.abs(atom.summary).max()
        allowed = (self._gap if gap is None else gap) * scale
        return bool((np.abs(np.array(known) - atom.summary) <= allowed).all(axis=1).any())
