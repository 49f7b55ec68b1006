"""JSON with a limit on nesting that does not depend on the interpreter's recursion limit.

Python's parser recurses in C, so in a program that has raised that limit it overflows the stack.
"""

import json
import re
from typing import Any

import numpy as np

MAX_NESTING = 200

_ESCAPE = re.compile(rb"\\.")
_STEPS = bytes.maketrans(b'[{]}"', b"\x01\x01\xff\xff\x00")
_OTHER_BYTES = bytes(set(range(256)) - set(b'[{]}"'))


def parse(content: bytes) -> Any:
    check_nesting(_deepest_nesting(content))
    # Left to guess, the parser might take UTF-16, in which it would see other brackets.
    return json.loads(content.decode(errors="surrogatepass"))


def check_nesting(depth: int) -> None:
    if depth > MAX_NESTING:
        raise ValueError(f"it is nested more than {MAX_NESTING} deep")


def _deepest_nesting(content: bytes) -> int:
    steps = np.frombuffer(_ESCAPE.sub(b"", content).translate(_STEPS, _OTHER_BYTES), np.int8)
    in_text = np.logical_xor.accumulate(steps == 0)
    return int(np.cumsum(steps[~in_text], dtype=np.int32).max(initial=0))
