"""Where R is: an installed profile in the cache folder, or the user's own."""

import json
import os
import sys
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from rparity.errors import RUnavailable
from rparity.runtime.profiles import DEFAULT_PROFILE, pinned_specs

# Fixed, because the collation decides a factor's reference level.
LOCALE = "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8"


def cache_folder() -> Path:
    return Path(os.environ.get("RPARITY_HOME") or platformdirs.user_cache_path("rparity")).absolute()


def prefix_of(profile: str) -> Path:
    return cache_folder() / profile


def receipt_of(profile: str) -> Path:
    """Written last by an installation, so an interrupted one never counts as installed."""
    return prefix_of(profile) / "rparity-installed.json"


def installed_specs(profile: str) -> list[str]:
    receipt = receipt_of(profile)
    return json.loads(receipt.read_text(encoding="utf-8")) if receipt.exists() else []


def is_installed(profile: str) -> bool:
    """Whether its R is there. A package that is missing stops only the code that needs it."""
    core = (spec for spec in pinned_specs(profile) if spec.split()[0] in ("r-base", "rpy2"))
    return set(core) <= set(installed_specs(profile))


@dataclass(frozen=True)
class Installation:
    """An R, and a Python that has rpy2 for it. ``profile`` is None for the user's own R."""

    r_home: Path
    python: Path
    profile: str | None = None

    @property
    def added_library(self) -> Path:
        """Where a profile's packages from CRAN go, which R searches before its own library.

        Installing into R's own library rewrites its help index in place. That file is a hard link, shared
        with the package cache and with every other environment that has this R.
        """
        return self.r_home / "site-library"

    def environment(self) -> dict[str, str]:
        """The variables for a process that runs this R."""
        inherited = dict(os.environ)
        if self.profile:
            # Packages built for another R, and start-up files, must not reach a pinned one.
            inherited = {name: value for name, value in inherited.items() if not name.startswith("R_")}
            inherited |= {"R_LIBS_USER": "NULL", "R_ENVIRON_USER": os.devnull}
        programs = [str(self.python.parent), str(self.r_home / "bin"), inherited.get("PATH", "")]
        settings = {
            "R_HOME": str(self.r_home),
            "R_PROFILE_USER": os.devnull,
            "PATH": os.pathsep.join(programs),
            "LC_ALL": LOCALE,
            "LANGUAGE": "en",
            "TZ": "UTC",
        }
        if libraries := folders_in("RPARITY_R_LIBS"):
            settings["R_LIBS"] = os.pathsep.join(map(str, libraries))
        return inherited | settings


def folders_in(variable: str) -> list[Path]:
    folders = filter(None, os.environ.get(variable, "").split(os.pathsep))
    return [Path(folder).expanduser().absolute() for folder in folders]


def profile_installation(profile: str) -> Installation:
    prefix = prefix_of(profile)
    return Installation(prefix / "lib" / "R", prefix / "bin" / "python", profile)


def locate(profile: str | None = None) -> Installation:
    """The named profile; without a name, the R at ``RPARITY_R_HOME`` or else the default profile."""
    if profile is None and (home := os.environ.get("RPARITY_R_HOME")):
        if not (Path(home) / "library" / "base").is_dir():
            raise RUnavailable(f"RPARITY_R_HOME is {home!r}, which holds no R. `R RHOME` prints the folder.")
        return Installation(Path(home).absolute(), Path(os.environ.get("RPARITY_R_PYTHON") or sys.executable))
    profile = profile or DEFAULT_PROFILE
    if not is_installed(profile):
        raise RUnavailable(f"R is not installed (profile {profile}). Run: rparity r install {profile}")
    return profile_installation(profile)
