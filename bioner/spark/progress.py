"""A progress bar over the tasks of a Spark job."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from tqdm import tqdm


@contextmanager
def progress_bar(tracker: Any, group: str, label: str, total: int) -> Iterator[None]:
    finished = threading.Event()
    # In a log file, a line a minute is enough.
    bar = tqdm(
        total=total, desc=f"{label:>11}", unit="task", mininterval=0.2 if sys.stderr.isatty() else 60, miniters=0
    )

    def follow() -> None:
        with suppress(Exception):  # the job itself reports a Spark that has gone
            while not finished.wait(0.5):
                jobs = filter(None, map(tracker.getJobInfo, tracker.getJobIdsForGroup(group)))
                stages = filter(None, (tracker.getStageInfo(stage) for job in jobs for stage in job.stageIds))
                bar.update(min(sum(stage.numCompletedTasks for stage in stages), total) - bar.n)

    follower = threading.Thread(target=follow, daemon=True)
    follower.start()
    with bar:
        try:
            yield
        finally:
            finished.set()
            follower.join(timeout=2)
        bar.update(total - bar.n)
