"""How right the concept ids are, from raw text: with the model's own alias table, and with terminologies.

    python -m benchmarks.linking [--model DIR] [--terminologies DIR] [--part dev]

F1 is over distinct (document, id) pairs. The bundled alias table has learnt from the dev parts, so to choose settings,
train one whose recipe has them under `held_out`.
"""

import argparse
from pathlib import Path

from benchmarks.tables import percent, print_table
from bioner import Tagger
from bioner.formats.corpora import load_corpus
from bioner.scoring.concepts import ConceptTally

CORPORA = Path("build/linking")
TYPES = {
    "biored": ("gene", "disease", "chemical", "species", "cell_line"),
    "bc5cdr": ("chemical", "disease"),
    "nlm_gene": ("gene",),
    "biored_bc8": ("gene", "disease", "chemical", "species", "cell_line"),
}


def scores(tagger: Tagger, corpus: Path, entity_types: tuple[str, ...]) -> list[tuple[str, str, str]]:
    """For each type: F1, the share of right ids on right spans, and the calibration error there."""
    gold = load_corpus([corpus]).documents
    tallies = {entity_type: ConceptTally() for entity_type in entity_types}
    for annotated, found in zip(gold, tagger.tag_documents([own.document for own in gold]), strict=True):
        for entity_type, tally in tallies.items():
            # BioRED gives a few genes an id of MeSH.
            prefix = "NCBIGene:" if entity_type == "gene" else ""
            expected = [
                mention._replace(concept_ids=tuple(own for own in mention.concept_ids if own.startswith(prefix)))
                for mention in annotated.mentions
                if mention.entity_type == entity_type
            ]
            tally.add_document([mention for mention in found if mention.entity_type == entity_type], expected)
    results = (tally.scores() for tally in tallies.values())
    return [(percent(own.f1), percent(own.right_ids or 0), f"{own.calibration_error or 0:.3f}") for own in results]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path)
    parser.add_argument("--terminologies", type=Path, default=Path("build/terminologies"))
    parser.add_argument("--part", choices=["dev", "test"], default="test")
    arguments = parser.parse_args()
    taggers = [Tagger.load(arguments.model, link=link) for link in (None, arguments.terminologies)]
    rows = []
    for name, entity_types in TYPES.items():
        if (corpus := CORPORA / f"{name}.{arguments.part}.jsonl").exists():
            alone, with_terminologies = (scores(tagger, corpus, entity_types) for tagger in taggers)
            for entity_type, first, second in zip(entity_types, alone, with_terminologies, strict=True):
                rows.append([name, entity_type, *map(" / ".join, zip(first, second, strict=True))])
    print("Each cell: the model alone / with terminologies")
    print_table([arguments.part, "Type", "F1", "Ids right, on right spans", "Calibration error"], rows)
