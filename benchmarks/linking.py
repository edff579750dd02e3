"""How often the first concept id is right, on gold mentions and end to end.

    python -m benchmarks.linking [--part dev]

An id is right if it is one of the gold's, or MEDIC's main id for one of them. Gold mentions without an id are left out.
"""

import argparse
import gzip
import tempfile
from pathlib import Path

from benchmarks.tables import percent, print_table
from bioner import Tagger
from bioner.formats.corpora import load_corpus
from bioner.linking.packed import NameSearch as Linker
from bioner.linking.packed import PackedLinker, best_link, long_forms
from bioner.schema import AnnotatedDocument, Mention
from bioner.scoring.matching import Criterion
from bioner.scoring.tally import Tally

CORPORA, LEXICONS = Path("build/corpora"), Path("build/lexicons")
TASKS = [
    ("bc5cdr", "disease", "medic.tsv.gz"),
    ("bc5cdr", "chemical", "mesh-chemicals.tsv"),
    ("ncbi_disease", "disease", "medic.tsv.gz"),
]


def load(corpus: str, part: str, entity_type: str) -> list[AnnotatedDocument]:
    documents = load_corpus([CORPORA / f"{corpus}.{part}.pubtator.gz"]).documents
    for annotated in documents:
        annotated.mentions = [mention for mention in annotated.mentions if mention.entity_type == entity_type]
    return documents


def main_ids() -> dict[str, str]:
    with gzip.open(LEXICONS / "medic.tsv.gz", "rt", encoding="utf-8") as lines:
        rows = [line.split("\t") for line in lines if not line.startswith("#")]
    return {other: row[1] for row in rows for other in row[2].split("|")}


def linked(linker: Linker, text: str, mentions: list[Mention]) -> list[Mention]:
    defined = long_forms(text)
    strings = list({*(mention.mention for mention in mentions), *defined.values()})
    links = dict(zip(strings, linker.link(strings), strict=True))
    return [
        mention._replace(concept_ids=best_link(links[mention.mention], links.get(defined.get(mention.mention))))
        for mention in mentions
    ]


def scores(linker: Linker, gold: list[AnnotatedDocument], found: list[list[Mention]], entity_type: str) -> list[str]:
    tallies, aliases = (Tally(), Tally()), main_ids()
    for annotated, tagged in zip(gold, found, strict=True):
        expected = [
            mention._replace(concept_ids=(*mention.concept_ids, *filter(None, map(aliases.get, mention.concept_ids))))
            for mention in annotated.mentions
        ]
        own = [mention for mention in tagged if mention.entity_type == entity_type]
        for tally, mentions in zip(tallies, (annotated.mentions, own), strict=True):
            answers = linked(linker, annotated.document.text, mentions)
            tally.add_document(annotated.document.doc_id, [entity_type], answers, expected, Criterion("concept"))
    return [percent(tallies[0].micro().recall), percent(tallies[1].micro().f1)]


def rows(part: str, tagger: Tagger) -> list[list[str]]:
    table = []
    for corpus, entity_type, lexicon in TASKS:
        gold = load(corpus, part, entity_type)
        found = tagger.tag_documents([annotated.document for annotated in gold])
        training = [
            entry
            for name in (("train", "dev") if part == "test" else ("train",))
            for entry in load(corpus, name, entity_type)
        ]
        with tempfile.NamedTemporaryFile("w", encoding="utf-8") as synonyms:
            for annotated in training:
                defined = long_forms(annotated.document.text)
                for mention in annotated.mentions:
                    # An abbreviation means what its document says, so it is its long form that is a synonym.
                    names = {mention.mention, defined.get(mention.mention, mention.mention)}
                    synonyms.writelines(
                        f"{name}\t{'|'.join(mention.concept_ids)}\n" for name in names if mention.concept_ids
                    )
            synonyms.flush()
            files = [(entity_type, Path(synonyms.name)), (entity_type, LEXICONS / lexicon)]
            linkers = [PackedLinker.read(chosen).load()[entity_type] for chosen in (files, files[1:])]
        table.append(
            [
                f"{corpus} {entity_type}",
                *(score for linker in linkers for score in scores(linker, gold, found, entity_type)),
            ]
        )
    return table


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", choices=["dev", "test"], default="test")
    part = parser.parse_args().part
    header = [
        part,
        "With training synonyms: first id right",
        "End to end F1",
        "Lexicon alone: first id right",
        "End to end F1",
    ]
    print_table(header, rows(part, Tagger.load(precision="fp32")))
