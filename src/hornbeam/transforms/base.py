"""The interface of a kind of transform."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NoReturn, Protocol, Self

import numpy as np

from hornbeam import _core
from hornbeam._types import Array, Floats
from hornbeam.data.matrix import FeatureMatrix
from hornbeam.data.schema import Column, Schema
from hornbeam.data.targets import Targets
from hornbeam.params import Params
from hornbeam.spec.condition import Condition
from hornbeam.spec.forest import SplitTest
from hornbeam.transforms.derivatives import InitialDerivatives
from hornbeam.transforms.pilot import Pilot


@dataclass(frozen=True)
class FitContext:
    """The training rows, as a transform sees them when it is fitted."""

    schema: Schema
    features: FeatureMatrix
    targets: Targets
    params: Params
    # These two are computed when a transform first asks, and then shared.
    derivatives: Callable[[], InitialDerivatives]
    pilot: Callable[[], Pilot]
    # The columns with a monotone constraint, which a feature derived from them would break.
    monotone: Collection[int]
    # Whether `interactions` lets the columns at some positions meet in one feature.
    may_interact: Callable[..., bool]
    threads: int


@dataclass(frozen=True)
class Fitted:
    """The transforms of one kind that a fit has chosen."""

    transforms: Sequence["Transform"] = ()
    # From a seed to the training rows' derived features, where those must be cross-fitted so that
    # no row sees its own target. By default, they are computed as for any other rows.
    training_features: Callable[[int], list[Array]] | None = None
    # The category columns that trees need not test directly, as the transforms stand in for them.
    encoded_columns: Sequence[int] = ()


class OnnxGraph(Protocol):
    """What a transform may do to an ONNX graph. A string is the name of a tensor."""

    def apply(self, operator: str, *operands: Any, **attributes: Any) -> str: ...
    def take(self, matrix: str, columns: Sequence[int]) -> str: ...
    def join(self, matrices: Sequence[str]) -> str: ...
    def cast(self, tensor: str, dtype: type[np.generic]) -> str: ...
    def translate(self, tensor: str, keys: Array, values: Array, default: float) -> str: ...
    def category_keys(self, columns: str, position: int) -> str: ...
    def refuse(self, position: int, problem: str) -> NoReturn: ...


class Transform(ABC):
    """A kind of derived feature: how it is fitted, described and exported.

    An instance wraps one of the core's operators, which holds its arrays and computes it.
    """

    kind: ClassVar[str]
    # Whether its features would give away the targets of the rows that it was fitted to.
    has_seen_targets: ClassVar[bool] = False

    def __init__(self, operator: _core.Operator) -> None:
        self.operator, self.columns, self.width = operator, operator.columns, operator.width

    @classmethod
    def from_arrays(cls, **arrays: Array) -> Self:
        """Makes a transform from the flat arrays that its operator reads and checks."""
        named = {f"{cls.kind}_{name}": np.ravel(array) for name, array in arrays.items()}
        (operator,) = _core.read_transforms(named)
        return cls(operator)

    @classmethod
    @abstractmethod
    def fit(cls, context: FitContext) -> Fitted:
        """Chooses and fits the transforms of this kind that the parameters ask for, if any."""

    @abstractmethod
    def feature_names(self, inputs: Sequence[str]) -> list[str]:
        """Names its features, given the names of its input columns."""

    @abstractmethod
    def to_onnx(self, graph: OnnxGraph, columns: str) -> str:
        """Adds the nodes that compute its `(n, width)` doubles from all the model's columns."""

    def describe(
        self, test: SplitTest, feature: int, columns: tuple[Column, ...]
    ) -> Condition | None:
        """Describes a split on one of its features, from 0; None if the threshold says it all."""
        return None

    def column_shares(self) -> Floats:
        """Gives each input's share in the importance of each feature, as `(inputs, width)`."""
        return np.full((len(self.columns), self.width), 1 / len(self.columns))

    @property
    def encoded_columns(self) -> Sequence[int]:
        """The category columns that it stands in for, when its model is trained further."""
        return ()

    def sample_codes(self, random: np.random.Generator, rows: int) -> Array | None:
        """Draws `(inputs, rows)` category codes that a check of an export would miss by chance."""
        return None


def numbered(name: str, count: int) -> list[str]:
    """Names features that differ only by their number."""
    return [name] if count == 1 else [f"{name}[{number}]" for number in range(count)]
