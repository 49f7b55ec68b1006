"""The error for a file that cannot be read."""

from dataclasses import dataclass


@dataclass(eq=False)
class InputError(ValueError):
    """A fault in a file, and its place. `cause` completes a sentence about the line or column."""

    cause: str
    line: int | None = None
    column: str | None = None
    source: str = ""

    def __str__(self) -> str:
        if self.column is not None:
            return f"{self.source}, line {self.line}: {self.column!r} {self.cause}"
        place = "" if self.line is None else f"line {self.line} "
        return f"{self.source}: {place}{self.cause}"


def quoted(value: object) -> str:
    """Returns the start of a cell or a name, in quotes, for a message."""
    return repr(str(value)[:60])
