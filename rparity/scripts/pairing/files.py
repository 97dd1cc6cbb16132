"""Pairing the files that two scripts wrote."""

import html
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path, PurePath
from typing import Any, Literal

import pandas as pd

from rparity import outputs
from rparity.files import sha256_of
from rparity.outputs.grids import TITLE
from rparity.scripts.outcome import Outcome, Shown, Written
from rparity.scripts.pairing.items import Item
from rparity.scripts.pairing.judge import Judge
from rparity.scripts.pairing.partners import Partners
from rparity.scripts.pairing.printouts import Printouts

_SIDE = re.compile(r"(?<![a-z0-9])(?:r|py|python|port)(?![a-z0-9])", re.IGNORECASE)
_TAG = re.compile(r"<(script|style)\b.*?</\1>|<[^>]*>", re.DOTALL)
_SAMPLE = 1 << 13
_BREAK = re.compile(r"</(?:tr|p|div|li|h\d|caption)>|<br\s*/?>")
_CELL_END = re.compile(r"</t[dh]>\s*")


def _stem(name: str) -> str:
    return PurePath(name.removesuffix(".gz")).stem


def _bare(name: str) -> str:
    """``r_out`` and ``out_py`` are one name."""
    return _SIDE.sub("", _stem(name)).strip("_-. ") or _stem(name)


def _is_text(file: Written) -> bool:
    with file.path.open("rb") as stream:
        return file.packed is None and b"\0" not in stream.read(_SAMPLE)


def _loader(
    file: Written, side: Literal["R", "port"], r: Outcome, like: Path | None = None
) -> Callable[[], Any]:
    def load() -> Any:
        if file.packed:
            return file.packed.value
        try:
            return outputs.read(file.path, side, like, r.levels)
        except outputs.OutputError as error:
            raise outputs.OutputError(str(error).replace(str(file.path), file.name)) from None

    return load


def _text_of(file: Written) -> list[Shown]:
    text = file.path.read_text("utf-8", "replace")
    if file.path.suffix.lower() in (".html", ".htm"):
        text = text if "<pre" in text else " ".join(text.split())
        text = html.unescape(_TAG.sub("", _BREAK.sub("\n", _CELL_END.sub(" | ", text))))
    return [Shown(text, file.place, sorted_by=file.sorted_by)]


def _titles(value: Any) -> str:
    """The text above a table's heading, or above that of each sheet."""
    if isinstance(value, dict):
        return "".join(_titles(sheet) for sheet in value.values() if isinstance(sheet, pd.DataFrame))
    return value.attrs.get(TITLE, "") if isinstance(value, pd.DataFrame) else ""


def _by_name(
    theirs: Sequence[Written], ours: Sequence[Written], judge: Judge
) -> dict[Written, tuple[Written, str]]:
    renaming = judge.settings.renaming([file.name for file in theirs], [file.name for file in ours])
    keys: list[tuple[str, Callable[[Written], str]]] = [
        ("path", lambda file: file.name),
        ("path", lambda file: file.local),
        ("name", lambda file: str(PurePath(file.local).with_name(_stem(file.name)))),
        ("name", lambda file: PurePath(file.name).name),
        ("name", lambda file: _stem(file.name)),
        ("name", lambda file: _bare(file.name).lower()),
    ]
    named = {r: (port, "settings") for r in theirs for port in ours if renaming.get(port.name) == r.name}
    for how, key in keys:
        taken = {port for port, _ in named.values()}
        sides: dict[str, tuple[list[Written], list[Written]]] = {}
        for side, files in enumerate(
            ([r for r in theirs if r not in named], [p for p in ours if p not in taken])
        ):
            for file in files:
                sides.setdefault(key(file), ([], []))[side].append(file)
        named |= {r[0]: (port[0], how) for r, port in sides.values() if len(r) == len(port) == 1}
    return named


def judge_files(
    judge: Judge, r: Outcome, port: Outcome, converged: Outcome | None, printouts: Printouts
) -> None:
    wanted = []
    for file in r.written:
        if judge.settings.rule("ignore", file.name):
            judge.leave(file.name, file.place, "")
        elif rule := judge.settings.rule("shared", file.name):
            judge.notes.append(f"The port was given R's {file.name}: {rule.reason}")
        else:
            wanted.append(file)
    # Writing over an input is no other way of naming an output.
    own = {file.name for file in wanted}
    port = replace(
        port, written=tuple(file for file in port.written if file.name in own or file.name not in r.read)
    )
    named = _by_name(wanted, port.written, judge)
    taken = {file for file, _ in named.values()}
    texts = [
        file
        for file in wanted
        if file not in named and _is_text(file) and not outputs.readable(file.path, "R")
    ]
    spare = [
        file
        for file in port.written
        if file not in taken and _is_text(file) and not outputs.readable(file.path, "port")
    ]
    if len(texts) == len(spare) == 1:
        named[texts[0]] = spare[0], "leftover"

    tight = {file.name: _loader(file, "R", r) for file in converged.written} if converged else {}
    likes = {partner: file.path for file, (partner, _) in named.items()}
    sides: dict[Literal["R", "port"], Sequence[Written]] = {"R": wanted, "port": port.written}
    items = {
        (file, side): Item(
            file.name,
            _loader(file, side, r, likes.get(file)),
            _bare(file.name),
            place=file.place,
            sorted_by=file.sorted_by,
            needs_labels=True,
            converged=tight.get(file.name) if side == "R" else None,
        )
        for side, files in sides.items()
        for file in files
        if file.packed or outputs.readable(file.path, side)
    }
    partners = Partners(judge, [], [item for (_, side), item in items.items() if side == "port"])
    for file in wanted:
        theirs, (partner, how) = items.get((file, "R")), named.get(file, (None, ""))
        ours = items.get((partner, "port")) if partner else None
        if theirs and (ours or not partner):
            partners.wanted.append(theirs)
            if ours:
                partners.pair(theirs, ours, how)
            continue
        partners.offered = [item for item in partners.offered if item is not ours]
        if partner and sha256_of(file.path) == sha256_of(partner.path):
            printouts.record_same(file.name, file.place, partner.place, how)
        elif partner and _is_text(file) and _is_text(partner):
            printouts.judge_text(file.name, _text_of(file), _text_of(partner), how, partner.place)
        else:
            unread = (partner if theirs and partner else file).name
            problem = f"rparity cannot read {unread}." if partner else "The port wrote no file of this name."
            judge.leave(file.name, file.place, problem, key=file.name * (not partner))
    partners.search()
    for item in partners.wanted:
        if paired := partners.paired.get(item):
            judge.record(item, paired.port, paired.how)
            above, in_port = ([Shown(_titles(each.value), each.place)] for each in (item, paired.port))
            printouts.judge_title(f"{item.name}.title", above, in_port, paired.how)
        else:
            judge.leave(
                item.name,
                item.place,
                "The port wrote no file of this name or content.",
                item.value,
                item.name,
            )
