"""Score annotators against a gold corpus, on the documents and types that the gold covers."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from bioner.annotators.tagger import Tagger
from bioner.errors import BionerError
from bioner.formats.corpora import Corpus, load_corpus
from bioner.schema import AnnotatedDocument, Document, Mention
from bioner.scoring.idf import DocumentFrequencies
from bioner.scoring.matching import Criterion
from bioner.scoring.placing import place_mentions, within_shared_passages
from bioner.scoring.results import error_overlap, results_of
from bioner.scoring.tally import Tally


class Annotation(NamedTuple):
    """What one annotator says of one document."""

    entity_types: Sequence[str]  # those that it looked for
    mentions: list[Mention]


class ComparedDocument(NamedTuple):
    document: Document
    annotations: dict[str, Annotation]


@dataclass(frozen=True)
class Gold:
    name: str
    corpus: Corpus
    entity_types: Sequence[str]
    alternatives: Corpus = field(default_factory=Corpus)
    # What `seen_in` gives for the training data, if recall on unseen mentions is wanted.
    seen: Collection[tuple[str, str]] | None = None

    @classmethod
    def load(cls, files: Sequence[Path], labels: Mapping[str, str]) -> "Gold":
        corpus = load_corpus(files, labels)
        return cls(", ".join(map(str, files)), corpus, corpus.entity_types)

    @property
    def doc_ids(self) -> list[str]:
        return [annotated.document.doc_id for annotated in self.corpus.documents]


def seen_in(training: Iterable[AnnotatedDocument]) -> set[tuple[str, str]]:
    """The type and lower-cased string of each mention."""
    return {(mention.entity_type, mention.mention.lower()) for annotated in training for mention in annotated.mentions}


def tally_against(
    gold: Gold, compared: Mapping[str, ComparedDocument], criterion: Criterion
) -> tuple[dict[str, Tally], int]:
    """Each annotator's tally, and the number of gold spans that have no place in the compared text."""
    alternatives = {annotated.document.doc_id: annotated for annotated in gold.alternatives.documents}
    tallies: dict[str, Tally] = {}
    unplaced = 0
    for annotated in gold.corpus.documents:
        doc_id = annotated.document.doc_id
        if doc_id not in compared:
            continue
        document, annotations = compared[doc_id]
        expected, lost = place_mentions(annotated, document.text)
        unplaced += sum(mention.entity_type in gold.entity_types for mention in lost)
        others = place_mentions(alternatives[doc_id], document.text)[0] if doc_id in alternatives else []
        for name, (covered, mentions) in annotations.items():
            if entity_types := [entity_type for entity_type in gold.entity_types if entity_type in covered]:
                found = within_shared_passages(mentions, document, annotated.document.text)
                if name not in tallies:
                    tallies[name] = Tally()
                tallies[name].add_document(doc_id, entity_types, found, expected, criterion, others, gold.seen)
    return tallies, unplaced


def evaluate_against(
    gold: Gold, compared: Mapping[str, ComparedDocument], names: Sequence[str], criterion: Criterion
) -> dict[str, Any]:
    if not compared:
        example = gold.doc_ids[0]
        raise BionerError(f"{gold.name}: none of its documents, such as {example}, is in the store; ingest them first")
    tallies, unplaced = tally_against(gold, compared, criterion)
    if idle := [name for name in names if name not in tallies]:
        raise BionerError(
            f"{gold.name}: {idle[0]} has looked at none of its documents for its types, "
            f"{list(gold.entity_types)}; annotate them first, or map the gold's labels with --label"
        )
    counts = {
        "documents": len(compared),
        "gold_documents_missing": len(gold.corpus.documents) - len(compared),
        "gold_spans_unplaced": unplaced,
        "gold_spans_faulty": len(gold.corpus.faults),
    }
    return evaluation_of(gold.name, criterion, counts, {name: tallies[name] for name in names})


def evaluation_of(
    reference: str, criterion: Criterion, counts: dict[str, int], tallies: dict[str, Tally]
) -> dict[str, Any]:
    results = {name: {"documents": tally.documents, **results_of(tally)} for name, tally in tallies.items()}
    overlap = {"error_overlap": error_overlap(tallies)} if len(tallies) > 1 else {}
    return {"match": criterion.name, "reference": reference, "counts": counts, "annotators": results, **overlap}


def evaluate_tagger(gold: Gold, tagger: Tagger, name: str, match: str = "exact") -> dict[str, Any]:
    """On the gold's own text, which also gives cos98 its weights."""
    documents = [annotated.document for annotated in gold.corpus.documents]
    compared = {
        document.doc_id: ComparedDocument(document, {name: Annotation(tagger.entity_types, mentions)})
        for document, mentions in zip(documents, tagger.tag_documents(documents), strict=True)
    }
    frequencies = DocumentFrequencies.of(document.text for document in documents) if match == "cos98" else None
    return evaluate_against(gold, compared, [name], Criterion(match, frequencies))
