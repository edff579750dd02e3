"""Scores count only where both sides looked, and say what was left out."""

import random

import pytest

from bioner.errors import BionerError
from bioner.formats.corpora import Corpus
from bioner.schema import AnnotatedDocument, Document, Mention
from bioner.scoring.against_gold import Gold, score_annotators
from bioner.scoring.annotation import Annotation, ComparedDocument
from bioner.scoring.evaluation import LeftOut
from bioner.scoring.matching import Criterion
from bioner.scoring.stretches import reaches, seen_by
from bioner.scoring.tables import as_text

TITLE = "Aspirin can provoke asthma."
TEXT = f"{TITLE} Gout, fever and flu were seen."


def found(word, *concept_ids, confidence=None):
    start = TEXT.index(word)
    return Mention(start, start + len(word), word, "disease", None, concept_ids, concept_confidence=confidence)


def scored(gold, annotations):
    """`gold` has each document's text and mentions. `annotations` is None for one that the annotator never saw."""
    documents = [AnnotatedDocument(Document(str(at), text), mentions) for at, (text, mentions) in enumerate(gold)]
    compared = {
        str(at): ComparedDocument(Document(str(at), TEXT), {"A": own} if own else {})
        for at, own in enumerate(annotations)
    }
    return score_annotators(Gold("gold", Corpus(documents), ["disease"]), compared, ["A"], Criterion())


@pytest.mark.parametrize("seed", range(10))
def test_stretches_agree_with_sets_of_offsets(seed):
    generator = random.Random(seed)
    edges = [sorted(generator.sample(range(20), 2 * generator.randrange(4))) for _ in range(3)]
    everyone = [list(zip(own[::2], own[1::2], strict=True)) for own in edges] + [None] * (seed % 2)
    offsets = [
        {at for start, end in ([(0, 20)] if own is None else own) for at in range(start, end)} for own in everyone
    ]
    for least in range(1, 5):
        expected = {at for at in range(20) if sum(at in own for own in offsets) >= least}
        assert {at for at in range(20) if reaches(seen_by(least, everyone), at, at + 1)} == expected


def test_mentions_beyond_the_gold_are_not_false():
    results = scored([(TITLE, [found("asthma")])], [Annotation(["disease"], [found("asthma"), found("flu")])])
    assert results.annotators["A"].micro.precision == 1


def test_gold_beyond_what_the_annotator_saw_is_not_missed():
    only_the_title = Annotation(["disease"], [found("asthma")], [(0, len(TITLE))])
    results = scored([(TEXT, [found("asthma"), found("flu")])], [only_the_title]).annotators["A"]
    assert (results.micro.recall, results.spans_never_seen) == (1, 1)


def test_documents_that_are_left_out_are_counted_by_reason():
    whole, other_text = (TEXT, [found("flu")]), ("Some other paper, on mice.", [Mention(21, 25, "mice", "disease")])
    right, nothing = Annotation(["disease"], [found("flu")]), Annotation(["disease"], [])
    annotations = [right, nothing, None, Annotation(["gene"], []), Annotation(["disease"], [], []), right]
    evaluation = scored([*[whole] * 5, other_text, whole], annotations)
    results = evaluation.annotators["A"]
    assert (results.documents, results.micro.recall) == (2, 0.5)
    assert results.left_out == LeftOut(not_in_store=1, gold_text_differs=1, never_seen=2, import_text_differs=1)
    assert "A is scored on 2 of 7 gold documents. Left out: 1 not in the store, " in as_text(evaluation)
    with pytest.raises(BionerError, match="the store has other texts under its ids"):
        scored([other_text], [right])


def test_concepts_are_scored_once_a_document():
    gold = [found("asthma", "D:1"), found("Gout", "D:1"), found("fever", "D:2", "D:3"), found("flu")]
    mentions = [
        found("asthma", "D:1", confidence=0.95),
        found("Gout", "D:4", confidence=0.25),
        found("fever", "D:3"),
        found("fever and", "D:1", confidence=0.5),
        found("flu"),
    ]
    evaluation = scored([(TEXT, gold)] * 2, [Annotation(["disease"], mentions), Annotation(["disease"], [])])
    assert evaluation.as_json()["annotators"]["A"]["concepts"]["types"]["disease"] == pytest.approx(
        {
            "precision": 2 / 3,
            "recall": 2 / 6,
            "f1": 4 / 9,
            "true_positives": 2,
            "false_positives": 1,
            "false_negatives": 4,
            "linked_spans": 3,
            "right_ids": 2 / 3,
            "calibration_error": (0.05 + 0.25) / 2,
        }
    )
    assert "A: concepts" in as_text(evaluation)
    assert scored([(TEXT, gold)], [Annotation(["disease"], [found("flu")])]).annotators["A"].concepts is None


def test_control_characters_in_a_type_do_not_reach_the_terminal():
    evaluation = scored([(TEXT, [found("flu")])], [Annotation(["disease"], [])])
    types = evaluation.annotators["A"].types
    types["\x1b[2Jdis\x9bease"] = types.pop("disease")
    assert as_text(evaluation).replace("\n", "").isprintable()
