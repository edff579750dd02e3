"""Lay out the public corpora and lexicons as the recipes in conf/recipes expect them.

    python -m corpora.convert DATA build

PubTator files are copied unchanged. The other corpora become JSON Lines.
"""

import argparse
import json
import logging
import random
import re
import shutil
import tarfile
from functools import partial
from pathlib import Path

from bioner.formats.corpora import load_corpus
from bioner.formats.id_lists import read_ids
from corpora import field, standoff, tokenised, variants
from corpora.files import read_rows, write_documents

PUBTATOR = {
    "bc5cdr": {"train": "CDR_Train*", "dev": "CDR_Dev*", "test": "CDR_Test*"},
    "bioid": {"train": "*_Train*", "test": "*_Test*"},
    "biored": {"train": "Train.*", "dev": "Dev.*", "test": "Test.*"},
    "gnormplus": {"train": "*_Train*", "test": "*_Test*"},
    "ncbi_disease": {"train": "NCBItrain*", "dev": "NCBIdev*", "test": "NCBItest*"},
    "nlm_chem": {"test": "*_Test*"},
    "nlm_gene": {"train": "*_Train*", "test": "*_Test*"},
}
CONVERTERS = {
    **{
        convert.__name__: convert
        for convert in (
            standoff.bc2gm,
            standoff.bc2gm_alternatives,
            standoff.bioinfer,
            standoff.bionlp13cg,
            standoff.cellfinder,
            standoff.craft,
            standoff.iepa,
            standoff.jnlpba,
            standoff.linnaeus,
            standoff.s800,
            standoff.s800_revised,
            standoff.species_as_biored,
            standoff.variome,
            variants.mutationfinder,
            variants.osiris,
            variants.seth,
            variants.tmvar3,
        )
    },
    **{name: partial(tokenised.tokenised, name=name) for name in tokenised.CORPORA},
}
# The CoNLL files have no ids, but the lists that HUNER made its splits from do.
HUNER_TEST_LISTS = ("cll", "fsu.conll", "gellus", "loctext", "scai_chemicals", "scai_disease")
UNLABELLED_ABSTRACTS = 20_000
LEXICONS = {
    "cellosaurus.tsv.gz": "cell-line/cellosaurus_names.tsv.gz",
    "chebi.tsv.gz": "chemical/chebi_names.tsv.gz",
    "doid.obo.gz": "disease/doid.obo.gz",
    "human.gene_info.gz": "gene/Homo_sapiens.gene_info.gz",
    "medic.tsv.gz": "disease/CTD_diseases.tsv.gz",
    "taxa.tsv.gz": "species/species_names.tsv.gz",
}


def convert_corpora(gold: Path, out: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    test_ids = _huner_test_ids(gold)
    for name, patterns in PUBTATOR.items():
        for part, pattern in patterns.items():
            shutil.copyfile(next((gold / name).glob(pattern)), out / f"{name}.{part}.pubtator.gz")
        test_ids |= {entry.document.doc_id for entry in load_corpus([out / f"{name}.test.pubtator.gz"]).documents}
    recent = shutil.copyfile(gold / "biored_bc8/sample.pubtator.xz", out / "biored_bc8.test.pubtator.xz")
    test_ids |= {entry.document.doc_id for entry in load_corpus([recent]).documents}
    for name, convert in CONVERTERS.items():
        for part, documents in convert(gold).items():
            write_documents(documents, out / f"{name}.{part}.jsonl")
            for position, reason in (rejected for annotated in documents for rejected in annotated.rejected):
                logging.warning("left out: %s %s, line %s: %s", name, part, position, reason)
            mentions = sum(len(annotated.mentions) for annotated in documents)
            print(f"{name} {part}: {len(documents):,} documents, {mentions:,} mentions")
            if part == "test":
                test_ids |= {annotated.document.doc_id for annotated in documents}
    pmids = sorted(doc_id for doc_id in test_ids if doc_id.isdecimal() and len(doc_id) <= 8)
    (out / "test-ids.txt").write_text("".join(f"{pmid}\n" for pmid in pmids))


def convert_lexicons(lexicons: Path, out: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    for name, source in LEXICONS.items():
        shutil.copyfile(lexicons / source, out / name)
    trees = list(read_rows(lexicons / "chemical/mesh2015_tree_numbers.tsv.gz"))
    descriptors = list(read_rows(lexicons / "chemical/mesh2019_descriptors.tsv.gz"))
    for name, branches in {
        "chemicals": ("D",),
        "diseases": ("C", "F03"),
        "organisms": ("B",),
        "anatomy": ("A",),
    }.items():
        wanted = {row[0] for row in trees if row[2].startswith(branches)}
        terms = [(term, row[0]) for row in descriptors if row[0] in wanted for term in "|".join(row[1:]).split("|")]
        if name == "chemicals":
            in_chebi = read_rows(lexicons / "chemical/mesh_to_chebi.tsv.gz")
            terms += [(term, row[1]) for row in in_chebi for term in row[2::3]]
        lines = [f"{term}\tMESH:{mesh_id}\n" for term, mesh_id in dict.fromkeys(terms) if term]
        (out / f"mesh-{name}.tsv").write_text("".join(lines), "utf-8")


def sample_unlabelled(data: Path, out: Path) -> None:
    """Abstracts for the student's silver standard, without any test document."""
    held_out = read_ids(out / "test-ids.txt")
    rows = [(pmid, text) for pmid, text in field.older_rows(data) if pmid not in held_out]
    chosen = random.Random(0).sample(rows, UNLABELLED_ABSTRACTS)
    lines = (json.dumps({"id": pmid or f"text-{number}", "text": text}) for number, (pmid, text) in enumerate(chosen))
    (out / "unlabelled.jsonl").write_text("\n".join(lines))


def _huner_test_ids(gold: Path) -> set[str]:
    with tarfile.open(gold / "huner_splits/splits.tar.gz") as lists:
        text = b" ".join(lists.extractfile(f"{name}.test").read() for name in HUNER_TEST_LISTS).decode()
    return set(re.findall(r"\d{5,}", text))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds gold/, lexicons/ and text/")
    parser.add_argument("out", type=Path)
    arguments = parser.parse_args()
    convert_corpora(arguments.data / "gold", arguments.out / "corpora")
    sample_unlabelled(arguments.data, arguments.out / "corpora")
    convert_lexicons(arguments.data / "lexicons", arguments.out / "lexicons")
