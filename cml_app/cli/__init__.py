"""The `cml-explorer` command.

Each command is one module here. They import the core inside their functions, so that `--help` and
usage errors answer before pandas and scikit-learn have loaded.
"""

import sys
from collections.abc import Sequence
from importlib import metadata
from typing import Annotated

import typer

from cml_app.cli import app, audit, compare, dependencies, describe, handout, predict, report, reproduce
from cml_core.errors import DataError, SettingError

PROGRAM = "cml-explorer"
INTERRUPTED = 130

cli = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)

# Commands, in the order that --help lists them.
cli.command(context_settings=app.SETTINGS)(app.app)
cli.command()(describe.describe)
cli.command()(dependencies.dependencies)
cli.command()(audit.audit)
cli.command()(compare.compare)
cli.command()(predict.predict)
cli.command()(report.report)
cli.command()(reproduce.reproduce)
cli.command()(handout.handout)


@cli.callback(invoke_without_command=True)
def _options(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Multi-label classification, and how labels depend on each other."""
    if version or context.invoked_subcommand is None:
        print(metadata.version(PROGRAM) if version else context.get_help())
        raise typer.Exit


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status. Bad input gets one message on standard error."""
    try:
        return cli(arguments, prog_name=PROGRAM, standalone_mode=False) or 0
    except typer.Abort:
        return INTERRUPTED
    except typer.TyperException as error:
        context = getattr(error, "ctx", None)
        command = context.command_path if context else PROGRAM
        return _fail(f"{error.format_message().rstrip('.')}. See '{command} --help'.", status=2)
    except (DataError, SettingError) as error:
        return _fail(str(error))
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}." if error.filename else str(error))
    except MemoryError:
        return _fail("There is not enough memory for this. Try fewer rows or labels.")


def _fail(message: str, status: int = 1) -> int:
    print(f"Error: {message}", file=sys.stderr)
    return status
