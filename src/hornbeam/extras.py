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
        hint = f'in hornbeam\'s folder, run pip install ".[{extra}]"'
        if requirements := _requirements_of(extra):
            hint += "; elsewhere, pip install " + " ".join(f'"{each}"' for each in requirements)
        raise ModuleNotFoundError(
            f"{library} is needed for {purpose}: {hint}", name=error.name
        ) from error


def _requirements_of(extra: str) -> list[str]:
    """Whoever installed a wheel or a URL has no folder, so must name the libraries themselves."""
    from importlib import metadata  # slow to import

    try:
        declared = [line.partition(";") for line in metadata.requires("hornbeam") or []]
    except metadata.PackageNotFoundError:
        return []
    return [package.strip() for package, _, marker in declared if f'extra == "{extra}"' in marker]
