"""What a caller asks of a fit, apart from its data."""

from collections.abc import Sequence
from dataclasses import dataclass

from hornbeam.params import Params
from hornbeam.training.callbacks import Callback
from hornbeam.training.journal import NO_JOURNAL, Journal
from hornbeam.training.progress import Progress
from hornbeam.training.time_limit import Deadline


@dataclass(frozen=True)
class FitOptions:
    """The caller's parameters, callbacks, progress bar and time limit."""

    # The given parameters, and those inherited from `init_model`. The preset fills in the rest.
    params: Params
    # The given parameters alone, as `model.given_params` will report them.
    given_params: Params
    callbacks: Sequence[Callback]
    progress: Progress
    deadline: Deadline | None
    journal: Journal = NO_JOURNAL
