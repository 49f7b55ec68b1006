"""Puts a model's graph together: inputs, features, trees, offset and link."""

import json

import numpy as np

from hornbeam.formats.onnx.features import add_features
from hornbeam.formats.onnx.graph import DOUBLE, STRING, Graph, Shape
from hornbeam.formats.onnx.inputs import signature_of
from hornbeam.formats.onnx.links import add_link
from hornbeam.formats.onnx.self_check import require_agreement
from hornbeam.formats.onnx.trees import add_margins
from hornbeam.formats.onnx.twins import require_twins_alike
from hornbeam.parts import ModelParts


def export(parts: ModelParts) -> bytes:
    """The contents of the ONNX file."""
    signature, outputs = signature_of(parts.schema), parts.forest.output_count
    require_twins_alike(parts, signature)
    graph = Graph(signature.names)
    for each in signature.inputs:
        graph.add_input(each.name, STRING if each.is_text else DOUBLE, len(each.columns))
    margins = add_margins(graph, add_features(graph, parts.schema, signature), parts.forest)
    if signature.offset:
        graph.add_input(signature.offset, DOUBLE, 1 if outputs == 1 else "offset_width")
        margins = graph.apply("Add", margins, signature.offset)
    prediction, width = add_link(graph, margins, parts.link), parts.link.width(outputs)
    shape: Shape = ["n", width]
    if width == 1:
        prediction, shape = graph.apply("Squeeze", prediction, np.array([1], np.int64)), ["n"]
    content = graph.serialize(prediction, shape, _metadata(parts))
    require_agreement(content, parts, signature)
    return content


def _metadata(parts: ModelParts) -> dict[str, str]:
    facts: dict[str, object] = {"columns": [column.name for column in parts.schema.columns]}
    if parts.classes is not None:
        facts["classes"] = parts.classes
        if parts.forest.output_count < len(parts.classes):
            facts["decision_threshold"] = parts.decision_threshold
    return {key: json.dumps(value) for key, value in facts.items()}
