import matplotlib
import pytest
from matplotlib import pyplot


@pytest.fixture(autouse=True)
def figures_without_a_window():
    matplotlib.use("Agg")
    yield
    pyplot.close("all")
