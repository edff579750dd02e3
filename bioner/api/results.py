"""What the methods of `Store` return. The results of single steps are declared beside those steps."""

from dataclasses import dataclass

from bioner.ingest.ingest import IngestResult
from bioner.tasks.annotate import TagResult
from bioner.tasks.link import LinkResult
from bioner.tasks.upkeep import OtherSets


@dataclass(frozen=True)
class AnnotateResult:
    annotator: str
    # None for a set that is imported or harmonised, which can only be linked.
    annotate: TagResult | None
    # None unless mentions that were there before were linked anew.
    link: LinkResult | None


@dataclass(frozen=True)
class RunResult(AnnotateResult):
    ingest: IngestResult
    other_sets: OtherSets
