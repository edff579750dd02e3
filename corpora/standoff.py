"""Public corpora whose mentions lie apart from their text, each in a format of its own."""

import gzip
import itertools
import re
import tarfile
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lxml import etree

from bioner.formats.annotated.gold_spans import add_span
from bioner.formats.corpora import load_corpus
from bioner.schema import AnnotatedDocument, Document, Mention, Rejected

Splits = dict[str, list[AnnotatedDocument]]
_BIORED_PEOPLE = re.compile(r"\b((in|out)?patients?|(wo)?m[ae]n)\b", re.I)
_OTHER_PEOPLE = re.compile(r"(people|person|child|children|participant|infant|boy|girl)s?", re.I)
SPLIT_FILES = {"train": "train.txt", "dev": "devel.txt", "test": "test.txt"}


def bc2gm(gold: Path, mentions_file: str = "GENE.eval.gz") -> Splits:
    """Its offsets skip white space, and its ends are inclusive."""
    dev_ids = set((gold / "bc2gm/devel.ids").read_text().split())
    splits: Splits = defaultdict(list)
    for part in ("train", "test"):
        sentences = dict(line.split(" ", 1) for line in _lines(gold / f"bc2gm/{part}/{part}.in.gz"))
        documents = {doc_id: _document(doc_id, text, "sentence") for doc_id, text in sentences.items()}
        for number, line in enumerate(_lines(gold / f"bc2gm/{part}/{mentions_file}"), start=1):
            doc_id, offsets, mention = line.split("|", 2)
            visible = [index for index, character in enumerate(sentences[doc_id]) if not character.isspace()]
            first, last = (visible[min(int(offset), len(visible) - 1)] for offset in offsets.split())
            add_span(documents[doc_id], number, (first, last + 1), mention, "gene")
        for doc_id, document in documents.items():
            splits["dev" if part == "train" and doc_id in dev_ids else part].append(document)
    return splits


def bc2gm_alternatives(gold: Path) -> Splits:
    return {"test": bc2gm(gold, "ALTGENE.eval.gz")["test"]}


def jnlpba(gold: Path) -> Splits:
    pmids = dict(line.split() for line in (gold / "jnlpba/MUID-PMID-map.txt").read_text().splitlines())
    with _unpacked(gold / "jnlpba/standoff.tar.gz") as folder:
        splits = {part: load_corpus([folder / part]).documents for part in ("train", "test")}
    for annotated in itertools.chain(*splits.values()):
        medline_id, dash, copy = annotated.document.doc_id.partition("-")
        annotated.document.doc_id = pmids.get(medline_id, f"MUID{medline_id}") + dash + copy
    return splits


def linnaeus(gold: Path) -> Splits:
    with _unpacked(gold / "linnaeus/txt.tar.gz") as folder:
        documents = {path.stem: _document(path.stem, _text(path)) for path in folder.glob("txt/*.txt")}
    for number, line in enumerate(_lines(gold / "linnaeus/tags.tsv.gz")[1:], start=2):
        taxon, doc_id, start, end, mention = line.split("\t")[:5]
        add_span(documents[doc_id], number, (start, end), mention, "species", [taxon.rpartition(":")[2]])
    return _split_by_lists(documents, [gold / "linnaeus/split"])


def s800(gold: Path) -> Splits:
    """Its ends are inclusive."""
    rows = (line.split("\t") for line in _lines(gold / "s800/pubmedid.tsv.gz"))
    pmids = {name: pmid.removeprefix("PMID:") for name, pmid, *_ in rows}
    with _unpacked(gold / "s800/abstracts.tar.gz") as folder:
        documents = {pmid: _document(pmid, _text(folder / f"abstracts/{name}.txt")) for name, pmid in pmids.items()}
    for number, line in enumerate(_lines(gold / "s800/S800.tsv.gz"), start=1):
        taxon, name, start, end, mention = line.split("\t")
        add_span(documents[name.partition(":")[2]], number, (start, int(end) + 1), mention, "species", [taxon])
    return _split_by_lists(documents, [gold / "s800/split"])


def s800_revised(gold: Path) -> Splits:
    with _unpacked(gold / "s800_revised/standoff.tar.gz") as folder:
        documents = {annotated.document.doc_id: annotated for annotated in load_corpus([folder]).documents}
    return _split_by_lists(documents, [gold / "s800/split", gold / "s800_revised/extended-split"])


def species_as_biored(gold: Path) -> Splits:
    """LINNAEUS and the revised S800, with words for people marked as BioRED marks them.

    BioRED alone has too few kinds of species to teach the default head, and these two disagree with it only there.
    """
    documents = [
        annotated
        for corpus in (linnaeus(gold), s800_revised(gold))
        for part in ("train", "dev")
        for annotated in corpus[part]
    ]
    for annotated in documents:
        kept = [
            found
            for found in annotated.mentions
            if found.entity_type == "species" and not _OTHER_PEOPLE.fullmatch(found.mention)
        ]
        added = [Mention(*word.span(), word[0], "species") for word in _BIORED_PEOPLE.finditer(annotated.document.text)]
        annotated.mentions, annotated.rejected = kept + added, []
    return {"train": documents}


def bionlp13cg(gold: Path) -> Splits:
    with _unpacked(gold / "bionlp13cg/standoff.tar.gz") as folder:
        return {part: load_corpus([folder / Path(name).stem]).documents for part, name in SPLIT_FILES.items()}


def cellfinder(gold: Path) -> Splits:
    with _unpacked(gold / "cellfinder/cellfinder1_brat.tar.gz") as folder:
        return {"all": load_corpus([folder]).documents}


def variome(gold: Path) -> Splits:
    """The parts of an article become one document, so that no article is on both sides of a split."""
    with _unpacked(gold / "variome/brat.tar.gz") as folder:
        parts = load_corpus([folder]).documents
    articles = []
    for pmcid, group in itertools.groupby(parts, key=lambda part: part.document.doc_id.partition("-")[0]):
        members = list(group)
        texts = [("paragraph", None, part.document.text) for part in members]
        article = AnnotatedDocument(Document.from_passages(f"PMC{pmcid}", texts))
        for part, shift in zip(members, article.document.passage_starts, strict=True):
            for found in part.mentions:
                offsets = found.start_char + shift, found.end_char + shift
                add_span(article, 0, offsets, found.mention, found.entity_type)
        articles.append(article)
    return {"all": articles}


def craft(gold: Path) -> Splits:
    ontologies = {"CHEBI": "chemical", "PR": "gene", "NCBITaxon": "species", "MONDO": "disease"}
    splits: Splits = defaultdict(list)
    with _unpacked(gold / "craft/craft.tar.gz") as folder:
        for part in SPLIT_FILES:
            for pmid in (gold / f"craft/craft-ids-{part}.txt").read_text().split():
                annotated = _document(pmid, _text(folder / f"txt/{pmid}.txt"))
                for ontology, entity_type in ontologies.items():
                    for annotation in etree.parse(next(folder.glob(f"{ontology}/{pmid}.*"))).iter("annotation"):
                        spans = [(span.get("start"), span.get("end")) for span in annotation.iter("span")]
                        mention = annotation.findtext("spannedText") or annotation.findtext("span")
                        _add_if_continuous(annotated, annotation.sourceline, spans, mention, entity_type)
                splits[part].append(annotated)
    return splits


def bioinfer(gold: Path) -> Splits:
    return _interaction_xml(gold / "bioinfer", "BioInfer")


def iepa(gold: Path) -> Splits:
    return _interaction_xml(gold / "iepa", "IEPA")


def _interaction_xml(folder: Path, name: str) -> Splits:
    splits: Splits = defaultdict(list)
    for part in ("train", "test"):
        for sentence in etree.fromstring(gzip.decompress((folder / f"{name}-{part}.xml.gz").read_bytes())).iter(
            "sentence"
        ):
            annotated = _document(sentence.get("id"), sentence.get("text"), "sentence")
            for entity in sentence.iter("entity"):
                spans = [tuple(span.split("-")) for span in entity.get("charOffset").split(",")]
                _add_if_continuous(annotated, entity.sourceline, spans, entity.get("text"), "gene")
            splits[part].append(annotated)
    return splits


def _add_if_continuous(annotated: AnnotatedDocument, line: int, spans: list, mention: str, entity_type: str) -> None:
    if len(spans) == 1:
        add_span(annotated, line, spans[0], mention, entity_type)
    else:
        annotated.rejected.append(Rejected(line, f"{annotated.document.doc_id}: {mention!r} is discontinuous"))


def _split_by_lists(documents: dict[str, AnnotatedDocument], folders: list[Path]) -> Splits:
    return {
        part: [documents[doc_id] for folder in folders for doc_id in (folder / name).read_text().split()]
        for part, name in SPLIT_FILES.items()
    }


def _document(doc_id: str, text: str, kind: str = "text") -> AnnotatedDocument:
    return AnnotatedDocument(Document.from_passages(doc_id, [(kind, None, text)]))


def _text(path: Path) -> str:
    return path.read_bytes().decode()


def _lines(path: Path) -> list[str]:
    return [line.rstrip("\r") for line in gzip.decompress(path.read_bytes()).decode().split("\n") if line.strip()]


@contextmanager
def _unpacked(archive: Path) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder, tarfile.open(archive) as members:
        members.extractall(folder, filter="data")
        yield Path(folder)
