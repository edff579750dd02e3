"""Run a command and measure its time, and the peak memory of it and of all that it starts."""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import psutil

ONE_THREAD = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "false"}


class Measured(NamedTuple):
    seconds: float
    driver_mb: float
    java_mb: float
    worker_mb: float  # the largest
    output: str

    def answer(self) -> Any:
        return json.loads(self.output.splitlines()[-1])


def measure(*command: object, env: dict[str, str] | None = None) -> Measured:
    peaks = {"driver": 0, "java": 0, "worker": 0}
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        started = time.perf_counter()
        process = psutil.Popen(list(map(str, command)), stdout=output, stderr=errors, env=env)
        while process.poll() is None:
            with suppress(psutil.Error):
                for member in (process, *process.children(recursive=True)):
                    role = "driver" if member is process else "java" if member.name() == "java" else "worker"
                    peaks[role] = max(peaks[role], member.memory_info().rss)
            with suppress(psutil.TimeoutExpired):
                process.wait(0.25)
        seconds = time.perf_counter() - started
        output.seek(0), errors.seek(0)
        if process.returncode:
            raise subprocess.SubprocessError(f"{command} failed:\n{errors.read()[-3000:]}")
        return Measured(seconds, *(peak / 1e6 for peak in peaks.values()), output.read())


def bioner(*arguments: object) -> Measured:
    return measure(sys.executable, "-m", "bioner", *arguments, "--cores", 2)


def last_summary(store: Path) -> dict[str, Any]:
    return json.loads(max(store.glob("runs/*/summary.json")).read_text())
