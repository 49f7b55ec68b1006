"""The report's section on how the model was trained."""

import numpy as np

from hornbeam.inspection.card import facts
from hornbeam.model import Model
from hornbeam.params import only_given
from hornbeam.review import markup, scales
from hornbeam.review.chart import Chart

_MOST_CURVES, _LONGEST_METADATA = 3, 2000


def training_section(model: Model) -> str:
    spec = model._spec
    described = facts(spec)
    if spec.gives_probabilities:
        described.setdefault("Probabilities", "not calibrated")
    if spec.params.loss is None:
        described["Origin"] = "imported from another library, with no record of its training"
    else:
        described.setdefault("Held out", "no rows were scored in training")
    metadata = markup.facts(model.metadata, _LONGEST_METADATA)
    left = markup.subsection("Model", markup.facts(described))
    left += markup.subsection("Metadata", metadata)
    curves = [_curve(model, metric) for metric, scores in spec.history.items() if scores]
    right = _parameters(model) + "".join(chart.html() for chart in curves[:_MOST_CURVES])
    return markup.section(
        "How the model was trained",
        markup.grid([f"<div>{left}</div>", f"<div>{right}</div>"], "halves"),
    )


def _parameters(model: Model) -> str:
    given = {name: _described(value) for name, value in model.given_params.items()}
    resolved = {name: _described(value) for name, value in only_given(model.params).items()}
    if not resolved:
        return ""
    is_known = model._spec.given_params is not None
    absent = "None were given: all are defaults." if is_known else "Those given are not recorded."
    every = f"<details><summary>All, as resolved</summary>{markup.facts(resolved)}</details>"
    return markup.subsection("Parameters", (markup.facts(given) or markup.note(absent)) + every)


def _described(value: object) -> object:
    """Describes a function or an object without its address, which differs from run to run."""
    if isinstance(value, list | tuple):
        return list(map(_described, value))
    if not isinstance(value, str) and " at 0x" in str(value):
        return getattr(value, "__name__", type(value).__name__)
    return getattr(value, "__name__", value)


def _curve(model: Model, metric: str) -> Chart:
    scores = np.array(model._spec.history[metric])
    rounds = model._spec.inherited_rounds + 1 + np.arange(len(scores))
    is_cut = rounds[-1] > model.n_rounds
    x = scales.of_numbers(
        rounds, "round" + "; the last kept is dashed" * bool(is_cut), are_whole=True
    )
    y = scales.of_numbers(scores, "")
    chart = Chart(f"Held-out {metric}", x, y).line(rounds, scores)
    return chart.guide([model.n_rounds] * 2, [y.low, y.high]) if is_cut else chart
