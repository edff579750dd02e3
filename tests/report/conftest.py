import pytest

from bioner import Store
from tests.support.stores import in_process


@pytest.fixture
def store(tmp_path):
    """Still to be made. Its commands run in this process, and give even small jobs to the test's engine."""
    # Not the shared `monkeypatch`: a test's own patch of the engine must be undone before this one.
    with in_process(), pytest.MonkeyPatch.context() as patch:
        patch.setattr("bioner.engine.in_process.SMALL_JOB_BYTES", 0)
        yield Store(tmp_path / "store")
