import pytest
from hypothesis import HealthCheck, settings

from scenes import make_discs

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
def discs():
    return make_discs()[0]


@pytest.fixture
def disc_labels():
    return make_discs()[1]
