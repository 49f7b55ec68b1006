"""Finds the importer for a file or an object, and turns whatever trips it into a ValueError."""

import codecs
import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import filterfalse
from typing import Any

import numpy as np

from hornbeam.diagnostics import diagnostic_of
from hornbeam.formats import bounded_json
from hornbeam.formats.importers import (
    catboost_binary,
    from_catboost,
    from_lightgbm,
    from_sklearn,
    from_xgboost,
    ubjson,
)
from hornbeam.formats.importers.builder import build
from hornbeam.formats.importers.parsing import derives_from
from hornbeam.formats.importers.pipeline_steps import is_idle
from hornbeam.formats.options import Options, Refusal
from hornbeam.spec.model_spec import ModelSpec

_LIGHTGBM_STARTS = (b"tree\n", b"tree\r\n")
# Every part of an XGBoost or CatBoost document that can be large has one of these keys.
_JSON_MODEL_KEY = re.compile(
    rb'"(learner|ctr_data|features_info|model_info|oblivious_trees|trees)"\s*:\s*[{[]'
)
_JSON_LINES = re.compile(rb"}\r?\n{")
_UBJSON_STARTS = (b"{L", b"{l", b"{I", b"{i", b"{U")
# The old binary format names its objective and then its booster, and may have no tag before them.
_OLD_XGBOOST = re.compile(rb"binf|.{136,400}\0{7}(gbtree|dart|gblinear)", re.DOTALL)
_UNKNOWN = (
    "this is not a model file of hornbeam, XGBoost, LightGBM or CatBoost, "
    "or it is truncated or damaged"
)
_MALFORMED = (
    *(ValueError, TypeError, LookupError, AttributeError, ArithmeticError),
    *(RecursionError, struct.error),
)
_OBJECT_READERS = (
    ("xgboost", ("Booster", "XGBModel"), from_xgboost.read_object),
    ("lightgbm", ("Booster", "LGBMModel"), from_lightgbm.read_object),
    ("catboost", ("CatBoost",), from_catboost.read_object),
    ("sklearn", from_sklearn.HISTOGRAM_BOOSTERS, from_sklearn.read_histogram_booster),
    ("sklearn", from_sklearn.BOOSTERS, from_sklearn.read_booster),
    ("sklearn", from_sklearn.FORESTS, from_sklearn.read_forest),
)


def require_model_head(head: bytes) -> None:
    """Refuses a file whose first bytes cannot be those of a model."""
    head = head.removeprefix(codecs.BOM_UTF8)
    if head.startswith(catboost_binary.MAGIC):
        is_model = True
    elif head.startswith(_LIGHTGBM_STARTS):
        is_model = b"\nmax_feature_idx=" in head
    elif head.startswith(_UBJSON_STARTS):
        is_model = b"learner{" in head
    else:
        is_json = head.lstrip().startswith(b"{") and not _JSON_LINES.search(head)
        is_model = is_json and bool(_JSON_MODEL_KEY.search(head))
    if not is_model:
        raise _unreadable(head)


def read_file(content: bytes, options: Options) -> ModelSpec:
    content = content.removeprefix(codecs.BOM_UTF8)
    if content.startswith(_LIGHTGBM_STARTS):
        with _reporting("the LightGBM model is truncated or damaged"):
            return build(from_lightgbm.read_text(content.decode(), options), options)
    if content.startswith(catboost_binary.MAGIC):
        with _reporting("the CatBoost model is truncated or damaged"):
            return build(from_catboost.read_binary(content, options), options)
    document = _read_document(content)
    if "learner" in document:
        with _reporting("the XGBoost model is damaged"):
            return build(from_xgboost.read_document(document, options), options)
    if "features_info" in document:
        with _reporting("the CatBoost model is damaged"):
            return build(from_catboost.read_document(document, options), options)
    raise ValueError(_UNKNOWN)


def read_object(fitted: Any, options: Options) -> ModelSpec:
    if derives_from(fitted, "sklearn", "Pipeline"):
        return _read_pipeline(fitted, options)
    for library, classes, reader in _OBJECT_READERS:
        if derives_from(fitted, library, *classes):
            with _reporting(f"this {type(fitted).__name__} cannot be read"):
                return build(reader(fitted, options), options)
    raise TypeError(
        "convert takes a model of XGBoost, LightGBM or CatBoost, or scikit-learn's "
        "HistGradientBoosting, GradientBoosting, RandomForest or ExtraTrees, or a Pipeline that "
        f"ends in one, not {type(fitted).__name__}"
    )


def _read_pipeline(final: Any, options: Options) -> ModelSpec:
    steps: list[Any] = []
    while derives_from(final, "sklearn", "Pipeline"):
        *earlier, final = (step for _, step in final.steps)
        steps += filterfalse(is_idle, earlier)
    inner = read_object(final, options)
    if not steps:
        return inner
    from hornbeam.formats.importers.from_pipeline import fold_steps  # which needs pandas

    with _reporting("this Pipeline cannot be read"):
        return fold_steps(steps, inner)


def _read_document(content: bytes) -> Any:
    with _reporting("the model file is truncated or damaged"):
        if content.startswith(_UBJSON_STARTS):
            return ubjson.parse(content)
        if content.lstrip().startswith(b"{"):
            return bounded_json.parse(content)
    raise _unreadable(content)


def _unreadable(content: bytes) -> ValueError:
    if content.startswith(b"\x80"):
        return ValueError(
            "this is a pickle, or a damaged file; unpickle the model and pass it to hb.convert"
        )
    if _OLD_XGBOOST.match(content):
        return ValueError(
            "XGBoost's old binary format is not supported; load the model in XGBoost 3.0 or older, "
            "and save it as JSON or UBJSON"
        )
    return ValueError(_UNKNOWN if content else "the model file is truncated: it is empty")


@contextmanager
def _reporting(problem: str) -> Iterator[None]:
    """Reports what an importer trips on as a ValueError. The finished forest shows overflow."""
    try:
        with np.errstate(all="ignore"):
            yield
    except Refusal as refusal:
        raise ValueError(diagnostic_of(refusal)) from None
    except _MALFORMED as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        raise ValueError(f"{problem}: {cause[:200]}") from error
