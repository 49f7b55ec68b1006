"""Predictions as a polars expression."""

from hornbeam.extras import needs_extra
from hornbeam.model import Model
from hornbeam.queries import check_arguments

with needs_extra("polars", "hb.polars"):
    import polars as pl

__all__ = ["predict"]


def predict(
    model: Model, *, offset: str | float | None = None, n_jobs: int | None = None
) -> pl.Expr:
    """Makes an expression that scores each row of an eager, lazy or streaming frame.

    Args:
        model: The model. A lazy query reads only the columns that it needs.
        offset: A number or the name of a column, as for `Model.predict`.
        n_jobs: Threads; by default, all usable.

    Returns:
        The column `prediction`: `Float64`, or an `Array` of them for several outputs.

    Examples:
        >>> pl.scan_parquet("flights.parquet").with_columns(hb.polars.predict(model))
    """
    check_arguments(model, offset, n_jobs)
    width = model._spec.prediction_width
    dtype = pl.Float64 if width == 1 else pl.Array(pl.Float64, width)

    def score(rows: pl.Series) -> pl.Series:
        return pl.Series(model.predict(rows.struct.unnest(), offset=offset, n_jobs=n_jobs))

    rows = pl.struct(_candidates(model, offset))
    return rows.map_batches(score, dtype, is_elementwise=True).alias("prediction")


def _candidates(model: Model, offset: str | float | None) -> list[pl.Expr]:
    """Selects each column that could be the model's, since an expression cannot see the frame."""
    if model._spec.schema.by_position:
        return [pl.all()]
    names = [*model.columns, model._predictor.offset_column(offset)]
    exact = (pl.escape_regex(str(name).strip()) for name in names if name is not None)
    choices = "|".join(exact).replace("_", "[ _]")  # LightGBM writes an underscore for a space
    # With the constant there is a struct even if no column matches, so the model can name them.
    return [pl.col(rf"^[\s\ufeff]*({choices})[\s\ufeff]*$"), pl.lit(None).alias("(no column)")]
