"""The `hornbeam` command."""

import sys
from collections.abc import Sequence

from hornbeam.extras import needs_extra


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs one command, and returns its exit status."""
    try:
        with needs_extra("cli", "the command line"):
            from hornbeam.cli.app import run
        return run(arguments)
    except ImportError as error:
        print(f"hornbeam: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
