"""The ``rparity`` command. Each subcommand imports what it needs when it runs, so that help is instant."""

import traceback
from typing import Any

import click

from rparity.discovery import public_modules
from rparity.errors import RparityError


class _CouldNotRun(click.ClickException):
    exit_code = 2


class _Group(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (RparityError, OSError) as error:
            raise _CouldNotRun(str(error)) from error
        except (click.ClickException, click.exceptions.Exit):
            raise
        # Left alone, these two would exit with 1, which here means that something differs.
        except KeyboardInterrupt:
            raise _CouldNotRun("Interrupted.") from None
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            raise _CouldNotRun(f"rparity failed at {place.filename}:{place.lineno}: {error!r}") from error


@click.group(cls=_Group, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="pycal")
def main() -> None:
    """Prove that a Python port gives R's numbers, and say why where it does not.

    Exit status: 0 everything agrees, 1 something differs, 2 it could not run or compared nothing.
    """


for _module in public_modules(__name__):
    if hasattr(_module, "command"):
        main.add_command(_module.command)
