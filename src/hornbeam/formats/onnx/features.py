"""The part of a graph that makes features of its inputs: category codes, and then look-ups."""

import math
from functools import cache, partial
from itertools import groupby

import numpy as np

from hornbeam.data.schema import Column, Lookup, Schema
from hornbeam.data.values import is_fraction
from hornbeam.formats.onnx.graph import DOUBLE, INT64, Graph
from hornbeam.formats.onnx.inputs import Input, Reading, Signature, label_texts

CODE_LIMIT = 2.0**31


def add_features(graph: Graph, schema: Schema, signature: Signature) -> str:
    """`(n, features)`, as the forest numbers them."""
    columns = graph.join(
        [part for each in signature.inputs for part in _read(graph, schema, signature, each)]
    )
    keys_of = cache(partial(_column_keys, graph, columns))
    found = [_look_up(graph, each, list(map(keys_of, each.columns))) for each in schema.lookups]
    return graph.join([columns, *found])


def _read(graph: Graph, schema: Schema, signature: Signature, source: Input) -> list[str]:
    def take(positions: list[int]) -> str:
        is_whole = len(positions) == len(source.columns)
        return source.name if is_whole else graph.take(source.name, positions)

    parts = []
    for reading, run in groupby(source.columns, signature.readings.__getitem__):
        if reading is Reading.FEATURE:
            parts.append(take(list(run)))
        else:
            encode = _encode_text if reading is Reading.TEXT_LABEL else _encode_numbers
            parts += [encode(graph, take([position]), schema.columns[position]) for position in run]
    return parts


def _encode_text(graph: Graph, tensor: str, column: Column) -> str:
    codes = {text: float(code) for code, text in enumerate(label_texts(column))}
    texts = np.array(list(codes), object)
    return graph.translate(tensor, texts, np.array(list(codes.values())), math.nan)


def _encode_numbers(graph: Graph, tensor: str, column: Column) -> str:
    """As in `Rules`, 0.1 is the same label whether or not it has been through float32."""

    def translate(labels: str, codes: dict[float, float]) -> str:
        keys, values = np.array(list(codes), np.float64), np.array(list(codes.values()), np.float64)
        return graph.translate(labels, keys, values, math.nan)

    codes = {float(label): float(code) for code, label in enumerate(column.labels)}
    originals = {float(np.float32(label)): label for label in codes if is_fraction(label)}
    rounded = {key: codes[label] for key, label in originals.items() if is_fraction(key)}
    exact = translate(tensor, rounded | codes)
    narrow = {key: codes[key] for key, label in originals.items() if key == label}
    if not narrow:
        return exact
    nearby = translate(graph.round_to_float32(tensor), narrow)
    return graph.apply("Where", graph.apply("IsNaN", exact), nearby, exact)


def _column_keys(graph: Graph, columns: str, position: int) -> str:
    """A code plus 1, or 0 if it is missing."""
    apply, codes = graph.apply, graph.take(columns, [position])
    is_code = apply("And", apply("GreaterOrEqual", codes, 0.0), apply("Less", codes, CODE_LIMIT))
    return apply("Add", apply("Cast", apply("Where", is_code, codes, -1.0), to=INT64), 1)


def _look_up(graph: Graph, lookup: Lookup, column_keys: list[str]) -> str:
    apply, keys = graph.apply, column_keys[0]
    if len(column_keys) == 2:
        keys = apply("Add", apply("Mul", keys, 2**32), column_keys[1])
    listed_rows = np.arange(1, len(lookup.keys) + 1, dtype=np.int64)
    rows = graph.translate(keys, lookup.keys.astype(np.int64), listed_rows, 0)
    return apply("Cast", apply("Flatten", apply("Gather", lookup.values, rows)), to=DOUBLE)
