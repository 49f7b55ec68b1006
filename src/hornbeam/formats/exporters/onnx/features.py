"""Adds the nodes that turn a graph's inputs into features: category codes, then transforms."""

import math
from itertools import groupby

import numpy as np

from hornbeam.data.schema import Column, Schema
from hornbeam.data.values import Coding, is_fraction
from hornbeam.formats.exporters.onnx.graph import Graph
from hornbeam.formats.exporters.onnx.inputs import Input, InputKind, Signature, label_texts
from hornbeam.transforms.registry import transforms_of


def add_features(graph: Graph, schema: Schema, signature: Signature) -> str:
    """Adds the nodes that give `(n, features)`, as the forest numbers them."""
    for position in schema.coded_by(Coding.LABELS_AND_UNSEEN):
        graph.refuse(position, "has unseen labels apart from missing ones, which ONNX cannot tell")
    columns = graph.join(
        [part for each in signature.inputs for part in _read(graph, schema, signature, each)]
    )
    return graph.join([columns, *(each.to_onnx(graph, columns) for each in transforms_of(schema))])


def _read(graph: Graph, schema: Schema, signature: Signature, source: Input) -> list[str]:
    def take(positions: list[int]) -> str:
        is_whole = len(positions) == len(source.columns)
        return source.name if is_whole else graph.take(source.name, positions)

    parts = []
    for input_kind, run in groupby(source.columns, signature.input_kinds.__getitem__):
        if input_kind is InputKind.FEATURE:
            parts.append(take(list(run)))
        else:
            encode = _encode_text if input_kind is InputKind.TEXT_LABEL else _encode_numbers
            parts += [encode(graph, take([position]), schema.columns[position]) for position in run]
    return parts


def _encode_text(graph: Graph, tensor: str, column: Column) -> str:
    codes = {text: float(code) for code, text in enumerate(label_texts(column))}
    texts = np.array(list(codes), object)
    return graph.translate(tensor, texts, np.array(list(codes.values())), math.nan)


def _encode_numbers(graph: Graph, tensor: str, column: Column) -> str:
    """Encodes numeric labels. 0.1 is the same whether or not it has been through float32."""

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
