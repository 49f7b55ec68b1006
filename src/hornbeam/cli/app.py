"""The list of commands, and what becomes of their errors and warnings."""

import functools
import os
import re
import sys
import warnings
from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated, Any

import polars as pl
import typer

from hornbeam import __version__
from hornbeam.cli import models, predict, scores, train
from hornbeam.cli.options import flag_of, with_flag_groups
from hornbeam.cli.report import printable
from hornbeam.params import Params

# The library's messages name its arguments, as in "pass loss='log_loss'".
_ARGUMENT = re.compile(rf"(?<![\w'\"-])({'|'.join(Params())}|rounds|missing|categories|offset)= ?")


def run(arguments: Sequence[str] | None) -> int:
    with warnings.catch_warnings():
        warnings.simplefilter("default", UserWarning)
        warnings.showwarning = lambda message, *_, **__: _say(f"warning: {message}")
        try:
            return _application()(arguments, prog_name="hornbeam", standalone_mode=False) or 0
        except typer.TyperException as error:
            _say(error.format_message())
            return error.exit_code
        except OSError as error:
            _say(
                f"{error.filename}: {error.strerror}"
                if error.filename
                else error.strerror or str(error)
            )
        except (ValueError, TypeError, pl.exceptions.PolarsError) as error:
            _say(str(error))
        except MemoryError:
            _say("out of memory")
        finally:
            _drop_unwritable_output()
    return 1


@functools.cache
def _application() -> Any:
    application = typer.Typer(add_completion=False, rich_markup_mode=None)
    application.callback(invoke_without_command=True)(_start)
    commands = train.train, predict.predict, scores.evaluate, predict.explain
    for command in (*commands, models.inspect, models.convert):
        application.command()(with_flag_groups(command))
    return typer.main.get_command(application)


def _start(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Gradient-boosted trees, from a table in a file."""
    if version or context.invoked_subcommand is None:
        typer.echo(f"hornbeam {__version__}" if version else context.get_help())
        raise typer.Exit


def _say(message: str) -> None:
    text = _ARGUMENT.sub(lambda match: f"{flag_of(match[1])} ", message)
    print("hornbeam:", printable(" ".join(text.splitlines())), file=sys.stderr)


def _drop_unwritable_output() -> None:
    """Discards output that cannot be written, or Python would complain again as it exits."""
    try:
        sys.stdout.flush()
    except OSError:
        with suppress(OSError), open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), sys.stdout.fileno())
