"""A fit that replays the start of another's journal ends with the same bytes."""

import pytest

from hornbeam.params import parse_params
from hornbeam.training import loop
from hornbeam.training.api import fit_model
from hornbeam.training.inputs import DataArguments
from hornbeam.training.journal import Journal
from scaling import cases


def fit_with(journal, frame, arguments):
    params = dict(arguments)
    data = DataArguments(frame, *(params.pop(name, None) for name in DataArguments._fields[1:]))
    init_model = params.pop("init_model", None)
    given = parse_params(params, None)
    return fit_model(data, given, None, None, init_model, None, None, journal).to_bytes()


@pytest.mark.parametrize("case", [*cases.OPTIONS, "quantiles", "tweedie"])
def test_any_start_of_a_journal_leads_to_the_same_model(case):
    fit = (cases.for_option if case in cases.OPTIONS else cases.for_task)(case)
    expected = fit_with(whole := Journal([]), *fit)
    for count in {1, len(whole.entries) - 1}:
        assert fit_with(Journal(whole.entries[:count]), *fit) == expected


@pytest.mark.parametrize("limit", [{}, {"time_limit": 0.3}])
def test_no_tree_of_the_search_or_the_refit_is_grown_again(limit, monkeypatch):
    fit = cases.awkward_frame(), {"y": "y", "early_stopping_rounds": 2, "derived_features": []}
    expected = fit_with(whole := Journal([]), fit[0], fit[1] | limit)
    monkeypatch.delattr(loop, "grow_trees")
    assert fit_with(Journal(whole.entries, seconds_spent=9), fit[0], fit[1] | limit) == expected
