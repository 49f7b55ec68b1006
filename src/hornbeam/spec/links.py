"""What each of the core's links means, so that other code need not go by its name."""

from typing import NamedTuple

from hornbeam._core import Link


class LinkTraits(NamedTuple):
    """The properties of a link on which training, calibration and reports depend."""

    # Each prediction is a probability: of a label of its own, or of one of the exclusive classes.
    gives_label_probabilities: bool = False
    gives_class_probabilities: bool = False
    # The prediction is the winning class's number, and says nothing of how likely that is.
    gives_class_number: bool = False
    # The outputs all describe one target: as its quantiles, or as its mean and standard deviation.
    gives_quantiles: bool = False
    gives_mean_and_std: bool = False
    # The margin is the logarithm of the prediction.
    has_log_margins: bool = False
    # A margin is in the target's unit, so no fixed limit on a step would suit every target.
    has_margins_in_target_units: bool = False
    # One output may be on quite another scale than the next.
    may_mix_scales: bool = False


_TRAITS = {
    "identity": LinkTraits(has_margins_in_target_units=True, may_mix_scales=True),
    "sigmoid": LinkTraits(gives_label_probabilities=True),
    "softmax": LinkTraits(gives_class_probabilities=True),
    "exp": LinkTraits(has_log_margins=True, may_mix_scales=True),
    "step": LinkTraits(gives_class_number=True),
    "argmax": LinkTraits(gives_class_number=True),
    "sort": LinkTraits(gives_quantiles=True, has_margins_in_target_units=True),
    "normal": LinkTraits(
        gives_mean_and_std=True, has_margins_in_target_units=True, may_mix_scales=True
    ),
}
_NO_TRAITS = LinkTraits()


def traits_of(link: Link) -> LinkTraits:
    """Looks up what a link declares. One that is not listed has none of the properties."""
    return _TRAITS.get(link.name, _NO_TRAITS)
