"""`hb.load` and `hb.convert`, which open a model that exists already."""

import os
from typing import Any

from hornbeam.formats import container, native
from hornbeam.formats.options import Categories, Options
from hornbeam.model import Model

# What a file is shows within this many bytes.
_HEAD_BYTES = 2**20


def load(
    source: str | os.PathLike[str] | bytes,
    *,
    rounds: int | None = None,
    missing: float | None = None,
    categories: Categories | None = None,
) -> Model:
    """Opens a model from a path, or from the bytes of its file.

    The file is hornbeam's own, XGBoost's JSON or UBJSON, LightGBM's text, or CatBoost's .cbm or
    JSON. Its content says which, and those libraries need not be installed.

    Args:
        source: A path, or the file's bytes.
        rounds: How many of the first rounds to keep; by default, those that the source predicts
            with.
        missing: The `missing=` that an XGBoost model was trained with, if it does not record that.
        categories: Labels in the order of their codes, by column name or position, where the model
            lacks them.

    Returns:
        The `Model`.

    Raises:
        ValueError: If the file is damaged, or its predictions cannot be reproduced.

    Examples:
        >>> hb.load("model.hbm").predict(X)
        >>> hb.load("xgboost.json", rounds=100)
    """
    options = Options(rounds, missing, categories)
    content = _read_source(source)
    if not _is_own_file(content):
        from hornbeam.formats.importers.recognise import read_file

        return Model(read_file(content, options))
    options.reject("hornbeam's own file", "missing", "categories")
    model = Model(native.read(content))
    return model if rounds is None else model[: options.rounds_within(model.n_rounds)]


def convert(
    peer_model: Any,
    *,
    rounds: int | None = None,
    missing: float | None = None,
    categories: Categories | None = None,
) -> Model:
    """Makes a model that predicts as a fitted model of another library does.

    Args:
        peer_model: A booster or an estimator of XGBoost, LightGBM or CatBoost; scikit-learn's
            HistGradientBoosting, GradientBoosting, RandomForest or ExtraTrees; or a Pipeline of
            encoders, imputers and scalers that ends in one, whose model then reads the raw columns.
        rounds: How many of the first rounds to keep; by default, those that the source predicts
            with.
        missing: The `missing=` that an XGBoost model was trained with, if it does not record that.
        categories: Labels in the order of their codes, by column name or position, where the model
            lacks them.

    Returns:
        The `Model`.

    Raises:
        ValueError: If its predictions cannot be reproduced.

    Examples:
        >>> hb.convert(lightgbm.LGBMRegressor().fit(X, y)).save("model.hbm")
    """
    from hornbeam.formats.importers.recognise import read_object

    return Model(read_object(peer_model, Options(rounds, missing, categories)))


def _is_own_file(head: bytes) -> bool:
    # The rest of the magic number is what a change of line ends alters; the reader reports that.
    return head.startswith(container.MAGIC[:4])


def _read_source(source: str | os.PathLike[str] | bytes) -> bytes:
    """Reads a model's bytes. A large file that is no model is refused on its first ones."""
    if isinstance(source, bytes | bytearray | memoryview):
        return bytes(source)
    if not isinstance(source, str | os.PathLike):
        raise TypeError(f"a model is loaded from a path or bytes, not {type(source).__name__}")
    with open(source, "rb") as file:
        head = file.read(_HEAD_BYTES)
        if len(head) == _HEAD_BYTES and not _is_own_file(head):
            from hornbeam.formats.importers.recognise import require_model_head

            require_model_head(head)
        return head + file.read()
