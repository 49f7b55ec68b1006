"""The libraries that hornbeam can use, and does not require."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Around imports: says which extra brings a library that is absent."""
    try:
        yield
    except ModuleNotFoundError as error:
        library = (error.name or "a library").partition(".")[0]
        raise ModuleNotFoundError(
            f"{library} is needed for {purpose}: in hornbeam's folder, run "
            f'pip install ".[{extra}]"',
            name=error.name,
        ) from error
