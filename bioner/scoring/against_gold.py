"""Score annotators against a gold corpus, on the documents and types that the gold covers."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from bioner.errors import BionerError
from bioner.formats.corpora import Corpus, load_corpus
from bioner.schema import AnnotatedDocument
from bioner.scoring.annotation import Annotation, ComparedDocument
from bioner.scoring.evaluation import Evaluation, LeftOut
from bioner.scoring.idf import DocumentFrequencies
from bioner.scoring.matching import Criterion
from bioner.scoring.placing import place
from bioner.scoring.results import evaluation_from
from bioner.scoring.stretches import is_empty
from bioner.scoring.tally import Tally

if TYPE_CHECKING:
    from bioner.annotators.tagger import Tagger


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
        if files and not corpus.documents:
            raise BionerError(f"{corpus.faults[0]}. The gold has no record that can be used; mend it")
        return cls(", ".join(map(str, files)), corpus, corpus.entity_types)

    @property
    def doc_ids(self) -> list[str]:
        return [annotated.document.doc_id for annotated in self.corpus.documents]


def seen_in(training: Iterable[AnnotatedDocument]) -> set[tuple[str, str]]:
    """The type and lower-cased string of each mention."""
    return {(mention.entity_type, mention.mention.lower()) for annotated in training for mention in annotated.mentions}


class GoldTallies(NamedTuple):
    tallies: dict[str, Tally]  # of the annotators that could be scored
    left_out: dict[str, LeftOut]
    unplaced_spans: int  # the gold's, that have no place in the compared text


def tally_against(gold: Gold, compared: Mapping[str, ComparedDocument], criterion: Criterion) -> GoldTallies:
    """`compared` holds every gold document that the store has, whether or not any annotator looked at it."""
    alternatives = {annotated.document.doc_id: annotated for annotated in gold.alternatives.documents}
    in_store = [annotated for annotated in gold.corpus.documents if annotated.document.doc_id in compared]
    names = dict.fromkeys(name for entry in compared.values() for name in entry.annotations)
    tallies = {name: Tally() for name in names}
    left_out = {name: LeftOut(not_in_store=len(gold.corpus.documents) - len(in_store)) for name in names}
    unplaced_spans = 0
    for annotated in in_store:
        doc_id = annotated.document.doc_id
        document, annotations = compared[doc_id]
        expected, unplaced, stretches = place(annotated, document)
        reference = Annotation(gold.entity_types, expected, stretches)
        unplaced_spans += sum(mention.entity_type in gold.entity_types for mention in unplaced)
        others = place(alternatives[doc_id], document).placed if doc_id in alternatives else []
        for name, tally in tallies.items():
            found = annotations.get(name, Annotation((), []))
            if is_empty(stretches):
                left_out[name].gold_text_differs += 1
            elif tally.compare(doc_id, found, reference, criterion, alternatives=others, seen=gold.seen):
                continue
            elif any(is_empty(found.stretches_for(own)) for own in found.entity_types if own in gold.entity_types):
                left_out[name].import_text_differs += 1
            else:
                left_out[name].never_seen += 1
    return GoldTallies({name: tally for name, tally in tallies.items() if tally.documents}, left_out, unplaced_spans)


def score_annotators(
    gold: Gold, compared: Mapping[str, ComparedDocument], names: Sequence[str], criterion: Criterion
) -> Evaluation:
    if not compared:
        example = gold.doc_ids[0]
        raise BionerError(f"{gold.name}: none of its documents, such as {example}, is in the store; ingest them first")
    tallies, left_out, unplaced_spans = tally_against(gold, compared, criterion)
    if any(reasons.gold_text_differs == len(compared) for reasons in left_out.values()):
        raise BionerError(
            f"{gold.name}: the store has other texts under its ids, such as {next(iter(compared))}; "
            "ingest the gold into a store of its own, or score a model on it with --model"
        )
    if idle := [name for name in names if name not in tallies]:
        raise BionerError(
            f"{gold.name}: {idle[0]} has looked at none of its documents for its types, "
            f"{list(gold.entity_types)}; annotate them first, or map the gold's labels with --label"
        )
    counts = {
        "documents": len(compared),
        "gold_documents_missing": len(gold.corpus.documents) - len(compared),
        "gold_spans_unplaced": unplaced_spans,
        "gold_spans_faulty": len(gold.corpus.faults),
    }
    return evaluation_from(gold.name, criterion, counts, {name: tallies[name] for name in names}, left_out=left_out)


def score_tagger(gold: Gold, tagger: "Tagger", name: str, match: str = "exact") -> Evaluation:
    """On the gold's own text, which also gives cos98 its weights."""
    documents = [annotated.document for annotated in gold.corpus.documents]
    compared = {
        document.doc_id: ComparedDocument(document, {name: Annotation(tagger.entity_types, mentions)})
        for document, mentions in zip(documents, tagger.tag_documents(documents), strict=True)
    }
    frequencies = DocumentFrequencies.of(document.text for document in documents) if match == "cos98" else None
    return score_annotators(gold, compared, [name], Criterion(match, frequencies))
