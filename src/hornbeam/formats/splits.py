"""How the core's arrays hold a split, for the code that makes or reads them."""

import numpy as np

from hornbeam._types import Array

# The bits of `split_flags`; docs/model-file.md describes each.
MISSING_LEFT, CATEGORICAL, ZERO_IS_MISSING, FLOAT32_CODES = 1, 2, 4, 8
# LightGBM turns any input of at most this size into 0.
LIGHTGBM_ZERO = float(np.float32(1e-35))


def codes_in_bitset(words: Array) -> Array:
    return np.flatnonzero(np.unpackbits(words.astype("<u4").view(np.uint8), bitorder="little"))
