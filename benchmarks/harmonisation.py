"""Each harmonisation method beside each annotator, on BC5CDR and BioRED.

    python -m benchmarks.harmonisation [--part dev]

Reliabilities and IDF come from the scored documents' text and annotations, never from their gold.
"""

import argparse
from pathlib import Path
from statistics import mean

from benchmarks.tables import percent, print_table
from bioner import Tagger
from bioner.annotators.dictionary import PackedDictionary
from bioner.formats.corpora import Corpus
from bioner.schema import ENTITY_TYPES
from bioner.scoring.against_gold import Annotation, ComparedDocument, Gold, tally_against
from bioner.scoring.idf import DocumentFrequencies
from bioner.scoring.matching import Criterion
from bioner.settings_files import load_settings
from bioner.silver import METHODS
from bioner.silver.ballots import ballots_of
from bioner.silver.learned import Reliability
from bioner.silver.methods import Harmoniser
from bioner.training.recipe import Recipe
from bioner.training.splits import SplitCorpus, load_splits

LEXICONS = {
    "chemical": "mesh-chemicals.tsv",
    "disease": "medic.tsv.gz",
    "gene": "human.gene_info.gz",
    "species": "taxa.tsv.gz",
    "cell_line": "cellosaurus.tsv.gz",
}


def scores_on(corpus: SplitCorpus, part: str, taggers: dict[str, Tagger]) -> dict[str, float]:
    annotated = getattr(corpus, part)
    gold = Gold(corpus.recipe.name, Corpus(annotated), [name for name in ENTITY_TYPES if name in corpus.entity_types])
    documents = [entry.document for entry in annotated]
    found = {name: tagger.tag_documents(documents) for name, tagger in taggers.items()}
    frequencies = DocumentFrequencies.of(document.text for document in documents)

    def judged_by(names: list[str]) -> dict[str, ComparedDocument]:
        return {
            document.doc_id: ComparedDocument(
                document, {name: Annotation(taggers[name].entity_types, found[name][at]) for name in names}
            )
            for at, document in enumerate(documents)
        }

    alone = {
        name: tally.micro().f1 for name, tally in tally_against(gold, judged_by(list(taggers)), Criterion())[0].items()
    }
    scores = dict(alone)
    for group, names in {"all": list(alone), "without the best": sorted(alone, key=alone.get)[:-1]}.items():
        compared = judged_by(names)
        ballots = (
            ballot for document, annotations in compared.values() for ballot in ballots_of(document.text, annotations)
        )
        reliability = Reliability.fit(ballots)
        scores[f"{group}: the annotators' mean"] = mean(alone[name] for name in names)
        for method in METHODS:
            scores[f"{group}: {method}"] = Harmoniser(method, None, None, reliability, frequencies).score(
                compared, gold
            )
    return scores


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", choices=["dev", "test"], default="test")
    parser.add_argument("--models", nargs="+", type=Path, default=[Path("bundled"), Path("build/models/feature-crf")])
    arguments = parser.parse_args()
    dictionary = PackedDictionary.read((name, Path("build/lexicons", file)) for name, file in LEXICONS.items())
    taggers = {path.name: Tagger.load(path, precision="fp32") for path in arguments.models}
    taggers["dictionary"] = Tagger(dictionary.load(), dictionary.entity_types)
    corpora = load_splits(load_settings(Path("conf/recipes/development.toml"), Recipe))[0]
    columns = {
        corpus.recipe.name: scores_on(corpus, arguments.part, taggers)
        for corpus in corpora
        if corpus.recipe.name in ("bc5cdr", "biored")
    }
    print_table(
        [f"F1 on {arguments.part}", *columns],
        ([row, *(percent(own[row]) for own in columns.values())] for row in columns["bc5cdr"]),
    )
