"""Calibrates a model on rows that are new to it: a regression's intervals, or probabilities."""

from dataclasses import replace

import numpy as np

from hornbeam._types import Floats
from hornbeam.data.columns import RawColumn
from hornbeam.data.row_values import as_numbers, class_numbers
from hornbeam.losses import LogLoss
from hornbeam.losses.names import saved_loss
from hornbeam.losses.platt_scaling import fit_scaling
from hornbeam.spec.calibration import calibrate
from hornbeam.spec.model_spec import ModelSpec


def _is_classifier(spec: ModelSpec) -> bool:
    """Whether a model gives probabilities of labels. One of a share is a regression."""
    return spec.gives_probabilities and not spec.predicts_one_number


def require_calibratable(spec: ModelSpec) -> None:
    if _is_classifier(spec):
        return
    if spec.classes is not None:
        raise ValueError(
            f"only a sigmoid or a softmax can be calibrated, and this has the {spec.link.name} "
            "link, as an imported random forest or a model that gives no probabilities does"
        )
    loss = saved_loss(spec.params.loss)
    is_off_scale = spec.custom_loss_is_off_scale or (loss and not loss.predicts_on_target_scale)
    if not spec.predicts_one_number or is_off_scale:
        raise ValueError("only a regression of one target, or of its quantiles, has intervals")


def calibrated(spec: ModelSpec, margins: Floats, y: list[RawColumn]) -> ModelSpec:
    """Calibrates a model by its `(rows, outputs)` margins, in place of any earlier calibration."""
    if not len(margins):
        raise ValueError("X has 0 rows; calibration needs at least one")
    is_multilabel = _is_classifier(spec) and spec.classes is None
    if len(y) != (wanted := margins.shape[1] if is_multilabel else 1):
        raise ValueError(
            f"y must be {'one column' if wanted == 1 else f'{wanted} columns'}, not {len(y)}"
        )
    if not _is_classifier(spec):
        target = as_numbers(y, "y")
        if spec.gives_probabilities and np.array_equal(np.unique(target), [0, 1]):
            spec = _scaled(spec, margins, target)  # it was trained on chances, and these are events
        return replace(spec, calibration=calibrate(spec.link.apply(margins), target, spec.link))
    target = _chances(y) if is_multilabel else _every_class(spec, y[0])
    has_several_classes = target.ndim < margins.ndim and margins.shape[1] > 1
    if has_several_classes and spec.link_traits.gives_label_probabilities:
        target = 1.0 * (target[:, None] == np.arange(margins.shape[1]))  # one against the rest
    return _scaled(spec, margins, target)


def _scaled(spec: ModelSpec, margins: Floats, target: Floats) -> ModelSpec:
    slope, shifts = fit_scaling(np.ascontiguousarray(margins.T) * spec.link.scale, target)
    if slope <= 0:
        raise ValueError("the model does worse than chance on these rows; check that y matches X")
    return replace(spec, link=spec.link.calibrated(slope, shifts.tolist()))


def _chances(y: list[RawColumn]) -> Floats:
    chances = as_numbers(y, "y")
    LogLoss()._check_target(chances, "y")
    if not (chances.any(axis=0) & (chances < 1).any(axis=0)).all():
        raise ValueError("y has a column that is always 0 or always 1; calibration needs both")
    return chances


def _every_class(spec: ModelSpec, y: RawColumn) -> Floats:
    """Reads the rows' class numbers, among which each of the model's must occur."""
    classes = spec.classes or ()
    numbers = class_numbers(y, classes, "y")
    for place in np.setdiff1d(range(len(classes)), numbers)[:1].tolist():
        raise ValueError(f"y has no row of the class {classes[place]!r}; calibration needs each")
    return numbers
