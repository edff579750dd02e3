import pytest

from bioner import Store
from tests.support.stores import in_process


@pytest.fixture
def store(tmp_path):
    """Still to be made. Its commands run in this process."""
    with in_process():
        yield Store(tmp_path / "store")
