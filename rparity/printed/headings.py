"""A port that keeps all the headings of a table of R's but one, which may then say something else."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

from rparity.printed.lines import Match, Number
from rparity.printed.words import abbreviates, words_of

Words = Sequence[str]
_FEWEST_KEPT = 2
# Like a single letter, these say too little to be contradicted.
_VAGUE = frozenset(words_of("fit estimate value statistic result freq"))


def misnamed(
    pairs: Collection[tuple[Words, Words]], *, are_fixed: bool = False
) -> tuple[Words, Words] | None:
    """The one pair of names that are not alike, if there is just one among several.

    Names ``are_fixed`` where a reader looks for them, as in a file, or where the data supplies them.
    """
    others = [pair for pair in pairs if {*pair[0]} != {*pair[1]}]
    if len(others) != 1 or len(pairs) - 1 < (1 if are_fixed else _FEWEST_KEPT):
        return None
    theirs, ours = map(set, others[0])
    lost, new = theirs - ours, ours - theirs
    is_spelled = any(abbreviates(min(a, b, key=len), max(b, a, key=len), 2) for a in lost for b in new)
    is_vague = not are_fixed and any(
        len("".join(filter(str.isalpha, words))) < 2 or words <= _VAGUE for words in (lost, new)
    )
    return others[0] if lost and new and not (is_spelled or is_vague) else None


def misheaded(partners: Mapping[Number, Number]) -> Iterator[Match]:
    """The first number of each such column of a printout."""
    tables: dict[object, dict[tuple[Words, Words], Number]] = defaultdict(dict)
    for r, port in partners.items():
        if r.line.is_data and len(r.line.numbers) > 1 and r.name and port.name:
            tables[r.owner].setdefault((r.name, port.name), r)
    for columns in tables.values():
        if pair := misnamed(columns):
            theirs, ours = map(" ".join, pair)
            why = f"The port keeps R's other headings, and has {ours!r} for {theirs!r}."
            yield Match(columns[pair], "coarse", partners[columns[pair]], why)
