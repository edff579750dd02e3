"""Public corpora that survive only as CoNLL tokens. The usual spacing is put back, as the tagger reads raw text."""

import re
from bisect import bisect_left
from pathlib import Path

from bioner.formats.annotated.conll import UNTYPED
from bioner.formats.corpora import load_corpus
from bioner.schema import AnnotatedDocument, Document
from corpora.standoff import Splits

# Each corpus's folder, with the prefix of its files for each type.
CORPORA = {
    "cemp": {"chemical": ""},
    "chemdner": {"chemical": ""},
    "cll": {"cell_line": ""},
    "fsu": {"gene": ""},
    "gellus": {"cell_line": ""},
    "gpro": {"gene": ""},
    "loctext": {"species": "species."},
    "mirna": {"disease": "disease.", "gene": "gene.", "species": "species."},
    "scai_chemical": {"chemical": ""},
    "scai_disease": {"disease": ""},
}
_ADDED_SPACE = re.compile(r" (?=[-/.,;:%?!)\]'](?: |$))|(?<=[(\[]) |(?<= [-/]) |(?<= ') (?=s )| (?='s )")


def tokenised(gold: Path, name: str) -> Splits:
    splits: Splits = {}
    for part in ("train", "dev", "test"):
        merged: dict[str, AnnotatedDocument] = {}
        for entity_type, prefix in CORPORA[name].items():
            if (path := gold / name / f"{prefix}{part}.tsv.gz").exists():
                for annotated in map(_respaced, load_corpus([path], {UNTYPED: entity_type}).documents):
                    first = merged.setdefault(annotated.document.doc_id, AnnotatedDocument(annotated.document))
                    first.mentions += annotated.mentions
        if merged:
            splits[part] = list(merged.values())
    return splits


def _respaced(annotated: AnnotatedDocument) -> AnnotatedDocument:
    spaced = annotated.document.text
    removed = [space.start() for space in _ADDED_SPACE.finditer(spaced)]
    text = _ADDED_SPACE.sub("", spaced)
    mentions = []
    for mention in annotated.mentions:
        start, end = (offset - bisect_left(removed, offset) for offset in (mention.start_char, mention.end_char))
        mentions.append(mention._replace(start_char=start, end_char=end, mention=text[start:end]))
    return AnnotatedDocument(Document.from_passages(annotated.document.doc_id, [("sentence", None, text)]), mentions)
