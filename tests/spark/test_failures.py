"""What the user is told when Spark fails."""

import socket

from bioner.spark.failures import cause_of, why_no_answer


def test_a_master_that_is_up_but_silent_is_told_from_a_wrong_address():
    with socket.create_server(("127.0.0.1", 0)) as master:
        address = f"spark://127.0.0.1:{master.getsockname()[1]}"
        assert "another version of Spark than this one, 4.0.0" in why_no_answer(address, "4.0.0")
    assert "nothing answers there" in why_no_answer(address, "4.0.0")


def test_running_again_is_advised_only_where_it_can_help():
    bug = "An error occurred\n: Traceback (most recent call last):\nKeyError: 'x'\n\tat org.apache"
    lost = "An error occurred\n: Job aborted due to stage failure: ExecutorLostFailure"
    assert ["again" in cause_of("tagging", trace) for trace in (bug, lost)] == [False, True]
