import pytest


@pytest.fixture(autouse=True)
def compiled(monkeypatch):
    """These scenes are too many to interpret. One test shows that it makes no difference."""
    monkeypatch.setenv("LANDER_JIT", "1")
