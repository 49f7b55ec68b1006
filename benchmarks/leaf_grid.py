"""The default's test loss with leaves on a grid, over its loss with leaves of 24 bits."""

import argparse
from pathlib import Path
from unittest import mock

import numpy as np

from hornbeam.training.booster import Booster
from real_tables import Split, fit_hornbeam, read_split

# The targets of the first four have long tails, and the fits of the next two end in tiny trees.
SETS = (
    *("kc_house", "diamonds", "insurance", "used_cars", "pol", "letter"),
    *("california_housing", "airfoil", "magic", "bank_churn", "polish_bankruptcy", "splice"),
)


def loss_ratio(split: Split) -> float:
    def as_under_plain(_: Booster, trees: list, weight: float) -> list:
        return [tree.rounded(weight) for tree in trees]

    on_grid = split.loss_of(fit_hornbeam(split).predict)
    with mock.patch.object(Booster, "_as_stored", as_under_plain):
        return on_grid / split.loss_of(fit_hornbeam(split).predict)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    folder, every = parser.parse_args().data, []
    for name in SETS:
        every += (own := [loss_ratio(read_split(folder, name, seed)) for seed in range(3)])
        print(name, *(f"{ratio:.5f}" for ratio in own), flush=True)
    print(f"mean {np.mean(every):.5f} ± {np.std(every, ddof=1) / np.sqrt(len(every)):.5f}")
