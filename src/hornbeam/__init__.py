"""Gradient-boosted trees: fast to train, faster to score, and any table as it comes."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from hornbeam.c_library import get_include, get_library
from hornbeam.loading import convert, load
from hornbeam.model import Model
from hornbeam.params import Params
from hornbeam.runtime import VERSION, runtime_info

if TYPE_CHECKING:
    from hornbeam import dask as dask
    from hornbeam import duckdb as duckdb
    from hornbeam import losses, metrics, plot
    from hornbeam import polars as polars
    from hornbeam import spark as spark
    from hornbeam.estimators import HornbeamClassifier as HornbeamClassifier
    from hornbeam.estimators import HornbeamRanker as HornbeamRanker
    from hornbeam.estimators import HornbeamRegressor as HornbeamRegressor
    from hornbeam.explanation import Explanation
    from hornbeam.review.api import report
    from hornbeam.training.api import train
    from hornbeam.training.callbacks import State
    from hornbeam.training.cross_validation import cross_validate

__version__ = VERSION
# What needs another library is left out, so that a star import works without it.
__all__ = [
    "Explanation",
    "Model",
    "Params",
    "State",
    "convert",
    "cross_validate",
    "get_include",
    "get_library",
    "load",
    "losses",
    "metrics",
    "plot",
    "report",
    "runtime_info",
    "train",
]

# A service that only scores never pays for importing these.
_LAZY_MODULES = ("dask", "duckdb", "losses", "metrics", "plot", "polars", "spark")
_ESTIMATORS = ("HornbeamClassifier", "HornbeamRanker", "HornbeamRegressor")
_LAZY_NAMES = {
    "cross_validate": "training.cross_validation",
    "report": "review.api",
    "train": "training.api",
    "Explanation": "explanation",
    "State": "training.callbacks",
    **dict.fromkeys(_ESTIMATORS, "estimators"),
}


def __getattr__(name: str) -> Any:
    if name in _LAZY_MODULES:
        return import_module(f"hornbeam.{name}")
    if name in _LAZY_NAMES:
        return getattr(import_module(f"hornbeam.{_LAZY_NAMES[name]}"), name)
    raise AttributeError(f"module 'hornbeam' has no attribute {name!r}")


def __dir__() -> list[str]:
    from importlib.util import find_spec

    # `help` fetches every name that is listed, and would fail on those whose library is absent.
    return [*__all__, *(_ESTIMATORS if find_spec("sklearn") else ()), "__version__"]
