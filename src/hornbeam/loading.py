"""The ways in for a model that exists already."""

import os

from hornbeam.formats import native
from hornbeam.formats.files import read_source
from hornbeam.model import Model


def load(source: str | os.PathLike[str] | bytes) -> Model:
    """Opens a model from a path, or from the bytes of its file."""
    return Model(native.read(read_source(source)))
