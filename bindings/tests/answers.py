"""What the programs in Java and JavaScript must report for a model and its rows."""

from pathlib import Path

import numpy as np
from numpy.testing import assert_array_equal

from embedding.cases import case

FOLDER = Path(__file__).parent
BUILD = FOLDER.parent.parent / "build"


def example(language):
    """The first example in a language on the manual's page."""
    page = (BUILD.parent / "docs" / "embedding.md").read_text("utf-8")
    return page.partition(f"```{language}\n")[2].partition("```")[0]


def assert_as_in_python(name, found):
    """`found` has predictions one by one and together, labels, and the first row's reasons."""
    model, rows = case(name).model, case(name).rows
    expected = case(name).expected.reshape(len(rows), -1)
    assert_array_equal(found["singly"], expected)
    assert_array_equal(found["together"], expected)
    labels = list(map(str, model.predict_label(rows))) if model.classes else []
    assert found["labels"] == labels
    effects = model.explain(rows[:1]).values[0]
    if effects.ndim == 2:
        effects = effects[:, expected[0].argmax()]
    order = np.argsort(-np.abs(effects), kind="stable")
    assert found["reasons"] == [[model.columns[at], effects[at]] for at in order]
