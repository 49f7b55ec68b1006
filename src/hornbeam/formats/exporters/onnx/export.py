"""Puts a model's graph together: inputs, features, trees, offset and link."""

import json

import numpy as np

from hornbeam.formats.exporters.onnx.features import add_features
from hornbeam.formats.exporters.onnx.graph import DOUBLE, STRING, Graph, Shape
from hornbeam.formats.exporters.onnx.inputs import signature_of
from hornbeam.formats.exporters.onnx.label_collisions import require_collisions_harmless
from hornbeam.formats.exporters.onnx.links import add_link
from hornbeam.formats.exporters.onnx.self_check import require_agreement
from hornbeam.formats.exporters.onnx.trees import add_margins
from hornbeam.spec.forest import ForestView
from hornbeam.spec.model_spec import ModelSpec


def export(spec: ModelSpec) -> bytes:
    """Makes the contents of the ONNX file."""
    signature, outputs = signature_of(spec.schema), spec.forest.output_count
    require_collisions_harmless(spec, signature)
    graph = Graph(signature.names, [column.name for column in spec.schema.columns])
    for each in signature.inputs:
        graph.add_input(each.name, STRING if each.is_text else DOUBLE, len(each.columns))
    margins = add_margins(
        graph, add_features(graph, spec.schema, signature), ForestView.of(spec.forest)
    )
    if signature.offset:
        graph.add_input(signature.offset, DOUBLE, 1 if outputs == 1 else "offset_width")
        margins = graph.apply("Add", margins, signature.offset)
    prediction, width = add_link(graph, margins, spec.link), spec.prediction_width
    shape: Shape = ["n", width]
    if width == 1:
        prediction, shape = graph.apply("Squeeze", prediction, np.array([1], np.int64)), ["n"]
    content = graph.serialize(prediction, shape, _metadata(spec))
    require_agreement(content, spec, signature)
    return content


def _metadata(spec: ModelSpec) -> dict[str, str]:
    facts: dict[str, object] = {"columns": [column.name for column in spec.schema.columns]}
    if spec.classes is not None:
        facts["classes"] = spec.classes
    if spec.has_threshold:
        facts["decision_threshold"] = spec.decision_threshold
    return {key: json.dumps(value) for key, value in facts.items()}
