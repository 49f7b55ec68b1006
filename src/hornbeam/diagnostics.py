"""Messages of errors and warnings that carry the rows, columns and arguments they name as data.

The command line words such a message its own way: a line of the file for a row, and a flag for an
argument.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self, TypeAlias


@dataclass(frozen=True)
class Row:
    """A row of a table, counted from 0, and the argument or column that is at fault there."""

    index: int
    column: str | None = None

    def __str__(self) -> str:
        return f"row {self.index}"


@dataclass(frozen=True)
class Argument:
    """A keyword argument, which the message may follow with its value."""

    name: str

    def __str__(self) -> str:
        return f"{self.name}="


Part: TypeAlias = str | Row | Argument


class Diagnostic(str):
    """The text of a message, together with the parts that it was joined from."""

    parts: tuple[Part, ...]

    def __new__(cls, *parts: Part) -> Self:
        self = super().__new__(cls, "".join(map(str, parts)))
        self.parts = parts
        return self

    def reworded(self, word: Callable[[Part], Part]) -> "Diagnostic":
        """Returns the message with each part replaced by `word(part)`."""
        return Diagnostic(*map(word, self.parts))


def diagnostic_of(problem: BaseException) -> Diagnostic:
    """Returns the message of an error or a warning, with its parts if it has any."""
    given = problem.args[0] if len(problem.args) == 1 else None
    return given if isinstance(given, Diagnostic) else Diagnostic(str(problem))
