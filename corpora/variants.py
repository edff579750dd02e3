"""Corpora that mark sequence variants. Only their variants are kept: their genes follow other guidelines."""

import gzip
import json
import re
from pathlib import Path

from bioner.formats.corpora import load_corpus
from bioner.schema import AnnotatedDocument, Document, Mention
from corpora.standoff import Splits

AMINO_ACIDS = "Ala Arg Asn Asp Cys Gln Glu Gly His Ile Leu Lys Met Phe Pro Ser Thr Trp Tyr Val".split()  # noqa: SIM905
_THREE_LETTERS = "|".join(AMINO_ACIDS)
_SUBSTITUTION = re.compile(rf"\b(?:[A-Z]\d+[A-Z]|(?:{_THREE_LETTERS})-?\d+(?: ?-*> ?|-| to )?(?:{_THREE_LETTERS}))\b")
_NOT_VARIANTS = ("gene", "disease", "species", "cell_line")


def tmvar3(gold: Path) -> Splits:
    """Its authors' test part, which is all that there is of it here. So it is trained on, and never scored."""
    documents = load_corpus([gold / "tmvar3/tmVar3_Test.PubTator.gz"]).documents
    for annotated in documents:
        variants = (found for found in annotated.mentions if found.entity_type not in _NOT_VARIANTS)
        annotated.mentions = [found._replace(entity_type="variant", concept_ids=()) for found in variants]
    return {"train": documents}


def seth(gold: Path) -> Splits:
    return {part: _from_json(gold / f"seth/SETH-{part}.json.gz") for part in ("train", "test")}


def osiris(gold: Path) -> Splits:
    return {"train": _from_json(gold / "osiris/osiris.json.gz")}


def mutationfinder(gold: Path) -> Splits:
    """It lists each abstract's substitutions without offsets. An abstract is kept if a pattern finds as many."""
    documents = []
    listed = {doc_id: mutations for doc_id, *mutations in _columns(gold / "mutationfinder/devo_gold_std.txt.gz")}
    for doc_id, *passages in _columns(gold / "mutationfinder/devo_set.txt.gz"):
        document = Document.from_passages(doc_id, [("paragraph", None, text) for text in passages])
        positions = [mutation[1:-1] for mutation in listed[doc_id]]
        found = [match for match in _SUBSTITUTION.finditer(document.text) if re.sub(r"\D", "", match[0]) in positions]
        if len(found) == len(positions):
            documents.append(AnnotatedDocument(document, [Mention(*at.span(), at[0], "variant") for at in found]))
    return {"train": documents}


def _from_json(path: Path) -> list[AnnotatedDocument]:
    documents = []
    for entry in json.loads(gzip.decompress(path.read_bytes()))["documents"]:
        record = entry["document"]
        text = record["text"].replace("\n", " ")
        places = sorted({(span["begin"], span["end"]) for span in record["entities"] if span["type"].lower() != "gene"})
        mentions = [Mention(start, end, text[start:end], "variant") for start, end in places]
        documents.append(AnnotatedDocument(Document.from_passages(record["ID"], [("abstract", None, text)]), mentions))
    return documents


def _columns(path: Path) -> list[list[str]]:
    return [line.strip().split("\t") for line in gzip.decompress(path.read_bytes()).decode().splitlines()]
