"""What the user is told when Spark fails."""

import socket
import socketserver
import struct
import threading

import pytest

from bioner.spark.failures import cause_of, why_no_answer
from tests.support.commands import CHECKOUT, SAMPLE, command

RPC_FAILURE = 5


class MasterOfAnotherVersion(socketserver.StreamRequestHandler):
    """Answers every request as a master of Spark 3.5 answers Spark 4, or the other way round."""

    def handle(self):
        error = b"java.io.InvalidClassException: RpcEndpointVerifier$CheckExistence; local class incompatible"
        while header := self.rfile.read(17):
            size, _, request = struct.unpack(">qbq", header)
            self.rfile.read(size - len(header))
            self.wfile.write(struct.pack(">qbqi", 21 + len(error), RPC_FAILURE, request, len(error)) + error)


def test_a_master_of_another_version_is_named_at_its_first_answer(tmp_path):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), MasterOfAnotherVersion) as master:
        threading.Thread(target=master.serve_forever, daemon=True).start()
        address = f"spark://127.0.0.1:{master.server_address[1]}"
        settings = ("--properties-file", CHECKOUT / "conf/local.conf", "--master", address)
        done = command("spark-submit", *settings, CHECKOUT / "jobs/ingest.py", SAMPLE, "--store", tmp_path / "store")
        master.shutdown()
    assert done.returncode == 1
    assert f"bioner: {address}: the master runs another version of Spark" in done.stdout + done.stderr


def test_a_master_that_is_up_but_silent_is_told_from_a_wrong_address():
    with socket.create_server(("127.0.0.1", 0)) as master:
        address = f"spark://127.0.0.1:{master.getsockname()[1]}"
        assert "another version of Spark than this one, 4.0.0" in why_no_answer(address, "4.0.0")
    assert "nothing answers there" in why_no_answer(address, "4.0.0")


ABORTED = "An error occurred while calling collectAndServe.\n: org.apache.spark.SparkException: Job aborted due to stage failure: "
LOST = f"{ABORTED}Task 0 in stage 0.0 failed 4 times, most recent failure: Lost task 0.3 in stage 0.0 (TID 3) (node executor 1): "
IN_PYTHON = (
    f"{LOST}org.apache.spark.api.python.PythonException: Traceback (most recent call last):\n  File 'worker.py'\n"
)


@pytest.mark.parametrize(
    ("opening", "cause", "remedy"),
    [
        (LOST, "ExecutorLostFailure (executor 1 exited) Reason: worker lost", "run the same command again"),
        (IN_PYTHON, "ConnectionResetError: [Errno 104]", "run the same command again"),
        (IN_PYTHON, "KeyError: 'x'", "if the command writes"),
        (LOST, "java.lang.NoSuchMethodError: x", "if the command writes"),
        (IN_PYTHON, "MemoryError", "if memory ran out"),
        (
            LOST,
            "ExecutorLostFailure Reason: Container killed by YARN for exceeding physical memory limits",
            "if memory",
        ),
        (LOST, 'java.io.IOException: Cannot run program "/no/python": error=2', "set spark.pyspark.python"),
        (LOST, "EOFException occurred while reading the port number from pyspark.daemon's stdout", "set spark.pyspark"),
        (IN_PYTHON, "RuntimeError: Python in worker has different version: 3.9", "set spark.pyspark.python"),
        (ABORTED, "Total size of serialized results is bigger than spark.driver.maxResultSize", "raise that setting"),
    ],
)
def test_running_again_is_advised_only_where_it_can_help(opening, cause, remedy):
    message = cause_of("tagging", f"{opening}{cause}\n\tat org.apache.spark")
    assert message.startswith(f"tagging failed on Spark ({cause}); {remedy}")
