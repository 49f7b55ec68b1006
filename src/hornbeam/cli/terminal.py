"""Escapes the characters by which a file's text could steer a terminal."""

import json

# Control characters, line separators, and those that reorder the text that follows them.
_UNSAFE = [
    *map(chr, (*range(0x20), *range(0x7F, 0xA0), *range(0x2028, 0x202F), *range(0x2066, 0x206A)))
]
ESCAPES = {each: ascii(each)[1:-1] for each in _UNSAFE}
# JSON's writer has escaped those below a space, and a newline there ends a record.
JSON_ESCAPES = str.maketrans({each: json.dumps(each)[1:-1] for each in _UNSAFE if each > " "})
_TRANSLATION = str.maketrans(ESCAPES)


def printable(text: str) -> str:
    return text.translate(_TRANSLATION)
