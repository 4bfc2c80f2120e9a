from importlib.util import find_spec
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from napari_epartition.widget.state import recovery
from scenes import make_discs

collect_ignore = [] if find_spec("torch") else ["recipe"]  # see tasks.py --training

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--data", type=Path, help="labelled sets, on which score floors are held")


@pytest.fixture
def discs():
    return make_discs()[0]


@pytest.fixture
def disc_labels():
    return make_discs()[1]


@pytest.fixture(autouse=True)
def own_unsaved_corrections(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("state")
    monkeypatch.setattr(recovery, "user_state_path", lambda _: folder)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    """thinqpbo is installed only where there is a compiler."""
    try:
        return (yield)
    except ImportError as error:
        if "needs thinqpbo" in str(error) and not find_spec("thinqpbo"):
            pytest.skip("needs thinqpbo")
        raise
