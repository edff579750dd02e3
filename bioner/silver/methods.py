"""The harmonisation methods by name, with the corpus statistics that they need."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from statistics import mean
from typing import Any

from bioner.schema import Mention
from bioner.scoring.against_gold import Annotation, ComparedDocument, Gold, tally_against
from bioner.scoring.idf import DocumentFrequencies
from bioner.scoring.matching import Criterion
from bioner.scoring.tally import Tally
from bioner.silver.ballots import ballots_of, elect
from bioner.silver.centroids import Centroids
from bioner.silver.learned import Reliability
from bioner.silver.pairwise import PairwiseVoting


@dataclass(frozen=True)
class Harmoniser:
    method: str
    votes: int | None = None
    boundary_votes: int | None = None
    reliability: Reliability | None = None
    frequencies: DocumentFrequencies | None = None

    def merge(self, text: str, annotations: Mapping[str, Annotation]) -> Annotation:
        method: Reliability | Centroids | PairwiseVoting
        if self.method == "learned":
            assert self.reliability
            method = self.reliability
        elif self.method == "centroid":
            method = Centroids(self.votes, self.boundary_votes)
        else:
            method = PairwiseVoting(Criterion(self.method, self.frequencies), self.votes)
        mentions: list[Mention] = []
        for ballot in ballots_of(text, annotations):
            mentions += elect(ballot, method.candidates(ballot))
        entity_types = sorted(
            {entity_type for annotation in annotations.values() for entity_type in annotation.entity_types}
        )
        return Annotation(entity_types, sorted(mentions, key=lambda mention: mention[:4]))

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
            tallies = tally_against(gold, silver, Criterion())[0]
        else:
            tallies = {name: Tally() for name in {name for entry in compared.values() for name in entry.annotations}}
            for doc_id, (_, annotations) in compared.items():
                for name, (entity_types, mentions) in annotations.items():
                    tallies[name].add_document(doc_id, entity_types, mentions, merged[doc_id].mentions, Criterion())
        return mean([tally.micro().f1 for tally in tallies.values()] or [0.0])

    def as_json(self) -> dict[str, Any]:
        """With only the statistics that its method uses."""
        reliability = self.reliability if self.method == "learned" else None
        frequencies = self.frequencies if self.method == "cos98" else None
        parts = {"reliability": reliability, "frequencies": frequencies}
        fields = {
            name: part and {key: getattr(part, key) for key in part.__annotations__} for name, part in parts.items()
        }
        return vars(self) | fields

    @classmethod
    def from_json(cls, content: dict[str, Any]) -> "Harmoniser":
        reliability, frequencies = content["reliability"], content["frequencies"]
        return replace(
            cls(**content),
            reliability=reliability and Reliability(**reliability),
            frequencies=frequencies and DocumentFrequencies(frequencies["documents"], Counter(frequencies["counts"])),
        )
