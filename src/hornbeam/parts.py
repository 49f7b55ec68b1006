"""What a model is made of; training and every file format produce this."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from hornbeam._core import Forest, Link, Lookups, Scorer
from hornbeam._types import Label
from hornbeam.calibration import Calibration
from hornbeam.data.schema import Schema
from hornbeam.params import Params


@dataclass(frozen=True)
class ModelParts:
    schema: Schema
    forest: Forest
    link: Link
    classes: tuple[Label, ...] | None = None
    # With two classes and one output, the second class wins above this prediction.
    decision_threshold: float = 0.5
    params: Params = field(default_factory=Params)
    history: Mapping[str, tuple[float, ...]] = field(default_factory=dict)
    # The rounds of `init_model`, which come before the history.
    inherited_rounds: int = 0
    calibration: Calibration | None = None

    def __post_init__(self) -> None:
        if self.schema.feature_count != self.forest.feature_count or not self.schema.columns:
            raise ValueError("invalid model: its columns do not match its features")
        outputs = self.forest.output_count
        if self.classes is not None and len(self.classes) not in (outputs, max(outputs, 2)):
            raise ValueError("invalid model: its classes do not match its outputs")
        if not 0 <= self.inherited_rounds <= self.forest.round_count:
            raise ValueError("invalid model: its inherited rounds are out of range")
        if self.calibration and not self.predicts_one_number:
            raise ValueError("invalid model: it is calibrated, but does not predict one number")

    @property
    def predicts_one_number(self) -> bool:
        """Whether that is by one output, or by several quantiles."""
        is_single = self.forest.output_count == 1 or self.link.name == "sort"
        return is_single and self.classes is None

    @property
    def output_labels(self) -> tuple[Label, ...]:
        """The class of each output, or its number; empty for one output."""
        count = self.forest.output_count
        return () if count == 1 else self.classes or tuple(range(count))

    def scorer(self) -> Scorer:
        return Scorer(self.forest, Lookups(self.schema.lookups, len(self.schema.columns)))


def output_position(outputs: tuple[Label, ...], output: Label) -> int:
    if not outputs:
        raise ValueError(f"output must be one of several, not {output!r}: the model has only one")
    if output not in outputs:
        raise ValueError(f"output must be one of {list(outputs)}, not {output!r}")
    return outputs.index(output)
