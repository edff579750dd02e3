import os
import signal
import threading
import time

import pytest
from py4j.java_gateway import GatewayClient
from pyspark import SparkContext

from bioner.engine.interface import Message
from bioner.io.folder import Folder
from bioner.spark.engine import SparkEngine


def test_ctrl_c_cannot_break_off_a_call_to_the_jvm(tmp_path, monkeypatch):
    """Python interrupts only its main thread."""
    callers, send, driver = set(), GatewayClient.send_command, os.getpid()

    def watched(*arguments, **options):
        callers.add(threading.current_thread())
        return send(*arguments, **options)

    def interrupt_the_driver(_):
        os.kill(driver, signal.SIGINT)
        time.sleep(60)

    monkeypatch.setattr(GatewayClient, "send_command", watched)
    store = Folder(str(tmp_path))
    store.write("_store.json", b"{}")
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # as in a script's background job
    with pytest.raises(KeyboardInterrupt), SparkEngine("run", store, cores=2) as engine:
        shared = engine.share(engine.cores)
        assert engine.exchange(
            "adding", lambda n: [Message(0, n * shared.value)], [1, 2], lambda key, ns: [(key, sum(ns))], width=1
        ) == [(0, 6)]
        engine.map("waiting", interrupt_the_driver, [0])
    assert callers
    assert threading.main_thread() not in callers
    assert SparkContext._active_spark_context is None
