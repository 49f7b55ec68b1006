"""Reports a missing optional dependency, with the command that installs it."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Wraps imports, so that the error for a missing library names the extra that brings it."""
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
    """Lists an extra's packages, for a user who has no source folder to install it from."""
    from importlib import metadata  # slow to import

    try:
        declared = [line.partition(";") for line in metadata.requires("hornbeam") or []]
    except metadata.PackageNotFoundError:
        return []
    return [package.strip() for package, _, marker in declared if f'extra == "{extra}"' in marker]
