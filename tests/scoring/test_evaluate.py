import json
import random

import pytest
from seqeval.metrics import classification_report
from seqeval.scheme import IOB2, IOBES

from bioner.schema import Mention
from bioner.scoring.idf import DocumentFrequencies
from bioner.scoring.matching import Criterion, pair_up
from tests.support.records import article, pubmed, pubtator, save

TEXT = "the acute renal failure"


def span(mention, *concept_ids):
    return Mention(TEXT.index(mention), TEXT.index(mention) + len(mention), mention, "disease", None, concept_ids)


@pytest.mark.parametrize(
    ("found", "matches"),
    [
        (span("acute renal failure", "D:1"), {"exact", "nested", "overlap", "cos98", "concept"}),
        (span("acute renal failure", "D:2", "D:1"), {"exact", "nested", "overlap", "cos98"}),
        (span("the acute renal failure", "D:1"), {"nested", "overlap", "cos98"}),
        (span("renal failure"), {"overlap"}),
        (span("the"), set()),
    ],
)
def test_criteria(found, matches):
    frequencies = DocumentFrequencies.of([TEXT, *["the end"] * 8, "no article"])
    names = ("exact", "nested", "overlap", "cos98", "concept")
    assert {
        name for name in names if pair_up([found], [span("acute renal failure", "D:1")], Criterion(name, frequencies))
    } == matches


def test_a_gold_mention_is_matched_once():
    assert pair_up([span("acute"), span("renal failure")], [span(TEXT)], Criterion("overlap")) == {1: 0}


@pytest.fixture
def evaluate(bioner, tmp_path):
    def call(*arguments):
        status, out, errors = bioner("evaluate", "--store", tmp_path / "store", "--json", *arguments)
        assert status == 0, errors
        return json.loads(out)

    return call


@pytest.mark.parametrize(("scheme", "prefixes"), [(IOB2, "BI"), (IOBES, "BIES")])
def test_agrees_with_seqeval_in_strict_mode(bioner, evaluate, tmp_path, scheme, prefixes):
    generator = random.Random(0)
    tags = ["O"] * 4 + [f"{prefix}-{label}" for prefix in prefixes for label in ("gene", "disease")]
    gold = [generator.choices(tags, k=12) for _ in range(60)]
    system = [[tag if generator.random() < 0.8 else generator.choice(tags) for tag in sentence] for sentence in gold]
    for name, sentences in (("gold", gold), ("system", system)):
        save(
            tmp_path / name,
            "\n".join(
                "".join(f"w{row}x{at}\t{tag}\n" for at, tag in enumerate(own)) for row, own in enumerate(sentences)
            ),
        )
    bioner("ingest", tmp_path / "gold", "--store", tmp_path / "store")
    bioner("import", tmp_path / "system", "--store", tmp_path / "store", "--annotator", "system")
    ours = evaluate("--annotator", "system", "--gold", tmp_path / "gold")["annotators"]["system"]
    theirs = classification_report(gold, system, mode="strict", scheme=scheme, output_dict=True)
    for row, name in [(ours["types"]["gene"], "gene"), (ours["micro"], "micro avg"), (ours["macro"], "macro avg")]:
        assert [row[key] for key in ("precision", "recall", "f1")] == pytest.approx(
            [theirs[name][key] for key in ("precision", "recall", "f1-score")]
        )
        assert row["f1_interval"][0] < row["f1"] < row["f1_interval"][1]


@pytest.fixture
def store(bioner, tmp_path):
    """Two systems on a store whose text lacks the gold's section label, and has a translation that the gold lacks."""
    other = "<OtherAbstract><AbstractText>Un texto muy diferente sobre el asma.</AbstractText></OtherAbstract>"
    abstract = "Severe asthma and fever followed TNF."
    source = save(
        tmp_path / "in.xml", pubmed(article(1, "A case of flu.", abstract, beside=other), article(2, "Gout."))
    )
    bioner("ingest", source, "--store", tmp_path / "store")
    text = f"A case of flu. {abstract} Un texto muy diferente sobre el asma."
    systems = {"one": {"flu": 0.95, "asthma": 0.15, "fever": 0.85, "asma": 0.5}, "two": {"asthma": 0.5, "case": 0.5}}
    for name, found in systems.items():
        mentions = [
            {
                "start_char": text.index(word),
                "end_char": text.index(word) + len(word),
                "entity_type": "disease",
                "confidence": chance,
            }
            for word, chance in found.items()
        ]
        gene = {"start_char": text.index("TNF"), "end_char": text.index("TNF") + 3, "entity_type": "gene"}
        file = save(tmp_path / f"{name}.jsonl", json.dumps({"id": 1, "text": text, "mentions": [*mentions, gene]}))
        bioner("import", file, "--store", tmp_path / "store", "--annotator", name)
    gold = [(word, "Disease") for word in ("flu", "ILLNESS", "Severe asthma", "fever")]
    save(
        tmp_path / "gold", pubtator(1, "A case of flu.", f"ILLNESS: {abstract}", *gold) + pubtator(3, "Elsewhere.", "")
    )


def test_only_what_the_gold_covers_is_scored(store, evaluate, tmp_path):
    training = save(tmp_path / "train", pubtator(9, "FLU again", "", ("FLU", "Disease")))
    evaluation = evaluate("--annotator", "one,two", "--gold", tmp_path / "gold", "--trained-on", training)
    assert evaluation["counts"] == {
        "documents": 1,
        "gold_documents_missing": 1,
        "gold_spans_unplaced": 1,
        "gold_spans_faulty": 0,
    }
    assert list(evaluation["annotators"]["one"]["types"]) == ["disease"]
    expected = {
        "true_positives": 2,
        "false_positives": 1,
        "false_negatives": 1,
        "single_token_f1": 0.8,
        "multi_token_f1": 0.0,
        "mean_false_positive_length": 6,
        "mean_false_negative_length": 12,
        "unseen_recall": 0.5,
        "calibration_error": (0.05 + 0.15 + 0.15) / 3,
    }
    assert {key: evaluation["annotators"]["one"]["micro"][key] for key in expected} == pytest.approx(expected)
    assert evaluation["error_overlap"]["false_positives"] == {"one": 1, "two": 2, "one & two": 1}


def test_alternative_boundaries(store, evaluate, tmp_path):
    alternatives = save(
        tmp_path / "other",
        pubtator(1, "A case of flu.", "Severe asthma and fever followed TNF.", ("asthma", "Disease")),
    )
    assert (
        evaluate("--annotator", "one", "--gold", tmp_path / "gold", "--alternatives", alternatives)["annotators"][
            "one"
        ]["micro"]["f1"]
        == 1
    )


def test_against_another_set(store, evaluate, bioner, tmp_path):
    evaluation = evaluate("--annotator", "one", "--against", "two", "--match", "cos98")
    assert (evaluation["counts"], evaluation["agreement"]) == (
        {"documents": 1},
        {"one": {"two": 0.5}, "two": {"one": 0.5}},
    )
    assert (
        "agreement (F1)"
        in bioner("evaluate", "--store", tmp_path / "store", "--annotator", "one", "--against", "two").out
    )


def test_no_shared_document_is_an_error(store, bioner, tmp_path):
    gold = save(tmp_path / "gold", pubtator(3, "Flu.", "", ("Flu", "Disease")))
    status, _, errors = bioner("evaluate", "--store", tmp_path / "store", "--annotator", "one", "--gold", gold)
    assert (status, "none of its documents" in errors) == (1, True)


def test_gold_without_a_usable_record_is_an_error(store, bioner, tmp_path):
    gold = save(tmp_path / "gold.jsonl", '{"id": null, "text": "Flu.", "mentions": []}')
    status, _, errors = bioner("evaluate", "--store", tmp_path / "store", "--annotator", "one", "--gold", gold)
    assert (status, f"bioner: {gold}:1: " in errors) == (1, True)


def test_dropping_the_least_confident(bioner, evaluate, tmp_path):
    def save_mentions(name, places):
        mentions = [
            {"start_char": 2 * at, "end_char": 2 * at + 1, "entity_type": "gene", "confidence": at / 20}
            for at in places
        ]
        return save(tmp_path / name, json.dumps({"id": "a", "text": "x " * 20, "mentions": mentions}))

    bioner("ingest", gold := save_mentions("gold", [1, *range(3, 20)]), "--store", tmp_path / "store")
    bioner("import", save_mentions("system", range(20)), "--store", tmp_path / "store", "--annotator", "system")
    rows = evaluate("--annotator", "system", "--gold", gold)["annotators"]["system"]["micro"]["without_least_confident"]
    assert [(row["precision"], row["recall"]) for row in rows] == [(18 / 19, 1), (17 / 18, 17 / 18), (1, 17 / 18)]
