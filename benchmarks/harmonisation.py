"""Each harmonisation method beside each annotator, on BC5CDR and BioRED.

    python -m benchmarks.harmonisation [--part dev --models build/models/voter-lstm ...]

Weights and IDF come from the scored documents' text and annotations, never from their gold.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

from benchmarks.tables import percent, print_table
from bioner import Tagger
from bioner.annotators.dictionary import PackedDictionary
from bioner.annotators.models import pack_model
from bioner.formats.corpora import load_corpus
from bioner.schema import ENTITY_TYPES
from bioner.scoring.against_gold import Gold, tally_against
from bioner.scoring.annotation import Annotation, ComparedDocument
from bioner.scoring.idf import DocumentFrequencies
from bioner.scoring.matching import Criterion
from bioner.scoring.tally import Tally
from bioner.silver import METHODS
from bioner.silver.ballots import ballots_of
from bioner.silver.learned import Reliability
from bioner.silver.methods import Harmoniser

CORPORA = ("bc5cdr", "biored")
MODELS = [Path("bundled"), Path("build/models/voter-crf"), Path("build/models/voter-memory")]
LEXICONS = {
    "chemical": "mesh-chemicals.tsv",
    "disease": "medic.tsv.gz",
    "gene": "human.gene_info.gz",
    "species": "taxa.tsv.gz",
    "cell_line": "cellosaurus.tsv.gz",
}


def tallies_on(path: Path, taggers: dict[str, Tagger]) -> Iterator[tuple[str, Tally]]:
    """The first tagger is the strongest, and the last is the dictionary."""
    corpus = load_corpus([path])
    gold = Gold(path.name, corpus, [name for name in ENTITY_TYPES if name in corpus.entity_types])
    documents = [annotated.document for annotated in corpus.documents]
    annotations = {
        name: [Annotation(tagger.entity_types, mentions) for mentions in tagger.tag_documents(documents)]
        for name, tagger in taggers.items()
    }

    def tally_of(found: list[Annotation]) -> Tally:
        pairs = zip(documents, found, strict=True)
        compared = {document.doc_id: ComparedDocument(document, {"": own}) for document, own in pairs}
        return tally_against(gold, compared, Criterion()).tallies[""]

    yield from ((name, tally_of(found)) for name, found in annotations.items())
    names, texts = list(taggers), [document.text for document in documents]
    frequencies = DocumentFrequencies.of(texts)
    runs = [("all", names, method) for method in METHODS]
    runs += [(f"without {name}", [other for other in names if other != name], "learned") for name in names[:-1]]
    runs += [(f"{names[0]} and {names[-1]}", [names[0], names[-1]], "learned")]
    for label, voters, method in runs:
        votes = [(text, {name: annotations[name][index] for name in voters}) for index, text in enumerate(texts)]
        reliability = Reliability.fit(ballot for vote in votes for ballot in ballots_of(*vote))
        harmoniser = Harmoniser(method, reliability=reliability, frequencies=frequencies)
        yield f"{method}: {label}", tally_of([harmoniser.merge(*vote) for vote in votes])


def cells_of(tally: Tally) -> list[str]:
    error = tally.calibration_error()
    return [percent(tally.micro().f1), "" if error is None else f"{error:.3f}"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", choices=["dev", "test"], default="test")
    parser.add_argument("--models", nargs="+", type=Path, default=MODELS, help="the strongest first")
    arguments = parser.parse_args()
    dictionary = PackedDictionary.read((name, Path("build/lexicons", file)) for name, file in LEXICONS.items())
    packed = {path.name: pack_model(path) for path in arguments.models} | {"dictionary": dictionary}
    # Without a linker, as only spans are scored.
    taggers = {name: Tagger(own.load(), own.entity_types) for name, own in packed.items()}
    columns = [
        dict(tallies_on(Path(f"build/corpora/{name}.{arguments.part}.pubtator.gz"), taggers)) for name in CORPORA
    ]
    print_table(
        [arguments.part, *(f"{name} {figure}" for name in CORPORA for figure in ("F1", "calibration error"))],
        ([row, *(cell for column in columns for cell in cells_of(column[row]))] for row in columns[0]),
    )
