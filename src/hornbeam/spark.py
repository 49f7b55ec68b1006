"""Predictions for Spark's data frames."""

import functools
from typing import Any

from hornbeam.extras import needs_extra
from hornbeam.loading import load
from hornbeam.model import Model
from hornbeam.queries import check_arguments, to_arrow

with needs_extra("spark", "hb.spark"):
    import pyarrow as pa
    from pyspark.sql import DataFrame, functions
    from pyspark.sql.pandas.types import to_arrow_type

__all__ = ["predict"]


def predict(
    model: Model, frame: DataFrame, *, offset: str | float | None = None, n_jobs: int | None = 1
) -> DataFrame:
    """Adds a lazy column `prediction` to a Spark frame: a double, or an array for several outputs.

    Args:
        model: The model. Each of the executors' Python processes opens it once.
        frame: A frame with the model's columns. Only those are sent to Python.
        offset: A number or the name of a column, as for `Model.predict`.
        n_jobs: Threads for each task.

    Returns:
        The frame with the column `prediction`.

    Examples:
        >>> hb.spark.predict(model, spark.read.parquet("flights")).write.parquet("scored")
    """
    check_arguments(model, offset, n_jobs)
    if not hasattr(frame, "sparkSession"):
        raise TypeError(f"frame must be a Spark DataFrame, not {type(frame).__name__}")
    if "prediction" in map(str.lower, frame.columns):
        raise ValueError("the frame has a column 'prediction' already; rename it or drop it")
    predictor, fields = model._predictor, frame.schema.fields
    positions = predictor.encoder.choose_columns(frame.columns, predictor.offset_column(offset))
    wanted = [fields[at] for at in positions]
    names, content = [field.name for field in wanted], model.to_bytes()
    _rehearse(model, wanted, frame.sparkSession.conf.get("spark.sql.session.timeZone"), offset)

    def score(*columns: pa.Array) -> pa.Array:
        rows = pa.record_batch(list(columns), names)
        return to_arrow(_open(content).predict(rows, offset=offset, n_jobs=n_jobs))

    result = "double" if model._spec.prediction_width == 1 else "array<double>"
    quoted = [f"`{name.replace('`', '``')}`" for name in names]
    return frame.withColumn("prediction", functions.arrow_udf(score, result)(*quoted))


@functools.lru_cache(8)
def _open(content: bytes) -> Model:
    """Loads a model once in each of the executors' processes."""
    return load(content)


def _rehearse(model: Model, fields: list[Any], zone: str, offset: str | float | None) -> None:
    """Scores a made-up row here, since no one would see an executor's warning about time zones."""
    offset_column, row = model._predictor.offset_column(offset), {}
    for field in fields:
        is_time = field.dataType.typeName() == "timestamp"
        kind = pa.timestamp("us", zone) if is_time else to_arrow_type(field.dataType)
        has_value = pa.types.is_temporal(kind)
        is_offset = field.name.strip() == str(offset_column).strip()
        row[field.name] = (
            pa.array([0.0]) if is_offset else pa.array([0 if has_value else None], kind)
        )
    model.predict(pa.record_batch(row), offset=offset)
