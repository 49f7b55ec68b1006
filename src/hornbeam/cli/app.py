"""The list of commands, and what becomes of their errors and warnings."""

import functools
import os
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
from hornbeam.cli.terminal import printable
from hornbeam.diagnostics import Argument, Part, diagnostic_of


def run(arguments: Sequence[str] | None) -> int:
    with warnings.catch_warnings():
        warnings.simplefilter("default", UserWarning)
        warnings.showwarning = _show_warning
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
        except (
            ValueError,
            TypeError,
            pl.exceptions.PolarsError,
            pl.exceptions.PanicException,
        ) as error:
            _say_problem(error)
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


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    _say_problem(Warning(message) if isinstance(message, str) else message, "warning: ")


def _say_problem(problem: BaseException, prefix: str = "") -> None:
    """Prints an error or a warning, with flags for the library's arguments."""

    def as_flag(part: Part) -> Part:
        return f"{flag_of(part.name)} " if isinstance(part, Argument) else part

    _say(prefix + diagnostic_of(problem).reworded(as_flag))


def _say(text: str) -> None:
    print("hornbeam:", printable(" ".join(text.splitlines())), file=sys.stderr)


def _drop_unwritable_output() -> None:
    """Discards output that cannot be written, or Python would complain again as it exits."""
    try:
        sys.stdout.flush()
    except OSError:
        with suppress(OSError), open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), sys.stdout.fileno())
