"""``rparity r``: installing R and R packages."""

import click

from rparity.errors import RUnavailable
from rparity.runtime.profiles import DEFAULT_PROFILE, PROFILES

_PROFILE = click.Choice(list(PROFILES))

_VERSIONS = """
packages <- c("MASS", "VGAM", "rms", "DHARMa", "qgam", "givitiR")
version <- function(name) suppressWarnings(as.character(packageDescription(name, fields = "Version")))
list(R = R.version.string, home = R.home(), libraries = as.list(.libPaths()),
     packages = Map(version, packages))
"""


@click.group("r")
def command() -> None:
    """Install R and its packages, or see what is installed."""


@command.command()
@click.argument("profile", type=_PROFILE, default=DEFAULT_PROFILE)
def install(profile: str) -> None:
    """Install a pinned R from conda-forge into the cache folder (about 2 GB; RPARITY_HOME moves it)."""
    from rparity.runtime.install import install

    install(profile, click.echo)


@command.command()
@click.argument("packages", nargs=-1, required=True, metavar="PACKAGE...")
@click.option("--profile", type=_PROFILE, help="By default, the R in use.")
@click.option(
    "--from", "source", type=click.Choice(["conda-forge", "cran"]), help="By default, in this order."
)
@click.option("--repos", metavar="URL", help="A CRAN mirror or CRAN-like repository. Implies --from cran.")
def add(packages: tuple[str, ...], profile: str | None, source: str | None, repos: str | None) -> None:
    """Add R packages from conda-forge or CRAN."""
    from rparity.runtime.install import add

    for package in packages:
        add(
            package,
            profile,
            click.echo,
            source=source or ("cran" if repos else "any"),
            repository=repos,
        )


@command.command()
def status() -> None:
    """Show the profiles, and start the R in use. Exits with 2 if there is none."""
    from rparity.oracle import R
    from rparity.runtime.location import is_installed, prefix_of

    for profile in PROFILES:
        click.echo(
            f"{profile}: "
            + (f"installed in {prefix_of(profile)}" if is_installed(profile) else "not installed")
        )
    with R() as r:
        answer = r.evaluate(_VERSIONS)
    if answer.error is not None:
        raise RUnavailable(f"R starts, but fails: {answer.error}")
    found = answer.value
    click.echo(f"\nIn use: {found['R']} at {found['home']}, locale {answer.environment['locale']}")
    click.echo(f"Libraries: {', '.join(found['libraries'])}")
    for name, version in found["packages"].items():
        click.echo(f"  {name} {version if isinstance(version, str) else 'is not installed'}")
