"""Writes each link function in ordinary ONNX operators.

`TreeEnsemble`'s own transforms have only float32 accuracy. In onnxruntime, `Sigmoid` loses the
lower tail and `Softplus` takes no doubles.
"""

from collections.abc import Callable

import numpy as np

from hornbeam._core import Link
from hornbeam.formats.exporters.onnx.graph import ExportError, Graph


def add_link(graph: Graph, margins: str, link: Link) -> str:
    """Adds the nodes that give the `(n, link.width(outputs))` predictions."""
    if link.name not in _LINKS:
        raise ExportError(f"it has no operators for the link {link.name!r}")
    if link.scale != 1:
        margins = graph.apply("Mul", margins, link.scale)
    if link.is_calibrated:
        margins = graph.apply("Add", graph.apply("Mul", margins, link.slope), np.array(link.shifts))
    return _LINKS[link.name](graph, margins)


def _tail(graph: Graph, margins: str) -> str:
    """Computes exp(-|margin|), which cannot overflow."""
    return graph.apply("Exp", graph.apply("Neg", graph.apply("Abs", margins)))


def _sigmoid(graph: Graph, margins: str) -> str:
    apply, tail = graph.apply, _tail(graph, margins)
    numerator = apply("Where", apply("Less", margins, 0.0), tail, 1.0)
    return apply("Div", numerator, apply("Add", tail, 1.0))


def _softplus(graph: Graph, margins: str) -> str:
    apply, tail = graph.apply, _tail(graph, margins)
    total = apply("Add", tail, 1.0)
    lost_in_rounding = apply("Div", apply("Sub", tail, apply("Sub", total, 1.0)), total)
    logarithm = apply("Add", apply("Log", total), lost_in_rounding)
    return apply("Add", apply("Max", margins, 0.0), logarithm)


def _step(graph: Graph, margins: str) -> str:
    return graph.cast(graph.apply("Greater", margins, 0.0), np.float64)


def _argmax(graph: Graph, margins: str) -> str:
    return graph.cast(graph.apply("ArgMax", margins, axis=1), np.float64)


def _sort(graph: Graph, margins: str) -> str:
    return graph.apply("TopK", margins, graph.apply("Shape", margins, start=1), largest=0)


def _span(graph: Graph, margins: str, start: int, end: int = 2**31) -> str:
    return graph.apply("Slice", margins, *(np.array([x], np.int64) for x in (start, end, 1)))


def _softplus_gaps(graph: Graph, margins: str) -> str:
    gaps = graph.apply("Add", _softplus(graph, _span(graph, margins, 1)), 1e-6)
    steps = graph.join([_span(graph, margins, 0, 1), gaps])
    return graph.apply("CumSum", steps, np.array(1, np.int64))


def _normal(graph: Graph, margins: str) -> str:
    return graph.join([_span(graph, margins, 0, 1), graph.apply("Exp", _span(graph, margins, 1))])


_LINKS: dict[str, Callable[[Graph, str], str]] = {
    "identity": lambda graph, margins: margins,
    "sigmoid": _sigmoid,
    "softmax": lambda graph, margins: graph.apply("Softmax", margins),
    "exp": lambda graph, margins: graph.apply("Exp", margins),
    "softplus": _softplus,
    "signed_square": lambda graph, margins: graph.apply(
        "Mul", margins, graph.apply("Abs", margins)
    ),
    "step": _step,
    "argmax": _argmax,
    "sort": _sort,
    "softplus_gaps": _softplus_gaps,
    "normal": _normal,
}
