"""Lay out the corpora with concept ids as conf/recipes/linker.toml and benchmarks/linking.py expect them.

    python -m corpora.linking DATA build

It needs build/corpora and build/terminologies-open.
"""

import argparse
import lzma
import random
import re
from dataclasses import replace
from pathlib import Path

import pyarrow.compute as pc

from bioner.formats.corpora import load_corpus
from bioner.linking.organisms import HUMAN
from bioner.linking.terminologies import open_terminologies
from bioner.schema import AnnotatedDocument
from corpora.files import write_documents

# These two come without a dev part, so some of their training documents make one.
SPLIT = {
    "bc5cdr": ("bc5cdr_aioner/BC5CDR_TrainDev.PubTator.gz", 200),
    "nlm_gene": ("nlm_gene/NLMgene_Train.PubTator.gz", 100),
}
WHOLE = {
    "bc5cdr.test": "bc5cdr_aioner/BC5CDR_Test.PubTator.gz",
    "biored.dev": "biored/Dev.*",
    "biored.test": "biored/Test.*",
    "biored_bc8.test": "biored_bc8/sample.pubtator.xz",
    "nlm_gene.test": "nlm_gene/NLMgene_Test.PubTator.gz",
    "species_assignment.train": "species_assignment/SpeAss_Train.PubTator.gz",
    "species_assignment.test": "species_assignment/SpeAss_Test.PubTator.gz",
    "tmvar3.test": "tmvar3/tmVar3_Test.PubTator.gz",
}
# Corpora without ids, whose text is rich in names. They count as unlabelled text, and so does PubTator's.
UNLINKED = (
    *(f"{name}.train" for name in ("bc2gm", "bionlp13cg", "cll", "craft", "gellus", "jnlpba", "seth")),
    *(f"{name}.dev" for name in ("cemp", "chemdner", "craft", "fsu", "gellus", "gpro")),
)


def ids_for_accessions(documents: list[AnnotatedDocument], terminologies: Path) -> None:
    """PubTator 3 writes "@GENE_SYK" and "@DISEASE_Neoplasms". A gene is taken as the human one."""
    concepts = open_terminologies(terminologies)[0].concepts
    wanted = pc.starts_with(pc.field("concept_id"), "MESH:") | (
        (pc.field("taxon") == HUMAN) & (pc.field("entity_type") == "gene")
    )
    known = {
        (row["entity_type"], _plain(row["name"])): row["concept_id"]
        for row in concepts.filter(wanted).select(["concept_id", "name", "entity_type"]).to_pylist()
    }
    for annotated in documents:
        annotated.mentions = [
            mention._replace(concept_ids=(concept_id,))
            for mention in annotated.mentions
            if (concept_id := known.get((mention.entity_type, _plain("".join(mention.concept_ids).partition("_")[2]))))
        ]


def _plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.lower())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds gold/, pubtator/ and the text")
    parser.add_argument("build", type=Path)
    arguments = parser.parse_args()
    gold, out = arguments.data / "gold", arguments.build / "linking"
    out.mkdir(parents=True, exist_ok=True)
    for name, (source, dev_size) in SPLIT.items():
        documents = load_corpus([gold / source]).documents
        random.Random(0).shuffle(documents)
        write_documents(documents[:dev_size], out / f"{name}.dev.jsonl")
        write_documents(documents[dev_size:], out / f"{name}.train.jsonl")
    # GNormPlus gives a family no id by rule, so its silence says nothing about a name.
    gnormplus = load_corpus(gold.glob("gnormplus/*_Train*")).documents
    write_documents(
        [replace(own, mentions=[m for m in own.mentions if m.concept_ids]) for own in gnormplus],
        out / "gnormplus.train.jsonl",
    )
    for path in sorted((arguments.data / "pubtator").glob("*.xz")):
        documents = load_corpus([path]).documents
        if "immunology" in path.name:
            ids_for_accessions(documents, arguments.build / "terminologies-open")
        write_documents(documents, out / f"{path.name.partition('.')[0]}.jsonl")
    for name, pattern in WHOLE.items():
        write_documents(load_corpus(gold.glob(pattern)).documents, out / f"{name}.jsonl")
    with (out / "text.txt").open("w", encoding="utf-8") as text:
        for path in sorted([*arguments.data.glob("text/*.txt.xz"), *arguments.data.glob("recent-text/*.txt.xz")]):
            if "tokenised" not in path.name:
                with lzma.open(path, "rt", encoding="utf-8") as lines:
                    text.writelines(lines)
        documents = [
            own for name in UNLINKED for own in load_corpus([arguments.build / f"corpora/{name}.jsonl"]).documents
        ]
        documents += [own for path in sorted(out.glob("pt*.jsonl")) for own in load_corpus([path]).documents]
        text.writelines(f"{own.document.doc_id}\t{' '.join(own.document.text.split())}\n" for own in documents)
