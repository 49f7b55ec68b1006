"""How far a fit of 1M x 28 could spread: its work, its longest chain and its barriers.

The tasks that so many threads would share run one after another, so any machine can measure it.
"""

import time
from dataclasses import replace
from functools import partial

from hornbeam import _core
from learners import Settings, fit_hornbeam
from synthetic import make_table

if __name__ == "__main__":
    X, y = make_table(10**6)
    fit_hornbeam(X[:1000], y[:1000], Settings())  # imports all that a fit needs
    for threads in (2, 8, 16, 64):
        settings, start = replace(Settings(), threads=threads), time.perf_counter()
        loops, shared, longest = _core.profile_loops(partial(fit_hornbeam, X, y, settings))
        work = time.perf_counter() - start
        alone = work - shared
        print(
            f"{threads} threads: work {work:.2f} s, of which {alone / work:.1%} by one alone; "
            f"longest chain {alone + longest:.2f} s; {loops / settings.rounds:.0f} barriers a tree"
        )
