"""``rparity record``."""

import click


@click.command("record")
@click.argument("names", nargs=-1, metavar="[SUITE]...")
@click.option("--prune", is_flag=True, help="Delete the recordings that no case uses.")
@click.option("--tighten", is_flag=True, help="Set the recorded cases' tolerances by what pycal needs.")
def command(names: tuple[str, ...], prune: bool, tighten: bool) -> None:
    """Record R's answers to the built-in suites. Files that still agree are left as they are."""
    from rparity.errors import RError
    from rparity.oracle import R
    from rparity.runtime.profiles import DEFAULT_PROFILE
    from rparity.suites import find_suites, shipped_recordings

    suites = find_suites(names)
    with R(DEFAULT_PROFILE, recordings=shipped_recordings(suites[0]), mode="record") as r:
        for suite in suites:
            r.store = store = shipped_recordings(suite)
            replayed = 0
            for case in suite.cases():
                answer = r.evaluate(suite.r_code, suite.inputs_of(case))
                if answer.error is not None and not case.refused:
                    raise RError(f"{answer.error} (suite {suite.name}, case {case.name!r})")
                replayed += answer.source == "replayed"
            unused = sorted(set(store.folder.glob("*.json")) - store.used)
            counts = {
                "written": len(store.written),
                "unchanged": len(store.used - store.written) - replayed,
                "kept, because R lacks a package that they need": replayed,
                "unused and deleted" if prune else "unused (--prune deletes them)": len(unused),
            }
            click.echo(f"{suite.name}: " + ", ".join(f"{n} {state}" for state, n in counts.items() if n))
            for path in unused if prune else ():
                path.unlink()
    if tighten:
        _tighten(names)


def _tighten(names: tuple[str, ...]) -> None:
    from rparity.audit.run import run_suite
    from rparity.errors import RparityError
    from rparity.oracle import R
    from rparity.ports import load_port
    from rparity.suites import shipped_recordings, stated_suites
    from rparity.suites._tolerances import write_tolerances

    for suite, file in stated_suites(names):
        with R(recordings=shipped_recordings(suite), mode="replay") as r:
            sections = list(run_suite(suite, load_port("pycal"), r))
        if failed := [section.case for section in sections if section.verdict != "agree"]:
            raise RparityError(f"{suite.name} was not tightened: pycal does not agree on {failed[0]!r}.")
        write_tolerances(suite, sections, file)
