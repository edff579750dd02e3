import random

import pytest

from bioner.schema import Mention
from bioner.scoring.against_gold import Annotation
from bioner.scoring.idf import DocumentFrequencies
from bioner.silver import METHODS
from bioner.silver.ballots import ballots_of
from bioner.silver.learned import Reliability
from bioner.silver.methods import Harmoniser

TEXT = "the acute renal failure of IL2 IL4 X"
FREQUENCIES = DocumentFrequencies.of([TEXT, *["the end of it"] * 8, "no article"])


def says(*strings, concept_ids=(), types=("disease",)):
    return Annotation(
        types,
        [Mention(TEXT.index(one), TEXT.index(one) + len(one), one, types[0], None, concept_ids) for one in strings],
    )


def merged(harmoniser, *annotations):
    return harmoniser.merge(TEXT, dict(zip("ABCD", annotations, strict=False))).mentions


@pytest.mark.parametrize(
    ("harmoniser", "votes", "expected"),
    [
        (Harmoniser("exact"), [["failure"], ["failure", "X"], ["renal failure"]], [("failure", "AB")]),
        (Harmoniser("nested"), [["acute renal failure"], ["renal failure"], []], [("renal failure", "AB")]),
        (Harmoniser("cos98", frequencies=FREQUENCIES), [["the acute"], ["acute"], ["acute renal"]], [("acute", "AB")]),
        (
            Harmoniser("centroid", 3, 2),
            [["acute renal failure"], ["renal failure"], ["renal failure"], ["failure"]],
            [("renal failure", "ABCD")],
        ),
        (
            Harmoniser("centroid", 3, 1),
            [["acute renal failure"], ["renal failure"], ["renal failure"], ["failure"]],
            [("acute renal failure", "ABCD")],
        ),
        (Harmoniser("centroid"), [["IL2", "IL4"], ["IL2", "IL4"], ["IL2 IL4"]], [("IL2", "ABC"), ("IL4", "ABC")]),
        (Harmoniser("centroid"), [["X"], ["X"], ["IL4 X"]], [("X", "AB")]),
    ],
)
def test_votes(harmoniser, votes, expected):
    found = merged(harmoniser, *(says(*strings) for strings in votes))
    assert [(mention.mention, "".join(mention.voters)) for mention in found] == expected
    assert [mention.confidence for mention in found] == [len(voters) / len(votes) for _, voters in expected]


@pytest.mark.parametrize("method", METHODS)
def test_an_annotator_that_did_not_look_abstains(method):
    harmoniser = Harmoniser(method, reliability=Reliability({}), frequencies=FREQUENCIES)
    assert [
        mention.mention for mention in merged(harmoniser, says("failure"), says(types=["gene"]), says(types=["gene"]))
    ] == ["failure"]
    assert merged(harmoniser, says("failure"), says(), says()) == []


def test_concept_ids_are_voted():
    annotations = [says("failure", concept_ids=ids) for ids in [("D:2",), ("D:1", "D:2"), ()]]
    assert merged(Harmoniser("exact"), *annotations)[0].concept_ids == ("D:2",)


def simulated(seed, documents=150):
    """A strong annotator with honest confidences, and two weak ones without."""
    generator, corpus = random.Random(seed), []
    for _ in range(documents):
        chances = generator.choices([0.99, 0.8, 0.55, 0.02], [4, 1, 1, 4], k=20)
        truth = {at for at, chance in enumerate(chances) if generator.random() < chance}
        found = {"strong": {at: chance for at, chance in enumerate(chances) if chance > 0.5}}
        for name in ("weak", "weaker"):
            found[name] = {at: None for at in range(20) if generator.random() < (0.55 if at in truth else 0.1)}
        annotations = {
            name: Annotation(["gene"], [Mention(2 * at, 2 * at + 1, "x", "gene", own[at]) for at in own])
            for name, own in found.items()
        }
        corpus.append((truth, annotations))
    return corpus


def fitted(corpus):
    return Reliability.fit(ballot for _, annotations in corpus for ballot in ballots_of("x " * 20, annotations))


def test_learning_beats_a_majority_and_the_best_annotator():
    corpus = simulated(0)

    def errors(annotate):
        return sum(
            len(truth ^ {mention.start_char // 2 for mention in annotate(annotations).mentions})
            for truth, annotations in corpus
        )

    learned = Harmoniser.from_json(Harmoniser("learned", reliability=fitted(corpus)).as_json())
    best, majority = (
        errors(lambda annotations: annotations["strong"]),
        errors(lambda annotations: Harmoniser("exact").merge("x " * 20, annotations)),
    )
    assert errors(lambda annotations: learned.merge("x " * 20, annotations)) < best < majority


@pytest.mark.parametrize("method", METHODS)
def test_the_order_of_annotators_plays_no_part(method):
    generator = random.Random(1)
    for _ in range(40):
        words = TEXT.split()
        starts = {name: generator.sample(range(len(words)), 3) for name in "ABCD"}
        annotations = {
            name: says(*(" ".join(words[at : at + generator.randint(1, 3)]) for at in own))
            for name, own in starts.items()
        }
        results = []
        for order in (annotations, dict(reversed(annotations.items()))):
            reliability = Reliability.fit(ballots_of(TEXT, order))
            results.append(
                Harmoniser(method, reliability=reliability, frequencies=FREQUENCIES).merge(TEXT, order).mentions
            )
        assert results[0] == results[1]
        assert all(TEXT[start:end] == mention for start, end, mention, *_ in results[0])
