"""`make accuracy`: the tables of docs/accuracy.md, from the models under build/models. All scores are on test parts."""

import logging
from collections import defaultdict
from functools import partial
from pathlib import Path
from statistics import mean
from typing import Any

from benchmarks.tables import percent, print_table
from bioner import Tagger
from bioner.annotators.models import pack_model
from bioner.formats.corpora import Corpus, load_corpus
from bioner.scoring.against_gold import Gold, evaluate_tagger, seen_in
from bioner.scoring.tally import Tally
from bioner.settings_files import load_settings
from bioner.text.sentences import sentence_spans
from bioner.text.tokens import token_spans
from bioner.training.checks import tally_on
from bioner.training.recipe import Recipe
from bioner.training.splits import SplitCorpus, load_splits

MODELS = Path("build/models")
# Habibi et al. 2017, table 3a: mean F1 over each type's corpora, for the feature CRF and the LSTM-CRF.
PAPER = {
    "chemical": (82.3, 83.7),
    "disease": (77.6, 80.1),
    "gene": (78.2, 80.6),
    "species": (82.1, 83.6),
    "cell_line": (67.0, 77.2),
}


def corpora_of(recipe: str) -> list[SplitCorpus]:
    return [
        corpus for corpus in load_splits(load_settings(Path(f"conf/recipes/{recipe}.toml"), Recipe))[0] if corpus.test
    ]


def scored(corpora: list[SplitCorpus], model: str) -> dict[str, Tally]:
    folder = MODELS / model if model != "bundled" else None
    tallies = tally_on(corpora, "test", partial(pack_model, folder, precision="fp32"))
    return {corpus.recipe.name: tally for corpus, tally in zip(corpora, tallies, strict=True)}


def bundled_results(gold: Gold, heads: str | None = None) -> dict[str, Any]:
    return evaluate_tagger(gold, Tagger.load(heads=heads, precision="fp32"), "model")["annotators"]["model"]


def by_corpus(corpora: list[SplitCorpus]) -> None:
    # miRNA's licence forbids commercial use, so it has models of its own.
    mirna = corpora_of("mirna")
    columns = [
        scored(corpora, "feature-crf") | scored(mirna, "mirna-feature-crf"),
        scored(corpora, "development") | scored(mirna, "mirna"),
        scored(corpora, "bundled"),
    ]
    rows, of_type = [], defaultdict(list)
    for corpus in [*corpora, *mirna]:
        name, heads = (
            corpus.recipe.name,
            "unseen corpus" if not corpus.train else "own" if corpus.scoring_heads else "default",
        )
        for entity_type in corpus.entity_types:
            scores = [column[name].types[entity_type].score.f1 for column in columns if name in column]
            rows.append([name, heads, entity_type, *map(percent, scores), *["-"] * (len(columns) - len(scores))])
            of_type[entity_type] += [scores[:2]] if corpus.train else []
        if name == "biored":
            rows.append([name, heads, "all five, micro", *(percent(column[name].micro().f1) for column in columns)])
    print_table(["Corpus", "Heads", "Type", "Feature CRF", "LSTM-CRF", "Bundled"], rows)
    averages = [
        [name, len(of_type[name]), *(percent(mean(own)) for own in zip(*of_type[name], strict=True)), *PAPER[name]]
        for name in PAPER
    ]
    print_table(["Type", "Corpora", "Feature CRF", "LSTM-CRF", "The paper's CRF", "The paper's LSTM-CRF"], averages)


def in_detail(corpora: list[SplitCorpus]) -> None:
    rows = []
    trained = [annotated for corpus in corpora for annotated in (*corpus.train, *corpus.dev)]
    seen = seen_in(trained)
    for corpus in (corpus for corpus in corpora if corpus.recipe.name in ("bc5cdr", "biored", "nlm_gene")):
        gold = Gold(corpus.recipe.name, Corpus(corpus.test), corpus.entity_types, seen=seen)
        micro = bundled_results(gold)["micro"]
        shares = [micro[key] for key in ("precision", "recall", "single_token_f1", "multi_token_f1", "unseen_recall")]
        interval = "-".join(map(percent, micro["f1_interval"]))
        rows.append(
            [gold.name, interval, *map(percent, [*shares, reachable(corpus)]), f"{micro['calibration_error']:.3f}"]
        )
    header = [
        "Corpus",
        "F1, 95% interval",
        "Precision",
        "Recall",
        "F1 single",
        "F1 multi",
        "Unseen recall",
        "Reachable",
        "Calibration error",
    ]
    print_table(header, rows)


def reachable(corpus: SplitCorpus) -> float:
    """The share of gold mentions that lie on token boundaries and within one sentence."""
    results = []
    for annotated in corpus.test:
        text = annotated.document.text
        starts, ends = map(set, zip(*token_spans(text), strict=True))
        breaks = [start for start, _ in sentence_spans(text, annotated.document.passage_starts)]
        results += [
            start in starts and end in ends and not any(start < at < end for at in breaks)
            for start, end, *_ in annotated.mentions
        ]
    return mean(results)


def other_settings(corpora: list[SplitCorpus]) -> None:
    by_name = {corpus.recipe.name: corpus for corpus in corpora}
    alternatives = load_corpus([Path("build/corpora/bc2gm_alternatives.test.jsonl")])
    gold = Gold("bc2gm", Corpus(by_name["bc2gm"].test), ["gene"], alternatives)
    lenient = bundled_results(gold, "bc2gm")["micro"]["f1"]
    rows = [["BC2GM with its alternative boundaries, bundled model, own head", percent(lenient)]]
    for name, entity_type in (("jnlpba", "gene"), ("s800", "species")):
        own = scored(corpora_of(name), name)[name].types[entity_type].score.f1
        rows.append([f"{name} {entity_type}, a model of its own", percent(own)])
    craft = by_name["craft"]
    results = bundled_results(Gold("craft", Corpus(craft.test), craft.entity_types))
    rows += [
        [f"CRAFT {name}, bundled model, default head", percent(scores["f1"])]
        for name, scores in results["types"].items()
    ]
    for model, vectors in (
        ("ncbi-word2vec", "word2vec on all the text"),
        ("ncbi-fasttext", "fastText on 20,000 abstracts"),
    ):
        rows.append(
            [f"NCBI Disease alone, {vectors}", percent(scored(corpora_of(model), model)["ncbi_disease"].micro().f1)]
        )
    print_table(["Setting", "F1"], rows)


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    everything = corpora_of("development")
    for table in (by_corpus, in_detail, other_settings):
        table(everything)
