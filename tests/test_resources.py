"""Running out of memory, leaks, and sizes that 32 bits cannot count."""

import sys

import numpy as np
import pytest
import scipy.sparse

from helpers import fit, step
from processes import run

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc/self/statm")
MEMORY = """
        def memory(field):
            with open("/proc/self/statm") as file:
                return int(file.read().split()[field]) * os.sysconf("SC_PAGE_SIZE")
"""


@linux_only
@pytest.mark.parametrize(
    "work",
    [
        "fit(max_bins='exact', max_depth=0, n_estimators=1, n_jobs=4)",
        "hb.load(content).predict(np.broadcast_to(X[0], (2**20, 4)), n_jobs=4)",
    ],
)
def test_running_out_of_memory_raises_and_leaves_the_process_whole(work):
    result = run(f"""{MEMORY}
        import resource
        content = fit(n_jobs=1).to_bytes()
        outcomes, limits = [], resource.getrlimit(resource.RLIMIT_AS)
        for room in range(0, 120 << 20, 3 << 20):
            if (child := os.fork()) == 0:
                resource.setrlimit(resource.RLIMIT_AS, (memory(0) + room, limits[1]))
                try:
                    {work}
                except MemoryError:
                    resource.setrlimit(resource.RLIMIT_AS, limits)
                    os._exit(10 if fit().to_bytes() == content else 1)
                os._exit(0)
            outcomes.append(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
            if outcomes[-5:] == [0] * 5:
                break
        print(sorted({{*outcomes, 0}}))
    """)
    assert result.stdout == "[0, 10]\n", result.stderr


@linux_only
def test_repeated_scoring_and_fitting_leak_nothing():
    result = run(f"""{MEMORY}
        table = {{"tree": ["ash", "elm", "oak"] * 100, "y": [0.5, 10, 20] * 100}}
        model, rows = hb.train(table, "y"), {{"tree": table["tree"][:10]}}
        def work(scale):
            for _ in range(100 * scale):
                model.predict(rows)
            for _ in range(scale):
                hb.train(table, "y", preset="plain", n_estimators=20).predict(rows)
            return memory(1)
        warm = work(20)
        print(work(1000) - warm)
    """)
    assert int(result.stdout) < 5_000_000, result.stderr


def test_too_many_rows_are_refused_before_any_is_read():
    model = fit(*step())
    for dtype in (np.float64, np.float16, object):
        rows = np.broadcast_to(np.zeros(1, dtype), (2**31 + 1, 2))
        for method in (model.predict, model.predict_leaves, model.check, lambda X: fit(X, 0)):
            with pytest.raises(ValueError, match=r"2,147,483,649 rows.* at most 2,147,483,647"):
                method(rows)


def test_too_many_stored_entries_are_refused_before_any_is_read():
    entries = 2**31 + 10
    matrix = scipy.sparse.csc_array((2**30 + 5, 2))
    matrix.indptr = np.array([0, entries // 2, entries])
    matrix.indices, matrix.data = np.broadcast_to(0, entries), np.broadcast_to(1.0, entries)
    for method in (fit(*step()).predict, lambda X: fit(X, 0)):
        with pytest.raises(ValueError, match=r"stored entries.* at most 2,147,483,647"):
            method(matrix)


@linux_only
def test_one_row_of_many_columns_and_classes_is_explained_in_little_memory():
    result = run(f"""{MEMORY}
        import resource, scipy.sparse
        entries = np.arange(600.0), np.full(600, 77), np.arange(601)
        rows = scipy.sparse.csr_array(entries, (600, 20_000))
        settings = dict(preset="plain", loss="log_loss", n_estimators=1, min_child_weight=0)
        model = hb.train(rows, np.arange(600) // 2, **settings)
        resource.setrlimit(resource.RLIMIT_AS, (memory(0) + 2**29, -1))
        values = model.explain(rows[[5]], n_jobs=1).values
        print(values.shape, np.flatnonzero(values.any(axis=2)))
    """)
    assert result.stdout == "(1, 20000, 300) [77]\n", result.stderr
