"""Building a profile from conda-forge, and adding R packages to it."""

import asyncio
import json
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import filelock

from rparity.errors import InstallError
from rparity.runtime.location import (
    Installation,
    cache_folder,
    installed_specs,
    is_installed,
    locate,
    prefix_of,
    receipt_of,
)
from rparity.runtime.profiles import TOOLS, pinned_specs

Say = Callable[[str], None]

# The name and the repository arrive as arguments, never as code. The default is the first mirror on R's list.
_INSTALL_FROM_CRAN = """
arguments <- commandArgs(trailingOnly = TRUE)
options(warn = 1)
install.packages(arguments[1], repos = c(arguments[-1], getCRANmirrors(local.only = TRUE)$URL)[1])
if (!requireNamespace(arguments[1], quietly = TRUE)) quit(status = 1)
"""


@contextmanager
def _alone(profile: str, say: Say) -> Iterator[None]:
    cache_folder().mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(cache_folder() / f"{profile}.lock")
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        say(f"Waiting for another installation of {profile} to finish.")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def install(profile: str, say: Say) -> None:
    """Install a profile unless it is there. The remains of an interrupted installation are replaced."""
    specs = pinned_specs(profile) + TOOLS.get(profile, [])
    if re.search(r"\s", str(cache_folder())):
        raise InstallError(
            f"R cannot run from {cache_folder()}, a path with a space. Set RPARITY_HOME to another."
        )
    with _alone(profile, say):
        if not is_installed(profile):
            _build(profile, specs, say, afresh=True)
        elif not set(specs) <= set(present := installed_specs(profile)):
            _build(profile, sorted({*present, *specs}), say, afresh=False)
    say(f"{profile} is installed in {prefix_of(profile)}")


def add(
    package: str, profile: str | None, say: Say, *, source: str = "any", repository: str | None = None
) -> None:
    """Add an R package from conda-forge or, where that lacks it, from a CRAN-like repository."""
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9.]*", package):
        raise InstallError(
            f"{package!r} is not the name of an R package, which has letters, digits and dots."
        )
    installation = locate(profile)
    if installation.profile is None and source == "conda-forge":
        raise InstallError("conda-forge's packages fit only rparity's own profiles. Use --from cran.")
    with _alone(installation.profile or "own-r", say):
        if installation.profile and source != "cran":
            name = f"r-{package.lower()}"
            pinned = [spec for spec in pinned_specs(installation.profile) if spec.split()[0] == name]
            specs = sorted({*installed_specs(installation.profile), *(pinned or [name])})
            try:
                _build(installation.profile, specs, say, afresh=False)
            except _Unsolved as error:
                if source == "conda-forge":
                    raise
                say(f"{error}\nTrying CRAN instead.")
            else:
                # An earlier copy from CRAN would hide this one.
                shutil.rmtree(installation.added_library / package, ignore_errors=True)
                say(f"Added {package} from conda-forge.")
                return
        _add_from_cran(package, installation, repository)
    say(f"Added {package} from {repository or 'CRAN'}")


class _Unsolved(InstallError):
    """conda-forge is out of reach, or has no set of packages that fits."""


def _build(profile: str, specs: list[str], say: Say, *, afresh: bool) -> None:
    import rattler

    prefix = prefix_of(profile)
    kept = [] if afresh else [rattler.PrefixRecord.from_path(f) for f in prefix.glob("conda-meta/*.json")]
    say(f"Resolving {profile} on conda-forge.")
    # rattler's exceptions share no root below Exception.
    try:
        records = asyncio.run(
            rattler.solve(
                ["conda-forge"], specs, locked_packages=kept, virtual_packages=rattler.VirtualPackage.detect()
            )
        )
    except Exception as error:
        raise _Unsolved(f"conda-forge could not supply the packages: {str(error).strip()}") from error
    if afresh:
        receipt_of(profile).unlink(missing_ok=True)
        shutil.rmtree(prefix, ignore_errors=True)
    present = {record.file_name for record in kept}
    sizes = [record.size or 0 for record in records if record.file_name not in present]
    say(f"Installing {len(sizes)} packages ({sum(sizes) / 1e6:.0f} MB to download, unless cached).")
    try:
        asyncio.run(rattler.install(records, prefix, show_progress=sys.stderr.isatty()))
    except Exception as error:
        raise InstallError(f"Installing {profile} failed: {error}\nRun the command again.") from error
    draft = receipt_of(profile).with_suffix(".tmp")
    draft.write_text(json.dumps(specs, indent=1), encoding="utf-8")
    draft.replace(receipt_of(profile))


def _add_from_cran(package: str, installation: Installation, repository: str | None) -> None:
    if installation.profile:
        installation.added_library.mkdir(exist_ok=True)
        # R leaves this lock behind when it is interrupted, and then refuses to try again.
        for lock in installation.added_library.glob("00LOCK*"):
            shutil.rmtree(lock)
    command = [str(installation.r_home / "bin" / "Rscript"), "-", *filter(None, [package, repository])]
    done = subprocess.run(command, input=_INSTALL_FROM_CRAN, text=True, env=installation.environment())
    if done.returncode:
        raise InstallError(
            f"R could not install {package} from {repository or 'CRAN'}. Its messages are above."
        )
