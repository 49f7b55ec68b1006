import os

import pytest
from hypothesis import HealthCheck, settings

from hornbeam import _core

# The peers' threads would spin while they wait, which on a busy machine makes seconds of nothing.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture
def each_isa():
    """A function that yields once for each instruction set of this processor, with it selected."""
    before = _core.active_isa()

    def select():
        for name in _core.supported_isas():
            _core.use_isa(name)
            yield name

    yield select
    _core.use_isa(before)
