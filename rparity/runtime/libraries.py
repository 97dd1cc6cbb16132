"""The package libraries that R would search, found without starting it."""

from pathlib import Path

from rparity.errors import RUnavailable
from rparity.runtime.location import folders_in, locate

_USERS = ("R/*-library/{}", "Library/R/*/{}/library")
_SITES = ("/usr/local/lib/R/site-library",)


def visible_libraries(profile: str | None, r_version: str) -> list[Path]:
    """The folders in R's order. Without an R, only those of ``RPARITY_R_LIBS`` can be seen."""
    first = folders_in("RPARITY_R_LIBS")
    try:
        installation = locate(profile)
    except RUnavailable:
        return first
    last = [installation.added_library, installation.r_home / "library"]
    if installation.profile:
        return first + last
    series = r_version.rpartition(".")[0]
    users = folders_in("R_LIBS_USER") or [
        path for name in _USERS for path in Path.home().glob(name.format(series))
    ]
    sites = folders_in("R_LIBS_SITE") or list(map(Path, _SITES))
    return (first or folders_in("R_LIBS")) + users + sites + last
