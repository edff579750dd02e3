"""Run a command and measure its time, and the peak memory of it and of all that it starts."""

import itertools
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import psutil

ONE_THREAD = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "false"}
# Searching for a process's children costs much more than looking at it, so that is done less often.
_SAMPLE_SECONDS, _TICKS_A_SEARCH = 0.025, 10


class Measured(NamedTuple):
    seconds: float
    processor_seconds: float  # of all its processes; up to a quarter of a second of each child's is missed
    driver_mb: float
    java_mb: float
    worker_mb: float  # the largest
    output: str

    def answer(self) -> Any:
        return json.loads(self.output.splitlines()[-1])


def measure(
    *command: object, env: dict[str, str] | None = None, cwd: Path | None = None, stdin: Any = None
) -> Measured:
    peaks, spent, finished = Counter(), {}, threading.Event()

    def sample() -> None:
        for tick in itertools.count():
            if finished.wait(_SAMPLE_SECONDS):
                return
            with suppress(psutil.Error):
                for member in (process, *(() if tick % _TICKS_A_SEARCH else process.children(recursive=True))):
                    role = "driver" if member is process else "java" if member.name() == "java" else "worker"
                    peaks[role] = max(peaks[role], member.memory_info().rss)
                    spent[member.pid] = member.cpu_times().user + member.cpu_times().system

    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        started = time.perf_counter()
        process = psutil.Popen(list(map(str, command)), stdin=stdin, stdout=output, stderr=errors, env=env, cwd=cwd)
        (sampler := threading.Thread(target=sample)).start()
        try:
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - started
        finally:
            finished.set()
            sampler.join()
        output.seek(0), errors.seek(0)
        if status:
            raise subprocess.SubprocessError(f"{command} failed:\n{errors.read()[-3000:]}")
        # The kernel's own count is exact, but takes in some children and not others.
        processor_seconds = max(sum(spent.values()), usage.ru_utime + usage.ru_stime)
        return Measured(
            seconds, processor_seconds, peaks["driver"] / 1e6, peaks["java"] / 1e6, peaks["worker"] / 1e6, output.read()
        )


def bioner(*arguments: object, source: Path | None = None) -> Measured:
    """A command on two cores. `source` is a folder with another version of bioner, which then needs absolute paths."""
    env = os.environ | {"PYTHONPATH": str(source)} if source else None
    return measure(sys.executable, "-m", "bioner", *arguments, "--cores", 2, env=env, cwd=source)


def last_summary(store: Path) -> dict[str, Any]:
    return json.loads(max(store.glob("runs/*/summary.json")).read_text())
