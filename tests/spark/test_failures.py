"""What the user is told when Spark fails."""

import socket
import socketserver
import struct
import threading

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


def test_running_again_is_advised_only_where_it_can_help():
    bug = "An error occurred\n: Traceback (most recent call last):\nKeyError: 'x'\n\tat org.apache"
    lost = "An error occurred\n: Job aborted due to stage failure: ExecutorLostFailure"
    assert ["again" in cause_of("tagging", trace) for trace in (bug, lost)] == [False, True]
