import pytest
from py4j.protocol import Py4JNetworkError

from bioner.errors import BionerError
from bioner.spark.engine import SparkEngine
from bioner.store.layout import Store


@pytest.mark.parametrize(("before", "raised"), [(KeyboardInterrupt(), KeyboardInterrupt), (None, BionerError)])
def test_a_broken_connection_to_the_jvm_is_no_traceback(tmp_path, before, raised):
    error = Py4JNetworkError("Answer from Java side is empty")
    error.__context__ = before
    with pytest.raises(raised), SparkEngine("run", Store(str(tmp_path))):
        raise error
