import pytest

from bioner import Store
from tests.support.stores import in_process


@pytest.fixture
def store(tmp_path, monkeypatch):
    """Still to be made. Its commands run in this process, and give even small jobs to the test's engine."""
    monkeypatch.setattr("bioner.engine.in_process.SMALL_JOB_BYTES", 0)
    with in_process():
        yield Store(tmp_path / "store")
