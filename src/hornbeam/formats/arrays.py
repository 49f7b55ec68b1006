"""Text and labels as the arrays of a model file, and checked reading of any of its arrays."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from hornbeam._types import Array, Label

_LABEL_TYPES = (str, int, float, bool)
_LABEL_PARSERS: tuple[Callable[[str], Label], ...] = (str, int, float, lambda text: text == "True")


def text_array(text: str) -> Array:
    return np.frombuffer(text.encode(errors="surrogatepass"), np.uint8)


def label_arrays(prefix: str, labels: Sequence[Label]) -> dict[str, Array]:
    texts = [str(label).encode(errors="surrogatepass") for label in labels]
    return {
        f"{prefix}_types": np.array([_LABEL_TYPES.index(type(x)) for x in labels], np.uint8),
        f"{prefix}_ends": np.cumsum([len(text) for text in texts], dtype=np.uint64),
        f"{prefix}_text": np.frombuffer(b"".join(texts), np.uint8),
    }


class Reader:
    """Hands out arrays after checking their type and size, and notes which it gave."""

    def __init__(self, arrays: dict[str, Array]) -> None:
        self._arrays = arrays
        self.used: set[str] = set()

    def __contains__(self, name: str) -> bool:
        return name in self._arrays

    def array(self, name: str, dtype: str, size: int | None = None) -> Array:
        array = self._arrays.get(name)
        if array is None or array.dtype != dtype or size not in (None, array.size):
            raise ValueError(f"invalid model: the array {name!r} is absent or malformed")
        self.used.add(name)
        return array

    def numbers(self, name: str, dtype: str, size: int | None = None) -> list[Any]:
        return list(self.array(name, dtype, size).tolist())

    def text(self, name: str) -> str:
        return self.array(name, "u1").tobytes().decode(errors="replace")

    def labels(self, prefix: str) -> tuple[Any, ...]:
        types = self.numbers(f"{prefix}_types", "u1")
        bounds = [0, *self.numbers(f"{prefix}_ends", "u8", len(types))]
        text = self.array(f"{prefix}_text", "u1", bounds[-1]).tobytes()
        try:
            if bounds != sorted(bounds):
                raise ValueError
            return tuple(
                _LABEL_PARSERS[kind](text[start:end].decode(errors="surrogatepass"))
                for kind, (start, end) in zip(types, pairwise(bounds), strict=True)
            )
        except (ValueError, IndexError):
            raise ValueError(f"invalid model: the {prefix} labels are malformed") from None
