"""The commands that give a row of results for each row of a file."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Annotated, Any

import numpy as np
import polars as pl
from tqdm import tqdm
from typer import Option

from hornbeam._types import Array
from hornbeam.cli.features import FeatureReader, expected_names
from hornbeam.cli.models import open_model
from hornbeam.cli.options import Data, ModelFile, Offset, ReadOptions, Threads, WriteOptions
from hornbeam.cli.tables import InputTable
from hornbeam.cli.writers import check_output, write_rows
from hornbeam.model import Model

# From a batch's features and offsets.
_Compute = Callable[[Any, Any], list[pl.Series]]
_MOST_RESULT_CELLS = 2**21


def predict(
    model_file: ModelFile,
    data: Data,
    *,
    margin: Annotated[bool, Option("--margin", help="Give the sums before the link.")] = False,
    interval: Annotated[
        float | None,
        Option(metavar="COVERAGE", help="Add a calibrated model's bounds, such as for 0.9."),
    ] = None,
    offset: Offset = None,
    n_jobs: Threads = None,
    write_options: WriteOptions,
    read_options: ReadOptions,
) -> None:
    """Predict for each row of DATA, which may be larger than memory."""
    check_output(write_options.output, model_file, data)
    model = open_model(model_file, data)

    def compute(X: Any, offsets: Any) -> list[pl.Series]:
        options = {"offset": offsets, "n_jobs": n_jobs}
        if margin:
            results = _outputs(model, "margin", model.predict_margin(X, **options))
        elif model.classes:
            results = _classes(model, X, options)
        else:
            results = _outputs(model, "prediction", model.predict(X, **options))
        if interval is not None:
            lower, upper = model.predict_interval(X, interval, **options).T
            results += [pl.Series("lower", lower), pl.Series("upper", upper)]
        return results

    width = model._spec.forest.output_count
    results = _results(model, data, offset, write_options, read_options, compute, width)
    write_rows(results, write_options)


def explain(
    model_file: ModelFile,
    data: Data,
    *,
    offset: Offset = None,
    n_jobs: Threads = None,
    write_options: WriteOptions,
    read_options: ReadOptions,
) -> None:
    """Give each column's share of each row's margin: its SHAP value."""
    check_output(write_options.output, model_file, data)
    model = open_model(model_file, data)

    def compute(X: Any, offsets: Any) -> list[pl.Series]:
        explanation = model.explain(X, offset=offsets, n_jobs=n_jobs)
        results = _outputs(model, "base_value", explanation.base_values)
        for position, name in enumerate(explanation.columns):
            results += _outputs(model, f"shap_{name}", explanation.values[:, position])
        return results

    width = model._spec.forest.output_count * len(model.columns)
    results = _results(model, data, offset, write_options, read_options, compute, width)
    write_rows(results, write_options)


def _results(
    model: Model,
    data: str,
    offset: str | None,
    write_options: WriteOptions,
    read_options: ReadOptions,
    compute: _Compute,
    width: int,
) -> Iterator[pl.DataFrame]:
    """Yields the results in batches: at least one, so that a file without rows gets its header."""
    table = InputTable(data, expected_names(model), read_options)
    kept = table.find_listed(write_options.keep)
    reader = FeatureReader(model, table, offset, kept)
    with tqdm(unit=" rows", unit_scale=True, delay=1, leave=False, disable=None) as progress:
        for batch in table.batches():
            for rows in list(batch.iter_slices(max(_MOST_RESULT_CELLS // width, 1))) or [batch]:
                yield _side_by_side([*map(rows.get_column, kept), *compute(*reader.read(rows))])
                progress.update(rows.height)
    reader.warn_of_unusable_values()


def _side_by_side(columns: Sequence[pl.Series]) -> pl.DataFrame:
    name, count = Counter(column.name for column in columns).most_common(1)[0]
    if count > 1:
        raise ValueError(f"the result would have two columns named {name!r}; rename the kept one")
    return pl.DataFrame(columns)


def _classes(model: Model, X: Any, options: dict[str, Any]) -> list[pl.Series]:
    assert model.classes
    classes = pl.Series("prediction", model.classes, strict=False)
    places = {label: place for place, label in enumerate(model.classes)}
    labels = classes.gather([places[x] for x in model.predict_label(X, **options).tolist()])
    if model._spec.link.name == "argmax":  # such a model gives no probabilities
        return [labels]
    chances = model.predict(X, **options)
    if chances.ndim == 1:
        return [labels, pl.Series(f"probability_{_class_names(model)[-1]}", chances)]
    return [labels, *_outputs(model, "probability", chances)]


def _outputs(model: Model, name: str, values: Array) -> list[pl.Series]:
    """Returns a column for each output, named as a class, a mean or a spread, or else from 1."""
    if values.ndim == 1:
        return [pl.Series(name, values)]
    spec = model._spec
    names = spec.output_names if spec.link_traits.gives_mean_and_std else _class_names(model)
    suffixes = names or range(1, values.shape[1] + 1)
    columns = zip(suffixes, np.ascontiguousarray(values.T), strict=True)
    return [pl.Series(f"{name}_{suffix}", column) for suffix, column in columns]


def _class_names(model: Model) -> list[str]:
    return [str(x).lower() if isinstance(x, bool) else str(x) for x in model.classes or ()]
