import os

# Two test workers on two cores: BLAS threads would only get in each other's way.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OMP_NUM_THREADS", "1")

import pytest

from core.settings import settings
from tests.runners import postgres


def pytest_itemcollected(item):
    if "database" in item.fixturenames:
        item.add_marker(pytest.mark.database)


@pytest.fixture
def monkeypatch(monkeypatch):
    """Settings are read once, so a test that changes one has them read again."""
    setenv = monkeypatch.setenv
    monkeypatch.setenv = lambda *pair: (setenv(*pair), settings.cache_clear())
    return monkeypatch


@pytest.fixture(autouse=True)
def own_settings(monkeypatch, tmp_path):
    """No test sees the developer's settings or share store."""
    for name in [
        name for name in os.environ if name.startswith("FITBOARD_") and name != "FITBOARD_TEST_COMMAND"
    ]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("FITBOARD_STORE", str(tmp_path / "store"))


@pytest.fixture(scope="session")
def database():
    with postgres() as connection:
        yield connection
