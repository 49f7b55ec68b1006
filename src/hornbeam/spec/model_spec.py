"""The parts of a model, which training, the model file and every importer make alike."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from hornbeam._core import Calibration, Forest, Link, Scorer
from hornbeam._types import Array, Floats, Label
from hornbeam.data.schema import Schema
from hornbeam.params import Params
from hornbeam.spec.links import LinkTraits, traits_of
from hornbeam.warn import warn_user


class OutputNames(tuple[Label, ...]):
    """The names of outputs, which unlike classes may also be asked for by their numbers."""


@dataclass(frozen=True)
class ModelSpec:
    """A schema, a forest and a link, and the record of how they were made."""

    schema: Schema
    forest: Forest
    link: Link
    classes: tuple[Label, ...] | None = None
    # With two classes and one output, the second class wins above this prediction.
    decision_threshold: float = 0.5
    # The parameters as the preset resolved them, and as the caller gave them, if that is known.
    params: Params = field(default_factory=Params)
    given_params: Params | None = None
    history: Mapping[str, tuple[float, ...]] = field(default_factory=dict)
    # Which rows the history is of, such as "random rows", if that is known.
    held_out: str = ""
    # The rounds of `init_model`, which come before the history.
    inherited_rounds: int = 0
    # What a user's own loss declared, since its name in `params` cannot bring it back.
    custom_loss_is_off_scale: bool = False
    calibration: Calibration | None = None
    metadata: Mapping[str, str] = field(default_factory=dict)
    # What several outputs that are no classes stand for: targets, levels, or a mean and a spread.
    output_names: tuple[Label, ...] = ()

    def __post_init__(self) -> None:
        if not 0 <= self.inherited_rounds <= self.forest.round_count:
            raise ValueError("invalid model: its inherited rounds are out of range")
        if self.output_names and len(set(self.output_names)) != self.forest.output_count:
            raise ValueError("invalid model: its names do not match its outputs")

    @cached_property
    def link_traits(self) -> LinkTraits:
        return traits_of(self.link)

    @property
    def predicts_one_number(self) -> bool:
        """Whether the model is a regression of one target, perhaps with its quantiles or spread."""
        link = self.link_traits
        is_single = self.forest.output_count == 1 or link.gives_quantiles or link.gives_mean_and_std
        return is_single and self.classes is None

    @property
    def gives_probabilities(self) -> bool:
        link, has_classes = self.link_traits, bool(self.classes)
        return link.gives_label_probabilities or (link.gives_class_probabilities and has_classes)

    @property
    def has_labels(self) -> bool:
        """Whether `predict_label` applies: the model has classes, or gives labels of 0 and 1."""
        return self.classes is not None or self.link_traits.gives_label_probabilities

    @property
    def has_threshold(self) -> bool:
        """Whether a label comes from comparing a prediction with `decision_threshold`."""
        if self.classes is None:
            return self.link_traits.gives_label_probabilities
        return self.forest.output_count < len(self.classes)

    @property
    def prediction_width(self) -> int:
        """How many numbers `predict` gives for a row."""
        return self.link.width(self.forest.output_count)

    @property
    def output_labels(self) -> tuple[Label, ...]:
        """The class or the name of each output, or else its number; empty for one output."""
        if (count := self.forest.output_count) == 1:
            return ()
        return self.classes or OutputNames(self.output_names) or tuple(range(count))

    def label_numbers(self, scores: Floats) -> Array:
        """Decides each row's class, or under a threshold each output's 0 or 1, from predictions."""
        if self.has_threshold:
            return scores > self.decision_threshold
        winners: Array = scores.reshape(-1, self.forest.output_count).argmax(axis=1)
        return winners

    def final_scores(self) -> dict[str, float]:
        """Gives each metric at the last round kept, as the history goes on past an early stop."""
        rounds, curves = self.forest.round_count - self.inherited_rounds, self.history.items()
        return {metric: curve[rounds - 1] for metric, curve in curves if 0 < rounds <= len(curve)}

    def uncalibrated(self) -> "ModelSpec":
        """Drops any calibration, which other trees would make wrong."""
        if self.link.is_calibrated and self.decision_threshold != 0.5:
            warn_user(
                f"the threshold {self.decision_threshold:g} stays, but the calibration that it was "
                "chosen for is dropped with a change of trees; calibrate the new model"
            )
        return replace(self, link=self.link.calibrated(1, []), calibration=None)

    def scorer(self) -> Scorer:
        return Scorer(self.forest, self.schema.transforms)


def output_position(outputs: tuple[Label, ...], output: Label) -> int:
    if not outputs:
        raise ValueError(f"output must be one of several, not {output!r}: the model has only one")
    if output not in outputs:
        if isinstance(outputs, OutputNames) and output in range(len(outputs)):
            return int(output)
        raise ValueError(f"output must be one of {list(outputs)}, not {output!r}")
    return outputs.index(output)


def checked_metadata(given: Mapping[str, str]) -> dict[str, str]:
    if not isinstance(given, Mapping):
        raise TypeError(f"metadata must be a mapping of text by key, not {type(given).__name__}")
    for key, value in given.items():
        if not isinstance(key, str) or not isinstance(value, str):
            kinds = f"{type(key).__name__} to {type(value).__name__}"
            raise TypeError(f"metadata must map text to text, but its key {key!r} maps {kinds}")
        if "\0" in key or "\0" in value:
            raise ValueError(
                f"metadata has a null character at the key {key!r}, where C would stop"
            )
    return {str.__str__(key): str.__str__(value) for key, value in given.items()}
