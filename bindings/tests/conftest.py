import pytest

from embedding.cases import NAMES, case


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    """A folder with each case's model."""
    folder = tmp_path_factory.mktemp("models")
    for name in NAMES:
        case(name).model.save(folder / f"{name}.hbm")
    return folder
