"""A store's recent runs, from their summaries. Those of earlier releases have fewer entries."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

import msgspec

from bioner.formats.wording import counted
from bioner.io.folder import Folder
from bioner.report.wording import duration
from bioner.store.quarantine import Failure
from bioner.store.runs import recent_summaries
from bioner.tasks.status import RUNS_SHOWN

_Entry = Mapping[str, Any]


class Step(NamedTuple):
    name: str
    text: str


@dataclass(frozen=True)
class Run:
    run: str
    command: str
    started: datetime
    seconds: float
    outcome: str
    error: str | None = None
    notes: tuple[str, ...] = ()
    steps: tuple[Step, ...] = ()
    failed_files: int = 0
    # The first of those files, by name.
    failures: tuple[Failure, ...] = ()


def recent_runs(folder: Folder) -> list[Run]:
    """The newest first. Like a summary that is not JSON, one that someone has cut short is passed over."""
    runs = []
    for summary in recent_summaries(folder, RUNS_SHOWN):
        try:
            runs.append(_run_of(summary))
        except (msgspec.ValidationError, AttributeError, LookupError, TypeError, ValueError):
            continue
    return runs


def _run_of(summary: _Entry) -> Run:
    ingest, imported = summary.get("ingest"), summary.get("import")
    failures = [failure for entry in (ingest, imported) if entry for failure in entry["failures"]]
    failed_files = ingest["files"]["failed"] if ingest else (imported or {}).get("files_failed", len(failures))
    derived = {
        "steps": [step for key, describe in _STEPS.items() if summary.get(key) for step in describe(summary[key])],
        "failed_files": failed_files,
        "failures": sorted(failures, key=lambda failure: failure["source"]),
    }
    if failed_files and summary["outcome"] == "done":  # a summary of 0.2.0 has no outcome of its own
        derived |= {"outcome": "incomplete", "error": f"{counted(failed_files, 'file')} could not be read"}
    return msgspec.convert({**summary, **derived}, Run)


def _finished_publishing(run: str) -> Iterator[Step]:
    yield Step("Publish", f"finished publishing the run {run}")


def _ingest(entry: _Entry) -> Iterator[Step]:
    yield Step("Files", _parts(entry["files"], "found"))
    if not (entry["records"]["read"] or entry["removed"]):
        yield Step("Ingest", "nothing new")
        return
    removed = f"; {counted(entry['removed'], 'document')} removed" * bool(entry["removed"])
    yield Step("Ingest", f"{_parts(entry['records'], 'read', 'record')}{removed}; {_pace(entry, 'records')}")


def _annotate(entry: _Entry) -> Iterator[Step]:
    done = []
    if entry["documents"]:
        linked = f", {entry['linked']:,} with concept ids" if "linked" in entry else ""
        devices = ", ".join(sorted(entry["documents_by_device"]))
        done += [f"{_output(entry)}{linked}", f"on {devices}, {_pace(entry, 'documents')}"]
    if resumed := entry.get("shards_resumed"):
        done.append(f"took over {counted(resumed, 'shard')} that an earlier attempt had tagged")
    yield Step("Tag", f"{entry['annotator']}: {'; '.join(done) or 'nothing new'}")


def _link(entry: _Entry) -> Iterator[Step]:
    done = f"{entry['linked']:,} of {counted(entry['mentions'], 'mention')} have concept ids"
    yield Step("Link", f"{entry['annotator']}: {done if entry['mentions'] else 'nothing new'}")


def _import(entry: _Entry) -> Iterator[Step]:
    documents, mentions = _parts(entry["documents"], "read", "document"), _parts(entry["mentions"], "read", "mention")
    yield Step("Import", f"{entry['annotator']}: {documents}; {mentions}")


def _harmonise(entry: _Entry) -> Iterator[Step]:
    done = f"{_output(entry)}, by the method {entry['method']}" if entry["shards"] else "nothing new"
    yield Step("Harmonise", f"{entry['annotator']}: {done}")


def _other_sets(entry: _Entry) -> Iterator[Step]:
    for tagged in entry["tagged"]:
        yield from _annotate(tagged)
    for harmonised in entry["harmonised"]:
        yield from _harmonise(harmonised)
    for name, remedy in entry["left_behind"].items():
        yield Step("Left behind", f"{name}: {remedy}")


def _verify(entry: _Entry) -> Iterator[Step]:
    fates = {"repaired": entry["repaired"], "given up": entry["given_up"], "still damaged": entry["faults"]}
    found = ", ".join(f"{len(files):,} {fate}" for fate, files in fates.items() if files)
    yield Step("Verify", f"{counted(entry['files'], 'file')}: {found or 'none damaged'}")


_STEPS: dict[str, Callable[[Any], Iterator[Step]]] = {
    "finished_publishing": _finished_publishing,
    "ingest": _ingest,
    "import": _import,
    "link": _link,
    "annotate": _annotate,
    "harmonise": _harmonise,
    "other_sets": _other_sets,
    "verify": _verify,
}


def _parts(counts: Mapping[str, int], whole: str, noun: str = "file") -> str:
    """Such as "3 files found (2 read, 1 failed)"."""
    parts = ", ".join(
        f"{count:,} {name.replace('_', ' ')}" for name, count in counts.items() if count and name != whole
    )
    return f"{counted(counts[whole], noun)} {whole}" + f" ({parts})" * bool(parts)


def _output(entry: _Entry) -> str:
    return f"{counted(entry['documents'], 'document')}, {counted(entry['mentions'], 'mention')}"


def _pace(entry: _Entry, things: str) -> str:
    return f"{duration(entry['seconds'])}, {entry[f'{things}_per_second']:,.1f} {things} a second"
