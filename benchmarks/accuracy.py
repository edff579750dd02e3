"""Part of `make accuracy`: the bundled model's tables of docs/accuracy.md. All scores are on test parts."""

import logging
from functools import partial
from pathlib import Path
from statistics import mean

from benchmarks.tables import percent, print_table
from bioner import Tagger
from bioner.annotators.models import pack_model
from bioner.formats.corpora import Corpus, load_corpus
from bioner.model.folder import BUNDLED
from bioner.scoring.against_gold import Gold, score_tagger, seen_in
from bioner.scoring.evaluation import AnnotatorResults
from bioner.scoring.tally import Tally
from bioner.text.sentences import sentence_spans
from bioner.text.tokens import token_spans
from bioner.training.checks import tally_on
from bioner.training.recipe import read_recipe
from bioner.training.splits import SplitCorpus, load_splits

MAIN_CORPORA = ("biored_bc8", "biored", "bc5cdr", "nlm_gene", "nlm_chem")


def corpora_of(recipe: str) -> list[SplitCorpus]:
    return [corpus for corpus in load_splits(read_recipe(Path(f"conf/recipes/{recipe}.toml")))[0] if corpus.test]


def scored(corpora: list[SplitCorpus], folder: Path) -> dict[str, Tally]:
    tallies = tally_on(corpora, "test", partial(pack_model, folder, precision="fp32"))
    return {corpus.recipe.name: tally for corpus, tally in zip(corpora, tallies, strict=True)}


def results_on(gold: Gold, heads: str | None = None) -> AnnotatorResults:
    packed = pack_model(BUNDLED, heads, precision="fp32")
    return score_tagger(gold, Tagger(packed.load(), packed.entity_types), "model").annotators["model"]


def main_corpora(by_name: dict[str, SplitCorpus]) -> None:
    seen = seen_in(annotated for corpus in by_name.values() for annotated in corpus.train)
    by_type, details = [], []
    for corpus in map(by_name.__getitem__, MAIN_CORPORA):
        name = corpus.recipe.name
        results = results_on(Gold(name, Corpus(corpus.test), corpus.entity_types, seen=seen))
        micro, scores = results.micro, dict(results.types)
        if name == "biored":
            five_types = [entity_type for entity_type in corpus.entity_types if entity_type != "variant"]
            scores["all but variant"] = results_on(Gold(name, Corpus(corpus.test), five_types)).micro
        if len(scores) > 1:
            scores["all"] = micro
        by_type += [
            [name, entity_type, *map(percent, (own.precision, own.recall, own.f1))]
            for entity_type, own in scores.items()
        ]
        shares = [micro.single_token_f1, micro.multi_token_f1, micro.unseen_recall, reachable(corpus)]
        interval = "-".join(map(percent, micro.f1_interval))
        details.append([name, interval, *map(percent, shares), f"{micro.calibration_error:.3f}"])
    print_table(["Corpus", "Type", "Precision", "Recall", "F1"], by_type)
    header = ["Corpus", "F1, 95% interval", "F1 single", "F1 multi", "Unseen recall", "Reachable", "Calibration error"]
    print_table(header, details)


def reachable(corpus: SplitCorpus) -> float:
    """The share of gold mentions that lie on token boundaries and within one sentence."""
    results = []
    for annotated in corpus.test:
        text = annotated.document.text
        starts, ends = map(set, zip(*token_spans(text), strict=True))
        breaks = [start for start, _ in sentence_spans(text, annotated.document.passage_starts)]
        results += [
            start in starts and end in ends and not any(start < at < end for at in breaks)
            for start, end in ((found.start_char, found.end_char) for found in annotated.mentions)
        ]
    return mean(results)


def other_settings(by_name: dict[str, SplitCorpus]) -> None:
    alternatives = load_corpus([Path("build/corpora/bc2gm_alternatives.test.jsonl")])
    lenient = results_on(Gold("bc2gm", Corpus(by_name["bc2gm"].test), ["gene"], alternatives), "bc2gm")
    rows = [["BC2GM with its alternative boundaries, own head", percent(lenient.micro.f1)]]
    craft = results_on(Gold("craft", Corpus(by_name["craft"].test), by_name["craft"].entity_types))
    rows += [[f"CRAFT {name}, default head", percent(scores.f1)] for name, scores in craft.types.items()]
    print_table(["Setting", "F1"], rows)


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    # This recipe has all the bundled model's gold corpora, and none of its model-labelled text.
    everything = {corpus.recipe.name: corpus for corpus in corpora_of("adapted")}
    main_corpora(everything)
    other_settings(everything)
