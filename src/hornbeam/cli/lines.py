"""Reads a stream as lines of text."""

import codecs
import io
from typing import Any

import chardet

from hornbeam.cli import limits
from hornbeam.cli.errors import InputError

# A table has too little prose to tell other code pages from Windows-1252.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252")


class LineReader:
    """Decodes a stream that starts with `sample`. Every line end becomes a newline."""

    def __init__(self, stream: Any, sample: bytes, encoding: str | None) -> None:
        detected = chardet.detect(sample, max_bytes=len(sample) or 1, include_encodings=_ENCODINGS)
        try:
            name = codecs.lookup(encoding or detected["encoding"] or "utf-8").name
            self._text = io.TextIOWrapper(stream, "utf-8-sig" if name == "utf-8" else name)
        except LookupError:
            raise InputError(f"--encoding {encoding!r} is not known") from None
        self.sample, self.count = sample.decode(self._text.encoding, "ignore"), 0

    def read(self, size: int = 0) -> list[str]:
        """Returns the lines that start within the next `size` characters, or just the next."""
        most = limits.LINE_CHARACTERS
        # The stream's own `readlines` would hold a line of any length.
        block = self._text.read(size) + self._text.readline(most + 1)
        lines = io.StringIO(block).readlines()
        self.count += len(lines)
        if lines and len(lines[-1]) > most:
            raise InputError(f"is longer than the limit of {most:,} characters", self.count)
        return lines
