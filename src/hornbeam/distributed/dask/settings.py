"""The keys of Dask's configuration that a fit reads. None of them changes the model."""

from numbers import Real

import dask

# Below this many rows x columns, messages cost more than a second worker saves.
MOST_VALUES_FOR_ONE_WORKER = 20_000_000
MOST_RECOVERIES = 3


def most_values_for_one_worker() -> float:
    return _read("hornbeam.most-values-for-one-worker", MOST_VALUES_FOR_ONE_WORKER)


def most_recoveries() -> float:
    return _read("hornbeam.most-recoveries", MOST_RECOVERIES)


def _read(key: str, default: int) -> float:
    value = dask.config.get(key, default)
    if not isinstance(value, Real) or not float(value) >= 0:
        raise ValueError(f"{key} in Dask's configuration must be a number from 0, not {value!r}")
    return float(value)
