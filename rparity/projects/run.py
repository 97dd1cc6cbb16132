"""Auditing each of a project's pairs, for one verdict."""

import contextlib
import functools
import os
import traceback
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import cast

from rparity.audit.findings import Audit, Finding, Section, Verdict
from rparity.compare.tolerance import Tolerance
from rparity.errors import RparityError
from rparity.experiments.explain import Explainer
from rparity.oracle import Mode
from rparity.projects.pairs import Pair, chosen, find_project, read_pairs
from rparity.projects.r_side import RSide
from rparity.projects.recording import prune
from rparity.scripts.comparison import compare_scripts
from rparity.scripts.project import set_up
from rparity.scripts.python_script import PythonScript
from rparity.scripts.r_script import RScript
from rparity.scripts.settings import Rule, Settings, SettingsError, rules_of


@dataclass(frozen=True)
class Audited:
    """A pair's section, and the project's settings that it had no use for."""

    section: Section
    unused: frozenset[Rule] = frozenset()


def audit_project(
    project: str | os.PathLike[str] = ".",
    names: Sequence[str] = (),
    *,
    mode: Mode = "auto",
    rscript: str | None = None,
    executor: Executor | None = None,
    jobs: int | None = None,
    on_section: Callable[[Section], None] = lambda section: None,
) -> Audit:
    """Compare the pairs that a project's ``pyproject.toml`` lists, or those of them in ``names``.

    ``mode`` says where R's side comes from, as for ``rparity.R``. The pairs run on the ``executor``, or else
    ``jobs`` at a time, by default one for each core. ``on_section`` is told of each pair in order.
    """
    file = find_project(Path(project))
    listed = read_pairs(file)
    pairs = [replace(pair, rscript=rscript or pair.rscript) for pair in chosen(listed, names)]
    for pair in pairs:
        _settings_of(pair)
    done = []
    for audited in _each(functools.partial(audit_pair, mode=mode), pairs, executor, jobs):
        on_section(audited.section)
        done.append(audited)
    notes = []
    if len(pairs) < len(listed):
        notes.append(f"Only {len(pairs)} of the project's {len(listed)} pairs were audited.")
    elif unused := frozenset.intersection(*(audited.unused for audited in done)):
        entries = sorted(f"{rule.table}.{rule.pattern}" for rule in unused)
        notes.append(f"Settings that match nothing in any pair: {', '.join(entries)}")
    if mode == "record" and (strays := prune(listed)):
        notes.append(f"Recordings of no pair, safe to delete: {', '.join(stray.name for stray in strays)}")
    return Audit(f"The audit of {file.parent.name}", tuple(audited.section for audited in done), tuple(notes))


def _each(
    audit: Callable[[Pair], Audited], pairs: Sequence[Pair], executor: Executor | None, jobs: int | None
) -> Iterator[Audited]:
    if executor is not None:
        yield from executor.map(audit, pairs)
        return
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    # The scripts are processes of their own. Unlike an executor's, these threads do not hold up an exit.
    with ThreadPool(min(jobs or cores, len(pairs))) as pool:
        yield from pool.imap(audit, pairs)


@dataclass(frozen=True)
class _PairSettings(Settings):
    """``shared`` are the project's rules, which another pair may have a use for."""

    shared: frozenset[Rule] = frozenset()

    def notes(self) -> list[str]:
        own = tuple(rule for rule in self.rules if rule in self.used or rule not in self.shared)
        return Settings(own, self.file, self.used).notes()


def _settings_of(pair: Pair) -> _PairSettings:
    """The pair's own rules come first, and so win a tie."""
    rules = []
    for place, tables in zip(("", f" (pair {pair.name})"), pair.compare, strict=True):
        try:
            rules.append(rules_of(tables))
        except (TypeError, ValueError) as error:
            raise SettingsError(f"pyproject.toml{place}: {error}") from error
    shared, own = rules
    tolerance = Tolerance() if pair.digits is None else Tolerance(pair.digits, given=True)
    return _PairSettings(own + shared, Path("pyproject.toml"), tolerance=tolerance, shared=frozenset(shared))


def audit_pair(pair: Pair, mode: Mode = "auto") -> Audited:
    """A pair that cannot be run is an error of its own, and the others go on."""
    if pair.matched and not (pair.root / pair.port).is_file():
        advice = f'It has no port {pair.port}. If it needs none, add exclude = ["{pair.r}"] to its pattern.'
        return _failed(pair, "unchecked", advice)
    try:
        return _compared(pair, mode)
    except (RparityError, OSError) as error:
        return _failed(pair, "error", str(error).replace(f"{pair.root}{os.sep}", ""))
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        return _failed(pair, "error", f"rparity failed at {place.filename}:{place.lineno}: {error!r}")


def _compared(pair: Pair, mode: Mode) -> Audited:
    sides = ((pair.r, pair.r_folder, pair.arguments), (pair.port, pair.port_folder, pair.port_arguments))
    in_r, in_port = (
        set_up(
            [pair.root / script],
            root=pair.root,
            folder=None if folder is None else pair.root / folder,
            arguments=arguments,
            timeout=pair.timeout,
        )[0]
        for script, folder, arguments in sides
    )
    r_side = RSide(pair, in_r, mode)
    settings = _settings_of(pair)
    audit = compare_scripts(cast(RScript, r_side), PythonScript(in_port), settings, explain=Explainer())
    (section,) = audit.sections
    findings = tuple(map(_lightened, section.findings))
    if section.verdict == "not offered":
        findings += (Finding("results", "error", detail="No result was checked."),)
    notes = (*r_side.notes, *section.notes, *audit.notes)
    section = replace(section, suite=pair.name, findings=findings, source=r_side.source, notes=notes)
    return Audited(section, settings.shared - settings.used)


def _lightened(finding: Finding) -> Finding:
    """No report shows the data as read, and a project's would not all fit in memory."""
    is_idle = finding.context and finding.verdict == "agree"
    return replace(finding, port_value=None, r_value=None) if is_idle else finding


def _failed(pair: Pair, verdict: Verdict, detail: str) -> Audited:
    sources = {pair.r: ""}
    for name in (pair.r, pair.port):
        with contextlib.suppress(OSError):
            sources[name] = (pair.root / name).read_text("utf-8", "replace")
    finding = Finding("the whole script" if verdict == "unchecked" else "run", verdict, detail=detail)
    return Audited(Section(pair.name, "", (finding,), sources=sources))
