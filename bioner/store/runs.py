"""Each run's summary, which says what was asked, what was done and how it ended."""

import json
import platform
import time
import traceback
import uuid
from dataclasses import asdict, is_dataclass
from datetime import UTC, datetime, timedelta
from importlib import metadata
from typing import Any

import bioner
from bioner.io.folder import Folder, concurrently
from bioner.store import layout

_TIME_IN_ID = "%Y%m%dT%H%M%S.%f"


class RunSummary:
    def __init__(self, folder: Folder, command: str) -> None:
        self._folder, self._command, self._started = folder, command, time.time()
        self.run = _next_id(max(folder.names(layout.RUNS), default=""))
        # Each step's result, and anything else worth keeping.
        self.entries: dict[str, Any] = {}
        # What the command had to leave undone though it ran to its end, such as files that it could not read.
        self.left_undone: str | None = None

    def write_finished(self) -> None:
        """Only "done" goes with the exit status 0."""
        self.write("incomplete" if self.left_undone else "done")

    def write(self, outcome: str, error: BaseException | None = None) -> None:
        """A run that is killed keeps the outcome that it was given at its start, "unfinished"."""
        versions = {name: metadata.version(name) for name in ("torch", "pyarrow")}
        summary = {
            "run": self.run,
            "command": self._command,
            "outcome": outcome,
            "started": datetime.fromtimestamp(self._started, UTC).isoformat(timespec="seconds"),
            "seconds": round(time.time() - self._started, 2),
            "versions": {"bioner": bioner.__version__, "python": platform.python_version(), **versions},
            **self.entries,
        }
        if outcome == "incomplete":
            summary["error"] = self.left_undone
        if error:
            # A worker's own traceback is part of the error that this one was raised from.
            summary |= {"error": str(error), "traceback": "".join(traceback.format_exception(error))}
        content = json.dumps(summary, indent=1, default=_plain).encode() + b"\n"
        self._folder.write(f"{layout.RUNS}/{self.run}/summary.json", content)


def recent_summaries(folder: Folder, most: int) -> list[dict[str, Any]]:
    """The newest first. One that cannot be read is passed over: a summary is a record, and nothing depends on it."""

    def read(run: str) -> dict[str, Any] | None:
        try:
            return {"run": run, "outcome": "done"} | json.loads(folder.read(f"{layout.RUNS}/{run}/summary.json"))
        except (OSError, ValueError, TypeError):
            return None

    return list(filter(None, concurrently(read, reversed(folder.names(layout.RUNS)[-most:]))))


def _next_id(last: str) -> str:
    """Later than the last one, even if that was made by a machine whose clock runs ahead."""
    moment = datetime.now(UTC)
    if f"{moment:{_TIME_IN_ID}}" <= last and "Z-" in last:
        moment = datetime.strptime(last.partition("Z-")[0], _TIME_IN_ID) + timedelta(microseconds=1)
    return f"{moment:{_TIME_IN_ID}}Z-{uuid.uuid4().hex[:4]}"


def _plain(value: Any) -> Any:
    return asdict(value) if is_dataclass(value) and not isinstance(value, type) else str(value)
