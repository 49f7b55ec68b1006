"""Changes to text that tend to keep its syntax, and so get past the parser."""

import json
import random
import re
from collections.abc import Iterator
from typing import Any

_TOKEN = re.compile(rb"[\w.+-]+")
_ODD_TOKENS = [
    *(str(number).encode() for number in [*range(-3, 12), 2**16, 2**24 - 1, 2**31, 2**63, 10**400]),
    *b"0.5 -0.0 1e-40 1e39 1e308 -1e308 1e999 nan inf NaN -Infinity null true True none".split(),
    *(b"", b"0 0", b"0,0", b"[]", b"\\ud800", "é".encode()),
]
_ODD_VALUES = [None, True, "", "%9d", "-1", [], {}, [[]], [None], ["a"], -1, 0, 1, 1.5, 10**400]


def mutate_text(content: bytes, chance: random.Random) -> bytes:
    if content.startswith(b"{") and chance.random() < 0.5:
        try:
            return _mutate_document(json.loads(content), chance)
        except (ValueError, RecursionError):
            pass  # not JSON
    spans = [match.span() for match in _TOKEN.finditer(content)] or [(0, 0)]
    numbers = [span for span in spans if content[span[1] - 1 : span[1]].isdigit()] or spans
    start, end = chance.choice(chance.choice([spans, numbers, numbers]))
    borrowed = content[slice(*chance.choice(spans))]
    token = borrowed if chance.random() < 0.2 else chance.choice(_ODD_TOKENS)
    return content[:start] + token + content[end:]


def _mutate_document(document: Any, chance: random.Random) -> bytes:
    places = list(_places(document)) or [([None], 0)]
    (parent, key), (other_parent, other_key) = chance.choices(places, k=2)
    action = chance.choice(["remove", "repeat", "borrow", "replace", "replace"])
    if action == "remove":
        del parent[key]
    elif action == "repeat" and isinstance(parent, list):
        parent.append(parent[key])
    elif action == "borrow":
        parent[key] = json.loads(json.dumps(other_parent[other_key]))
    else:
        parent[key] = chance.choice(_ODD_VALUES)
    return json.dumps(document).encode()


def _places(node: Any) -> Iterator[tuple[Any, Any]]:
    if isinstance(node, dict | list):
        for key in node if isinstance(node, dict) else range(len(node)):
            yield node, key
            yield from _places(node[key])
