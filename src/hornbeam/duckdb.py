"""A model as a function of DuckDB's SQL."""

from typing import Any

from hornbeam.extras import needs_extra
from hornbeam.model import Model
from hornbeam.queries import check_arguments, to_arrow

with needs_extra("duckdb", "hb.duckdb"):
    import duckdb
    import pyarrow as pa

__all__ = ["register"]


def register(
    connection: "duckdb.DuckDBPyConnection",
    name: str,
    model: Model,
    *,
    offset: str | float | None = None,
) -> None:
    """Registers a model as a function, so that `SELECT name(t) FROM t` scores each row of `t`.

    The function takes any struct that has the model's columns, and gives a `DOUBLE`, or a list of
    them for several outputs. A NULL in a column is a missing value. DuckDB's threads do the work.

    Args:
        connection: The connection that gets the function.
        name: The function's name.
        model: The model.
        offset: A number or the name of a column, as for `Model.predict`.

    Examples:
        >>> hb.duckdb.register(connection, "late", model)
        >>> connection.sql("SELECT *, late(f) AS chance FROM flights f")
    """
    check_arguments(model, offset, 1)

    def score(*arguments: Any) -> Any:
        if [pa.types.is_struct(each.type) for each in arguments] != [True]:
            raise TypeError(
                f"{name} takes a whole row, as in SELECT {name}(t) FROM t, with no column t"
            )
        columns = pa.RecordBatch.from_struct_array(arguments[0].combine_chunks())
        return to_arrow(model.predict(columns, offset=offset, n_jobs=1))

    result = "DOUBLE" if model._spec.prediction_width == 1 else "DOUBLE[]"
    connection.create_function(name, score, None, result, type="arrow")
