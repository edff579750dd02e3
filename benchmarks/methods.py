"""Part of `make accuracy`: the paper's two methods on the same data, and models for one corpus, from build/models."""

import logging
from collections import defaultdict
from pathlib import Path
from statistics import mean

from benchmarks.accuracy import corpora_of, scored
from benchmarks.tables import percent, print_table
from bioner.training.splits import SplitCorpus

MODELS = Path("build/models")
# Habibi et al. 2017, table 3a: mean F1 over each type's corpora, for the feature CRF and the LSTM-CRF.
PAPER = {
    "chemical": (82.3, 83.7),
    "disease": (77.6, 80.1),
    "gene": (78.2, 80.6),
    "species": (82.1, 83.6),
    "cell_line": (67.0, 77.2),
}


def by_corpus(corpora: list[SplitCorpus]) -> None:
    # miRNA's licence forbids commercial use, so it has models of its own.
    mirna = corpora_of("mirna")
    columns = [
        scored(corpora, MODELS / "feature-crf") | scored(mirna, MODELS / "mirna-feature-crf"),
        scored(corpora, MODELS / "development") | scored(mirna, MODELS / "mirna"),
    ]
    rows, of_type = [], defaultdict(list)
    for corpus in [*corpora, *mirna]:
        for entity_type in corpus.entity_types:
            scores = [column[corpus.recipe.name].types[entity_type].score.f1 for column in columns]
            rows.append([corpus.recipe.name, entity_type, *map(percent, scores)])
            of_type[entity_type] += [scores] if corpus.train else []
    print_table(["Corpus", "Type", "Feature CRF", "LSTM-CRF"], rows)
    averages = [
        [name, len(of_type[name]), *(percent(mean(own)) for own in zip(*of_type[name], strict=True)), *PAPER[name]]
        for name in PAPER
    ]
    print_table(["Type", "Corpora", "Feature CRF", "LSTM-CRF", "The paper's CRF", "The paper's LSTM-CRF"], averages)


def models_for_one_corpus() -> None:
    rows = []
    for model, name, entity_type in [
        ("jnlpba", "jnlpba", "gene"),
        ("s800", "s800", "species"),
        ("ncbi-word2vec", "ncbi_disease", "disease"),
        ("ncbi-fasttext", "ncbi_disease", "disease"),
    ]:
        counts = scored(corpora_of(model), MODELS / model)[name].types[entity_type]
        rows.append([f"`{model}.toml`", name, entity_type, percent(counts.score.f1)])
    print_table(["Recipe", "Corpus", "Type", "F1"], rows)


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    by_corpus(corpora_of("development"))
    models_for_one_corpus()
