"""Turns bytes into text."""

import codecs
import io
import math
from typing import Any

import charset_normalizer

from hornbeam.warn import warn_user

# In order of preference. A table has too little prose to rank encodings by how it reads, or to
# tell other code pages from Windows-1252.
_ENCODINGS = ["utf_32", "utf_16", "utf_8", "cp1252"]
_MOST_CHAOS = 0.2


def open_text(stream: Any, sample: bytes, encoding: str | None) -> io.TextIOWrapper:
    """`sample` is the start of the stream. Every line end becomes a newline."""
    encoding = encoding or _encoding_of(sample)
    try:
        is_utf8 = codecs.lookup(encoding).name == "utf-8"
        return io.TextIOWrapper(stream, "utf_8_sig" if is_utf8 else encoding)
    except LookupError:
        raise ValueError(f"--encoding {encoding!r} is not known") from None


def _encoding_of(sample: bytes) -> str:
    if len(sample) > 2**16 and sample.count(0) < 100:
        sample = sample.rstrip(bytes(range(128, 256)))  # it may be cut inside a UTF-8 letter
    matches = charset_normalizer.from_bytes(
        sample, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    for name in _ENCODINGS:
        for match in matches:
            if name in match.could_be_from_charset:
                if name == "cp1252" and match.chaos > _MOST_CHAOS:
                    warn_user("the text is read as Windows-1252, and looks odd; see --encoding")
                return name
    raise ValueError("it is not a table in UTF-8, UTF-16 or Windows-1252; give --encoding")
