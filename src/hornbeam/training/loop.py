"""The boosting loop. A preset's search and every final run use it."""

from collections.abc import Callable

from hornbeam.training.booster import Booster, grow_trees
from hornbeam.training.journal import NO_JOURNAL, Journal


def boost(
    boosters: list[Booster],
    rounds: range,
    after_round: Callable[[int], list[Booster]],
    journal: Journal = NO_JOURNAL,
) -> None:
    """Runs rounds of gradient boosting on independent boosters, side by side.

    Args:
        boosters: One for a single run; in a search, one for each member and fold.
        rounds: The numbers of the rounds, which seed their row and column samples.
        after_round: Called with a round's number. It collects the trees, scores the held-out rows
            and runs callbacks. It returns the boosters that are to go on; none ends the loop.
        journal: Records the trees, and gives back those that an earlier attempt grew.
    """
    for number in rounds:
        if journal.is_replaying:
            for booster, trees in zip(boosters, journal.replay(), strict=True):
                booster.replay(trees)
        else:
            derivatives = [booster.compute_derivatives() for booster in boosters]
            grown = grow_trees(boosters, derivatives, number)
            for booster, trees in zip(boosters, grown, strict=True):
                booster.set_leaf_values(trees)
                booster.update_margins(trees)
            journal.record(grown)
        if not (boosters := after_round(number)):
            break
