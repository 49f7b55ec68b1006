"""What a caller asks of a fit, apart from its data."""

from collections.abc import Sequence
from dataclasses import dataclass

from hornbeam.params import Params
from hornbeam.training.callbacks import Callback
from hornbeam.training.progress import Progress


@dataclass(frozen=True)
class FitOptions:
    """The caller's parameters, and who is told of each round."""

    # With those that `init_model` hands down; the preset fills in the rest.
    params: Params
    # As the model will report them.
    given_params: Params
    callbacks: Sequence[Callback]
    progress: Progress
