"""Chooses the rows that a fit holds out: the latest if they have times, and otherwise at random."""

from hornbeam.data.splitting import Fold, later_folds
from hornbeam.params import Params
from hornbeam.training.dataset import Dataset

# Each of the search's folds holds out one part in so many. By time, only the later half is used.
_PARTS, _MOST_FOLDS_BY_TIME = 6, 3


def held_out_fold(data: Dataset, params: Params, fraction: float) -> Fold:
    if data.targets.time is not None:
        return later_folds(data.targets, [1 - fraction])[0]
    return Fold.of_mask(data.splitter(params["random_state"]).held_out(fraction))


def search_folds(data: Dataset, params: Params, count: int) -> list[Fold]:
    """Makes up to `count` folds, or one of `validation_fraction` if that is given."""
    if params.validation_fraction:
        return [held_out_fold(data, params, params.validation_fraction)]
    if data.targets.time is not None:
        parts = range(_PARTS - min(count, _MOST_FOLDS_BY_TIME), _PARTS)
        return later_folds(data.targets, [part / _PARTS for part in parts])[::-1]
    numbers = data.splitter(params["random_state"]).folds(_PARTS, keep_one=True)
    filled = [fold for fold in range(_PARTS) if data.targets.reductions.any(fold in numbers)]
    return [Fold.of_mask(numbers == fold) for fold in filled[:count]]


def describe_holding_out(data: Dataset) -> str:
    """Says which rows are held out, for the model's record."""
    units = "rows" if data.targets.group is None else "groups"
    return f"random {units}" if data.targets.time is None else f"the latest {units}"
