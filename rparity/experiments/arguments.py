"""Other arguments for a call, in either language."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from rparity.experiments.calls import Argument, Call, Change, Edit, Parameter
from rparity.experiments.slices import ACTING

# The ranks of changes. The other side's code suggests the first.
SUGGESTED, USUAL, POSSIBLE, UNLIKELY = 0.0, 1.0, 2.0, 3.0
_NUMBER = re.compile(r"-?\d*\.?\d+(?:e-?\d+)?L?")
_READS = re.compile(r"(read|scan)[_.].*|fread")
# These change how a function works or what form its answer takes, and no number.
_MECHANICAL = re.compile(
    r".*(verbose|disp|trace|quiet|silent|warn|copy|inplace|engine|check|overwrite|n_jobs|parallel|progress|show"
    r"|plot|keepdims|full_output|retall|retbins|return_|low_memory|memory_map|cache|validate|subok|warm_start"
    r"|as_index|ignore_index|verify|suffix|dtype|layout).*|out|simplify|USE\.NAMES|errors"
)

_KEPT_PARTS = ("x", "y", "qr", "model", "names")
_FEW_UNUSED = 4
# The other side's settings: each name, its value, and whether the script spelled it out.
Offered = Sequence[tuple[str, str, bool]]


@dataclass(frozen=True)
class Dialect:
    """How a language spells an argument, its two truth values, a list, and the other's ``constants``.

    ``usual`` lists settings that no signature reveals, or that often matter, by the function's name. Those
    under ``""`` are for any function that has such parameters.
    """

    equals: str
    truth: tuple[str, str]
    listing: str
    constants: Mapping[str, str]
    usual: Mapping[str, Sequence[Mapping[str, str]]]
    siblings: Sequence[Sequence[str]] = ()
    takes_columns: bool = False

    def from_other(self, value: str) -> str | None:
        """A value of the other language in this one, or None if it is no constant."""
        if _NUMBER.fullmatch(value):
            return value.removesuffix("L")
        if re.fullmatch(r""""[^"\\]*"|'[^'\\"]*'""", value):
            return f'"{value[1:-1]}"'
        if listed := re.fullmatch(r"(?:c\(|\[)(.*)[)\]]", value, re.DOTALL):
            parts = [self.from_other(part.strip()) for part in listed[1].split(",")]
            return None if None in parts else self.listing.format(", ".join(map(str, parts)))
        return self.constants.get(value)


def settings(text: str) -> list[dict[str, str]]:
    """A table's entry, read.

    >>> settings('ddof=0|1; tol=1e-9 & solver="cg"')
    [{'ddof': '0'}, {'ddof': '1'}, {'tol': '1e-9', 'solver': '"cg"'}]
    """
    found = []
    for entry in text.split(";"):
        (name, values), *more = (part.strip().split("=", 1) for part in entry.split("&"))
        found += [{name: value, **dict(more)} for value in values.split("|")]
    return found


def are_alike(one: str, other: str) -> bool:
    """Whether two names share a word or its start, as ``correct`` and ``correction`` do."""
    ours, theirs = (re.findall(r"[a-z0-9]+", name.lower()) for name in (one, other))
    return any(a == b or (min(len(a), len(b)) > 3 and a[:4] == b[:4]) for a in ours for b in theirs)


def _bare(value: str) -> str:
    return value.strip("\"'")


def with_settings(call: Call, values: Mapping[str, str], rank: float, equals: str) -> Change | None:
    """The change that gives a call these arguments, unless it has them."""
    source, given = call.source, {argument.name: argument for argument in call.arguments}
    quote = "'" if source.text.count("'") > source.text.count('"') else '"'
    # Before Python 3.12, code inside an f-string must use the other quote.
    line = source.text[source.text.rfind("\n", 0, call.start) + 1 : call.start]
    if inside := re.search(r"""\bf(["'])(?:(?!\1).)*$""", line):
        quote = "'" if inside[1] == '"' else '"'
    defaults = {parameter.name: parameter.default for parameter in call.parameters}
    edits, notes = list[Edit](), []
    after = call.arguments[-1].end if call.arguments else call.end - 1
    for name, value in values.items():
        old = call.value_of(given[name]) if name in given else defaults.get(name, "")
        if _bare(old) == _bare(value):
            continue
        value = value.replace('"', quote)
        if name not in given:
            comma = ", " * bool(call.arguments or edits)
            edits.append(Edit(source, after, after, f"{comma}{name}{equals}{value}"))
        else:
            edits.append(Edit(source, given[name].value, given[name].end, value))
            notes.append(f"in place of {name}{equals}{old}")
    subject = call.end, next(iter(values))
    return (
        Change(tuple(edits), (call.start, call.end), rank, ", ".join(notes), subject=subject)
        if edits
        else None
    )


def _without(call: Call, argument: Argument, rank: float, equals: str) -> Change:
    position = call.arguments.index(argument)
    if position:
        start, end = call.arguments[position - 1].end, argument.end
    else:
        start, end = argument.start, call.arguments[1].start if call.arguments[1:] else call.end - 1
    note = f"without {argument.name}{equals}{call.value_of(argument)}"
    edits = (Edit(call.source, start, end, ""),)
    return Change(edits, (call.start, call.end), rank, note, subject=(call.end, argument.name))


def _offered(others: Sequence[Call], dialect: Dialect) -> Offered:
    found = []
    for call in others:
        given = {argument.name: call.value_of(argument) for argument in call.arguments}
        for name, value in ({p.name: p.default for p in call.parameters} | given).items():
            if (spelled := dialect.from_other(value)) is not None:
                found.append((name, spelled, name in given))
        # Some functions say by their names what others take as an argument, as left_join does.
        words = [call.function, *(value for value in given.values() if value.isidentifier())]
        found += [("", f'"{word}"', False) for word in words]
    return found


def _values(parameter: Parameter, now: str, offered: Offered) -> Iterator[tuple[str, float]]:
    for choice in parameter.choices:
        if choice.startswith('"'):
            is_suggested = any(are_alike(choice, value) for _, value, _ in offered)
            yield choice, SUGGESTED + 0.5 if is_suggested else USUAL + 0.5
        else:
            is_suggested = any(len(name) > 1 and are_alike(parameter.name, name) for name, _, _ in offered)
            yield choice, SUGGESTED + 0.5 if is_suggested else POSSIBLE
    if re.fullmatch(r"\d", now):
        yield from (
            (str(number), POSSIBLE + 0.4) for number in dict.fromkeys((int(now) + 1, int(now) - 1, 1))
        )
    for name, value, is_given in offered:
        are_numbers = bool(_NUMBER.fullmatch(now) and _NUMBER.fullmatch(value))
        if (
            len(name) > 1
            and are_alike(parameter.name, name)
            and (is_given or are_numbers or value[0] == now[:1] == '"')
        ):
            yield value, SUGGESTED + 0.5 * (not is_given)
        elif are_numbers and is_given and ("." in now) == ("." in value):
            yield value, POSSIBLE + 0.5
        # A confidence level on one side is an alpha on the other.
        words = set(re.split(r"[._ ]", f"{name} {parameter.name}"))
        if are_numbers and 0 < float(value) < 1 and {"alpha", "level"} <= words:
            yield f"{1 - float(value):.6g}", SUGGESTED


def _columns(call: Call, others: Sequence[Call]) -> Iterator[tuple[Mapping[str, str], float]]:
    """A column that R's call takes and the port's leaves out, such as weights, by its name or its values."""
    given = {argument.name for argument in call.arguments}
    unused = [p for p in call.parameters if p.default in ("None", "") and p.name not in (*given, "**")]
    unused = [parameter for parameter in unused if not _MECHANICAL.fullmatch(parameter.name)]
    is_short = sum(bool(parameter.default) for parameter in unused) <= _FEW_UNUSED
    code = " ".join(map(call.value_of, call.arguments))
    bare = re.sub(r""""[^"]*"|'[^']*'""", "", code)
    tables = list(dict.fromkeys(re.findall(r"(?<![\w.])[A-Za-z_]\w*+(?!\()", bare)))
    for other, argument in [(one, argument) for one in others for argument in one.arguments]:
        if not (column := re.fullmatch(r"(log\()?(?:\w+\$)?([a-z]\w*)\)?", other.value_of(argument))):
            continue
        is_new = not re.search(rf"\b{column[2]}\b", code)
        for parameter in unused if column[2] not in tables else ():
            values = [f'{table}["{column[2]}"]' for table in tables[:2]]
            values = [f"np.log({value})" for value in values] if column[1] else values
            own = [column[2]] * bool(re.search(rf"[\n (]{column[2]}(?: = |[,)])", call.source.text))
            if are_alike(parameter.name, argument.name) or are_alike(parameter.name, column[2]):
                yield from (({parameter.name: v}, USUAL) for v in (*own, *values, f'"{column[2]}"'))
            elif is_new and parameter.default and (call.function == "fit" or is_short):
                yield from (({parameter.name: value}, POSSIBLE + 0.3) for value in (own or values)[:1])


def _usual(call: Call, offered: Offered, dialect: Dialect) -> Iterator[tuple[Mapping[str, str], float]]:
    known = {*(parameter.name for parameter in call.parameters), *(given.name for given in call.arguments)}
    # A name that is a switch in one function may take a number in another.
    numeric = {p.name for p in call.parameters if set(dialect.truth).isdisjoint((p.default, *p.choices))}
    own = dialect.usual.get(call.function, ())
    for values in (*own, *dialect.usual[""]):
        is_misread = any(value in dialect.truth and name in numeric for name, value in values.items())
        if (values in own and "**" in known) or (
            values.keys() <= known and (values in own or not is_misread)
        ):
            words = [value for value in values.values() if value.startswith('"')]
            is_named = any(are_alike(word, other) for word in words for _, other, _ in offered)
            yield values, USUAL - 0.3 * is_named + 0.6 * (len(values) > 1)


def other_arguments(call: Call, others: Sequence[Call], dialect: Dialect) -> Iterator[Change]:
    """Each other value of each argument, and the call without each that it can spare."""
    if ACTING.fullmatch(call.function):
        return
    parameters = {parameter.name: parameter for parameter in call.parameters}
    given = {argument.name: argument for argument in call.arguments}
    reads = bool(_READS.fullmatch(call.function))
    offered = _offered(
        [other for other in others if bool(_READS.fullmatch(other.function)) == reads], dialect
    )
    tried = [
        *_usual(call, offered, dialect),
        *(_columns(call, others) if dialect.takes_columns and not reads else ()),
    ]
    for name in {**given, **parameters}:
        parameter, argument = parameters.get(name, Parameter(name)), given.get(name)
        if name in ("", "**") or _MECHANICAL.fullmatch(name) or (reads and parameter.required):
            continue
        now = call.value_of(argument) if argument else parameter.default
        if name in _KEPT_PARTS and now in dialect.truth:
            continue
        is_constant = now in dialect.truth or dialect.from_other(now) is not None
        if now in dialect.truth:
            parameter = replace(parameter, choices=(*dialect.truth, *parameter.choices))
        siblings = (
            f'"{other}"'
            for group in dialect.siblings
            if _bare(now) != now and _bare(now) in group
            for other in group
        )
        parameter = replace(parameter, choices=(*parameter.choices, *siblings))
        for value, rank in _values(parameter, now, offered) if is_constant or not argument else ():
            if argument and rank <= POSSIBLE:
                tried.append(({name: value}, min(rank, USUAL + 0.2)))
            # A reader has dozens of options, of which few change a value.
            elif rank < (SUGGESTED + 0.5 if reads else UNLIKELY):
                tried.append(({name: value}, rank))
        if (
            argument
            and not parameter.required
            and (argument.start < argument.value or argument is call.arguments[-1])
        ):
            yield _without(call, argument, SUGGESTED + 0.4 if is_constant else POSSIBLE, dialect.equals)
    for values, rank in tried:
        if change := with_settings(call, values, rank, dialect.equals):
            yield change
