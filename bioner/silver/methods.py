"""The harmonisation methods by name, with the corpus statistics that they need."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from operator import attrgetter
from statistics import mean
from typing import Any

import msgspec

from bioner.schema import Mention
from bioner.scoring.against_gold import Gold, tally_against
from bioner.scoring.annotation import Annotation, ComparedDocument
from bioner.scoring.idf import DocumentFrequencies
from bioner.scoring.matching import Criterion
from bioner.scoring.tally import Tally
from bioner.silver.ballots import ballots_of, elect
from bioner.silver.centroids import Centroids
from bioner.silver.coverage import coverage_of
from bioner.silver.learned import Reliability
from bioner.silver.pairwise import PairwiseVoting

_ROW_ORDER = attrgetter("start_char", "end_char", "entity_type")


@dataclass(frozen=True)
class Harmoniser:
    method: str
    votes: int | None = None
    boundary_votes: int | None = None
    reliability: Reliability | None = None
    frequencies: DocumentFrequencies | None = None

    def merge(self, text: str, annotations: Mapping[str, Annotation]) -> Annotation:
        """The silver standard's mentions, with the types and stretches that enough annotators looked at."""
        least_voters = 1 if self.method == "learned" else self.votes or 1
        silver = coverage_of(annotations.values(), least_voters)
        if any(annotation.mentions for annotation in annotations.values()):
            silver.mentions = self._elected(text, annotations)
        return silver

    def notices(self) -> list[str]:
        """What the user should hear of the result: an annotator that can confirm spans, but can never add one."""
        outvoted = self.reliability.outvoted() if self.reliability and self.method == "learned" else {}
        return [
            f"With two voters, a span that only {name} found is never kept where both looked ({', '.join(types)}). "
            "To add names that a model misses, give them to `bioner annotate` with --corrections FILE."
            for name, types in outvoted.items()
        ]

    def _elected(self, text: str, annotations: Mapping[str, Annotation]) -> list[Mention]:
        mentions: list[Mention] = []
        for ballot in ballots_of(text, annotations):
            mentions += elect(ballot, self._voting.candidates(ballot))
        return sorted(mentions, key=_ROW_ORDER)

    @cached_property
    def _voting(self) -> Reliability | Centroids | PairwiseVoting:
        if self.method == "learned":
            assert self.reliability
            return self.reliability
        if self.method == "centroid":
            return Centroids(self.votes, self.boundary_votes)
        return PairwiseVoting(Criterion(self.method, self.frequencies), self.votes)

    def score(self, compared: Mapping[str, ComparedDocument], gold: Gold | None) -> float:
        """The merged set's F1 against gold or, as CALBC chose, the annotators' mean F1 against the merged set."""
        merged = {
            doc_id: self.merge(document.text, annotations) for doc_id, (document, annotations) in compared.items()
        }
        if gold:
            silver = {
                doc_id: ComparedDocument(compared[doc_id].document, {"silver": annotation})
                for doc_id, annotation in merged.items()
            }
            tallies = tally_against(gold, silver, Criterion()).tallies
        else:
            tallies = {name: Tally() for name in {name for entry in compared.values() for name in entry.annotations}}
            for doc_id, (_, annotations) in compared.items():
                for name, annotation in annotations.items():
                    tallies[name].compare(doc_id, annotation, merged[doc_id], Criterion())
        return mean([tally.micro().f1 for tally in tallies.values()] or [0.0])

    def as_json(self) -> dict[str, Any]:
        """With only the statistics that its method uses."""
        used = replace(
            self,
            reliability=self.reliability if self.method == "learned" else None,
            frequencies=self.frequencies if self.method == "cos98" else None,
        )
        return msgspec.to_builtins(used)

    @classmethod
    def from_json(cls, content: dict[str, Any]) -> "Harmoniser":
        return msgspec.convert(content, cls)
