"""An R script on its bench."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from importlib.resources import files
from typing import Any

from rparity.audit.findings import Place
from rparity.experiments.arguments import USUAL, Dialect, other_arguments, settings
from rparity.experiments.bench import Bench
from rparity.experiments.calls import Argument, Call, Change, Edit, Parameter, Source
from rparity.experiments.r.tokens import Token, plain, tree_of
from rparity.experiments.side import Hints, Note, Side, outputs_of
from rparity.experiments.slices import ACTING
from rparity.sandbox.run import Remains
from rparity.scripts.outcome import Outcome, Packed, Statement
from rparity.scripts.r_record import RRecord
from rparity.scripts.r_script import RScript
from rparity.scripts.traces import Traces
from rparity.values import wire
from rparity.values.node import Node

_TYPES = settings("type=1|2|3|4|5|6|7|8|9")
_USE = settings('use="complete.obs"|"pairwise.complete.obs"')
R = Dialect(
    " = ",
    ("TRUE", "FALSE"),
    "c({})",
    {"True": "TRUE", "False": "FALSE"},
    {
        "": settings("correct=TRUE|FALSE; var.equal=TRUE|FALSE; right=TRUE|FALSE; REML=TRUE|FALSE"),
        **{"quantile": _TYPES, "IQR": _TYPES, "cor": _USE, "cov": _USE},
        **dict.fromkeys(("skewness", "kurtosis", "Anova"), _TYPES[:3]),
        "mad": settings("constant=1"),
        **dict.fromkeys(("wilcox.test", "cor.test", "ks.test"), settings("exact=TRUE|FALSE")),
        "lowess": settings("delta=0; iter=0"),
        "loess": settings('degree=1; surface="direct"'),
        "merge": settings("all.x=TRUE; all=TRUE"),
        "matrix": settings("byrow=TRUE|FALSE"),
        "density": settings('bw="nrd"|"SJ"'),
        "prcomp": settings("scale.=TRUE|FALSE"),
        "dist": settings('method="euclidean"|"manhattan"|"maximum"'),
        "hclust": settings('method="single"|"complete"|"average"|"ward.D"|"ward.D2"'),
        "binomial": settings('link="logit"|"probit"|"cloglog"'),
        "Gamma": settings('link="log"|"inverse"|"identity"'),
    },
)
_BOUNDARIES = {"<": "<=", "<=": "<", ">": ">=", ">=": ">"}
# Their options shape a value, and are tried on every other line of a script to no end.
_PLAIN = re.compile(
    r"c|list|data\.frame|tibble|paste0?|sprintf|format|unlist|unname|[sv]apply|as\..*|names|rbind|cbind"
)


def _in_r(value: Any) -> str:
    if isinstance(value, dict):
        return f"list({', '.join(f'{name} = {_in_r(part)}' for name, part in value.items())})"
    if isinstance(value, list):
        return f"c({', '.join(map(_in_r, value))})"
    return str(value).upper() if isinstance(value, bool) else json.dumps(value, ensure_ascii=False)


def _entries(node: Node) -> dict[str, Node]:
    return node.entries() if len(node.values) else {}


class RSide(Side):
    aim = "port_value"

    def __init__(self, analysis: RScript, outcome: Outcome, deadline: float) -> None:
        self._setup = setup = analysis.setup
        job, self._own = analysis.job(), setup.name_of(setup.script)
        texts = {self._own: job.replaced.get(setup.script, outcome.sources[self._own])}
        texts |= {
            s.place.file: outcome.sources.get(s.place.file, "")
            for s in outcome.statements
            if s.place.file != self._own
        }
        paths = {name: setup.script if name == self._own else (setup.root / name).resolve() for name in texts}
        self.sources = [
            Source(name, text.removeprefix("\ufeff"), paths[name])
            for name, text in texts.items()
            if text and any(map(paths[name].is_relative_to, setup.copied))
        ]
        parts = {
            name: files(__package__).joinpath(name).read_text("utf-8") for name in ("serve.R", "tracing.R")
        }
        job = replace(
            job,
            files={**job.files, **parts},
            replaced={setup.script: 'evalq(part("serve"), .watcher)(.watcher)\n'},
            environment={**job.environment, "RPARITY_PACKAGES": " ".join(outcome.environment["packages"])},
        )
        self.bench = Bench(job, outputs_of(outcome, setup.root), _in_r, deadline)
        self._traces = Traces(setup, {})
        self._functions: dict[str, tuple[str, tuple[Parameter, ...]]] = {}
        super().__init__(outcome)

    def position_of(self, statement: Statement) -> int | None:
        return int(statement.unit.partition(".")[0]) - 1 if statement.place.file == self._own else None

    def _read(self, remains: Remains) -> Outcome:
        self._traces.remains = remains
        return RRecord(self._setup, remains, self._traces).outcome()

    @cached_property
    def _trees(self) -> dict[str, Token]:
        scratch = self.bench.ready().scratch
        paths = [scratch / f"source {number}.R" for number in range(len(self.sources))]
        for path, source in zip(paths, self.sources, strict=True):
            path.write_text(plain(source))
        if not self.bench.run(parsed=list(map(str, paths))):
            return {}
        tables = wire.load((scratch / "trace").read_bytes()).values
        return {
            source.name: tree_of(
                source, {name: list(column.values) for name, column in _entries(table).items()}
            )
            for source, table in zip(self.sources, tables, strict=True)
        }

    def _trace(self, edits: Sequence[Edit]) -> list[Note]:
        """Each statement, and each stage of a pipeline, is wrapped in a call that notes its value."""
        sites: list[tuple[Place, str]] = []
        opening, closing = [], []
        for token, line, name, changed in (site for tree in self._trees.values() for site in _sites(tree)):
            sites.append((Place(token.source.name, line), name))
            opening.append(Edit(token.source, token.start, token.start, f".rparity_note({len(sites)}L, {{"))
            closing.append(Edit(token.source, token.end, token.end, f"}}, {name})" if changed else "})"))
        self._place([*reversed(closing), *opening])
        functions = {token.function for tree in self._trees.values() for token in tree.walk()}
        named = sorted(name for name in functions if re.fullmatch(r"[\w.:]+", name))
        if not (remains := self.bench.run(traced=True, functions=named)):
            return []
        found = wire.load((remains.scratch / "trace").read_bytes()).entries()
        self._functions = {
            name: _described(node.entries()) for name, node in _entries(found["functions"]).items()
        }
        notes = (note.entries() for note in found["notes"].values)
        noted = ((sites[note["site"].values[0] - 1], note["data"].values.tobytes()) for note in notes)
        return [Note(place, name, Packed("R", data)) for (place, name), data in noted]

    def _tokens(self, statement: Statement) -> Iterator[Token]:
        if statement.text and (tree := self._trees.get(statement.place.file)):
            starts = tree.source.line_starts
            start, end = starts[statement.place.line - 1], starts[min(statement.end, len(starts) - 1)]
            for top in tree.parts:
                if top.start < end and start < top.end:
                    yield from (token for token in top.walk() if start <= token.start and token.end <= end)

    def calls(self, statement: Statement) -> list[Call]:
        return [self._call(token) for token in self._tokens(statement) if token.function]

    def _call(self, token: Token) -> Call:
        package, parameters = self._functions.get(token.function, ("", ()))
        groups: list[list[Token]] = [[]]
        for part in token.parts[2:-1]:
            groups.append([]) if part.kind == "','" else groups[-1].append(part)
        groups = list(filter(None, groups))
        names = [parameter.name for parameter in parameters]
        given = {
            id(group): next((n for n in sorted(names, key=len) if n.startswith(group[0].text)), group[0].text)
            for group in groups
            if len(group) > 1
        }
        free = [p.name for p in parameters if p.positional and p.name not in given.values()]
        is_piped = bool(token.parent and token.parent.is_pipe and token.parent.parts[2] is token)
        left = iter(free[is_piped:])
        arguments = (
            Argument(given.get(id(g)) or next(left, ""), g[0].start, g[-1].start, g[-1].end) for g in groups
        )
        name = token.function.rpartition(":")[2]
        return Call(token.source, name, token.start, token.end, tuple(arguments), parameters, package)

    def changes(self, statement: Statement, hints: Hints) -> Iterator[Change]:
        """Nothing can stop R on its way, so only a package's calls are varied, and no branch's condition."""
        for call in self.calls(statement):
            if call.package not in ("", "R_GlobalEnv") and not _PLAIN.fullmatch(call.function):
                yield from other_arguments(call, hints.calls, R)
        if statement.kind != "control" and not any(map(ACTING.fullmatch, statement.calls[:-1])):
            for token in self._tokens(statement):
                if token.is_infix(*_BOUNDARIES) and token.parent and token.parent.parts[0].kind != "IF":
                    sign = token.parts[1]
                    edit = Edit(token.source, sign.start, sign.end, _BOUNDARIES[sign.text])
                    yield Change((edit,), (token.start, token.end), USUAL)


def _sites(tree: Token) -> Iterator[tuple[Token, int, str, bool]]:
    """What to note: the code, its line, its variable, and whether it assigns only a part of that."""
    for token in tree.statements():
        if token.function in (".chunk", ".inline", "library", "source", "return", "on.exit", "UseMethod"):
            continue
        name, is_part, value = "", False, token
        if token.is_infix("<-", "=", "<<-", "->"):
            target, _, value = token.parts[:: -1 if token.parts[1].text == "->" else 1]
            name = next((part.text for part in target.walk() if part.kind == "SYMBOL"), "")
            is_part = bool(name) and name != target.text
        elif token.parts[1:] and token.parts[1].kind == "'['" and ":=" in token.text:
            name, is_part = next(part.text for part in token.walk() if part.kind == "SYMBOL"), True
        yield token, (value.parts[2] if value.is_pipe else token).line, name, is_part
    for token in tree.walk():
        if token.is_pipe and (stage := token.parts[0]).is_pipe and not stage.text.startswith(". "):
            yield stage, stage.parts[2].line, "", False


def _described(found: dict[str, Node]) -> tuple[str, tuple[Parameter, ...]]:
    parameters, positional = [], True
    for (name, node), required in zip(
        _entries(found["choices"]).items(), found["required"].values, strict=True
    ):
        choices = tuple(map(str, node.values))
        positional &= name != "..."
        default = choices[0] if choices else ""
        parameters.append(
            Parameter(
                "**" if name == "..." else name, default, choices[1:] and choices, positional, bool(required)
            )
        )
    return found["package"].values[0], tuple(parameters)
