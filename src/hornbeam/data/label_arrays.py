"""Text and labels as the arrays of a model file."""

from collections.abc import Sequence

import numpy as np

from hornbeam._types import Array, Label

_LABEL_TYPES = (str, int, float, bool)


def text_array(text: str) -> Array:
    return np.frombuffer(text.encode(errors="surrogatepass"), np.uint8)


def label_arrays(prefix: str, labels: Sequence[Label]) -> dict[str, Array]:
    texts = [str(label).encode(errors="surrogatepass") for label in labels]
    return {
        f"{prefix}_types": np.array([_LABEL_TYPES.index(type(x)) for x in labels], np.uint8),
        f"{prefix}_ends": np.cumsum([len(text) for text in texts], dtype=np.uint64),
        f"{prefix}_text": np.frombuffer(b"".join(texts), np.uint8),
    }
