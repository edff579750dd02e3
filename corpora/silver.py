"""Label the field's texts with a teacher model, PubTator's output and the terminologies.

    python -m corpora.silver DATA TEACHER OUT

It writes one JSON Lines file to the folder OUT for each kind of text. corpora/merging.py says who wins where.
"""

import logging
import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import torch

from bioner.annotators.dictionary import PackedDictionary
from bioner.annotators.neural import PackedNeural
from bioner.annotators.tagger import Tagger
from bioner.formats.corpora import load_corpus
from bioner.formats.id_lists import read_ids
from bioner.model.crf import TAGS
from bioner.model.neural_model import NeuralModel
from bioner.schema import ENTITY_TYPES, AnnotatedDocument, Mention, mentions_within
from bioner.text.sentences import sentence_spans
from corpora import field, merging
from corpora.edits import passage
from corpora.files import write_documents
from corpora.look_alikes import is_look_alike
from corpora.merging import Sources
from corpora.name_evidence import NameEvidence, key_of, overlapping

NAME_TYPES = ("chemical", "disease", "gene", "species", "cell_line", "other")
# The training parts whose guidelines the default heads follow, with the types that each marks.
GOLD = {
    "bc5cdr": ("chemical", "disease"),
    "biored": ENTITY_TYPES,
    "ncbi_disease": ("disease",),
    "nlm_gene": ("gene",),
    "gnormplus": ("gene",),
}
PUBTATOR_3 = {"pt3-long-covid": ENTITY_TYPES, "pt3-immunology-partial": ("chemical", "disease", "gene", "variant")}
PUBTATOR_CENTRAL = ("ptc-chemdisgene", "ptc-autism-no-titles")
# Added to the score of the tags that open a mention, to make the teacher tell what it nearly found.
_PUSH = torch.tensor([[0.8 if tag in "BS" else 0.0] for tag in TAGS])
_CHEMDNER_IS_SURE = 0.85
_SENTENCES_OF_A_CORRECTION = 100
# It labels the older abstracts in every round: it follows the gold corpora's guidelines, and has not learnt PubTator's.
_FIRST_TEACHER = Path("build/models/adapted")


class Teacher:
    def __init__(self, folder: Path) -> None:
        model = replace(NeuralModel.read(folder), rules=("brackets", "citations", "figure-labels"))
        self._chemdner = _tagger(model, "chemdner")
        biases = model.weights["sentences.emission_biases"] + _PUSH
        self._pushed = _tagger(replace(model, weights=model.weights | {"sentences.emission_biases": biases}))
        self._plain = _tagger(replace(model, rules=(*model.rules, "abbreviations", "rivals", "consistency")))

    def sources(
        self, documents: Sequence[AnnotatedDocument], names: list[list[Mention]], is_full_text: bool
    ) -> list[Sources]:
        texts, found = [annotated.document for annotated in documents], []
        columns = (tagger.tag_documents(texts) for tagger in (self._plain, self._pushed, self._chemdner))
        for annotated, own_names, plain, pushed, chemicals in zip(documents, names, *columns, strict=True):
            chemicals = [chemical for chemical in chemicals if not overlapping(chemical, plain)]
            if is_full_text:
                # Only CHEMDNER has taught the reagents, solvents and materials that methods sections are full of.
                plain += [chemical for chemical in chemicals if (chemical.confidence or 0) >= _CHEMDNER_IS_SURE]
            annotated.mentions = [given for given in annotated.mentions if given.entity_type in ENTITY_TYPES]
            found.append(Sources(annotated, plain, pushed + chemicals, own_names))
        return found


def read_texts(data: Path) -> dict[str, list[AnnotatedDocument]]:
    texts = {name: field.pubtator(data, name) for name in (*PUBTATOR_3, *PUBTATOR_CENTRAL)}
    for name in PUBTATOR_3:
        texts[name] = [annotated for annotated in texts[name] if not field.is_for_dev(annotated)]
    for name in GOLD:
        texts[name] = load_corpus([Path(f"build/corpora/{name}.train.pubtator.gz")]).documents
    return texts | {
        "recent": field.recent_abstracts(data),
        "older": field.older_abstracts(data),
        "full-texts": list(field.full_texts(data)),
    }


def name_tagger() -> Tagger:
    """A dictionary of all the names that corpora.terminologies wrote."""
    packed = PackedDictionary.read((name, Path(f"build/lexicons/names-{name}.tsv")) for name in NAME_TYPES)
    return Tagger(packed.load(), packed.entity_types)


def find_names(texts: dict[str, list[AnnotatedDocument]]) -> dict[str, list[list[Mention]]]:
    tagger = name_tagger()
    return {kind: tagger.tag_documents([entry.document for entry in documents]) for kind, documents in texts.items()}


def write_silver(
    texts: dict[str, list[AnnotatedDocument]], names: dict[str, list[list[Mention]]], teacher: Teacher, out: Path
) -> None:
    evidence = NameEvidence()
    for shares, types_of_kind in ((evidence.gold, GOLD), (evidence.pubtator, PUBTATOR_3)):
        for kind, entity_types in types_of_kind.items():
            for annotated, own_names in zip(texts[kind], names[kind], strict=True):
                shares.add(own_names, annotated.mentions, entity_types)
    labelled: dict[str, list[tuple[Sources, list[Mention]]]] = {}
    for kind in (kind for kind in texts if kind not in GOLD):
        found = (Teacher(_FIRST_TEACHER) if kind == "older" else teacher).sources(
            texts[kind], names[kind], kind == "full-texts"
        )
        labelled[kind] = [(sources, _first_labels(kind, sources)) for sources in found]
        for sources in found:
            evidence.teacher.add(sources.names, sources.teacher, ENTITY_TYPES)
    terms = merging.defined_terms(
        ((sources.annotated.document.text, labels) for own in labelled.values() for sources, labels in own),
        [annotated for kind, entity_types in GOLD.items() if "disease" in entity_types for annotated in texts[kind]],
    )

    stems = merging.gene_stems(labels for own in labelled.values() for _, labels in own)

    out.mkdir(parents=True, exist_ok=True)
    corrections, test_ids = Corrections(), read_ids(Path("build/corpora/test-ids.txt"))
    for kind, own in labelled.items():
        documents = []
        for sources, first_labels in own:
            document = sources.annotated.document
            labels = merging.with_names(list(first_labels), sources, evidence)
            labels = merging.with_diseases_by_name(labels, sources)
            labels = merging.with_whole_terms(labels, document.text, terms)
            if kind not in PUBTATOR_3:
                labels = merging.with_hints(labels, sources.hints)
            labels = [label for label in labels if not is_look_alike(label, document.text)]
            labels = _sure_last(merging.with_numbered_forms(labels, document.text, stems))
            documents.append(AnnotatedDocument(document, labels))
            if document.doc_id not in test_ids:
                corrections.add(documents[-1], first_labels)
        write_documents(documents, out / f"{kind}.jsonl")
    write_documents(corrections.sentences, out / "corrected.jsonl")
    whole_terms = {term for own in terms.values() for term in own}
    with_a_term = [
        sentence
        for sentence in corrections.sentences
        if any(label.mention.lower() in whole_terms for label in sentence.mentions)
    ]
    write_documents(with_a_term, out / "whole-terms.jsonl")


class Corrections:
    """The sentences in which the teacher was overruled. They are few, so training draws them more often."""

    def __init__(self) -> None:
        self.sentences: list[AnnotatedDocument] = []
        self._counts: Counter[tuple[str, str]] = Counter()

    def add(self, annotated: AnnotatedDocument, before: list[Mention]) -> None:
        changed = {label for label in set(before) ^ set(annotated.mentions) if label.confidence}
        wanted = [label for label in sorted(changed) if self._counts[key_of(label)] < _SENTENCES_OF_A_CORRECTION]
        self._counts.update(map(key_of, wanted))
        document = annotated.document
        for start, end in sentence_spans(document.text, document.passage_starts) if wanted else ():
            if mentions_within(wanted, start, end):
                sentence = passage(document.text[start:end], mentions_within(annotated.mentions, start, end))
                sentence.document.doc_id = f"{document.doc_id}-{start}"
                self.sentences.append(sentence)


def _first_labels(kind: str, sources: Sources) -> list[Mention]:
    if kind in PUBTATOR_3:
        return merging.with_pubtator_3(sources, is_complete=PUBTATOR_3[kind] == ENTITY_TYPES)
    return merging.with_pubtator_central(sources) if kind in PUBTATOR_CENTRAL else merging.teacher_alone(sources)


def _sure_last(labels: list[Mention]) -> list[Mention]:
    """One label for each span and type: the sure one, if there are two."""
    ordered = sorted(labels, key=lambda label: label.confidence or 0.0)
    return sorted({(label.start_char, label.end_char, label.entity_type): label for label in ordered}.values())


def _tagger(model: NeuralModel, corpus: str | None = None) -> Tagger:
    packed = PackedNeural.of(model, corpus)
    return Tagger(packed.load(), packed.entity_types)


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    data, teacher_folder, out_folder = map(Path, sys.argv[1:])
    all_texts = read_texts(data)
    write_silver(all_texts, find_names(all_texts), Teacher(teacher_folder), out_folder)
