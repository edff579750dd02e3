import json
import random
from dataclasses import replace

import pytest

from bioner.schema import Mention
from bioner.scoring.annotation import Annotation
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


@pytest.mark.parametrize("method", METHODS)
def test_an_annotator_abstains_on_a_stretch_that_it_never_saw(method):
    harmoniser = Harmoniser(method, reliability=Reliability({}), frequencies=FREQUENCIES)
    only_the_start = replace(says(), stretches=[(0, TEXT.index(" of"))])
    found = merged(harmoniser, says("failure", "IL4"), only_the_start, only_the_start)
    assert [(mention.mention, mention.voters) for mention in found] == [("IL4", ("A",))]


@pytest.mark.parametrize("method", ["exact", "nested", "centroid"])
def test_two_votes_need_two_voters(method):
    annotations = {
        "A": says("failure", "IL4", types=("disease", "gene", "species")),
        "B": replace(says("failure", types=("disease", "gene")), stretches=[(0, 23)], stretches_by_type={"gene": None}),
    }
    silver = Harmoniser(method, votes=2).merge(TEXT, annotations)
    assert [mention.mention for mention in silver.mentions] == ["failure"]
    assert {name: silver.stretches_for(name) for name in silver.entity_types} == {"disease": [(0, 23)], "gene": None}
    assert not Harmoniser(method, votes=2).merge(TEXT, {"A": annotations["A"]}).entity_types


def test_a_lone_voter_keeps_its_own_confidence():
    doubtful = Annotation(["disease"], [says("failure").mentions[0]._replace(confidence=0.6)])
    assert [mention.confidence for mention in merged(Harmoniser("exact"), doubtful)] == [0.6]


@pytest.mark.parametrize(
    ("votes", "expected"),
    [
        ([("D:2",), ("D:1",), ("D:2",)], ("D:2",)),
        ([("D:2",), ("D:1", "D:2"), ()], ("D:2",)),
        ([("D:1", "D:2"), ("D:2", "D:1"), ("D:2",)], ("D:1", "D:2")),
    ],
)
def test_concept_ids_are_voted_and_runners_up_dropped(votes, expected):
    assert merged(Harmoniser("exact"), *(says("failure", concept_ids=ids) for ids in votes))[0].concept_ids == expected


def test_the_sentence_and_the_concept_come_from_supporters_that_have_them():
    plain = says("failure", concept_ids=("D:1",))
    full = plain.mentions[0]._replace(sentence_start=0, sentence_end=26, concept_name="Failure", concept_confidence=0.7)
    rival = full._replace(concept_ids=("D:2",), concept_name="Other", concept_confidence=0.99)
    found = merged(Harmoniser("exact"), plain, *(Annotation(["disease"], [own]) for own in (rival, full)))
    assert found == [full._replace(confidence=1.0, voters=("A", "B", "C"))]


def test_statistics_of_release_0_2_0_load():
    written = """{"method": "%s", "votes": null, "boundary_votes": null, "reliability": %s, "frequencies": %s}"""
    learned = written % ("learned", '{"weights": {"disease": {"A": 1.5, "B": 0.5}}}', "null")
    found = merged(Harmoniser.from_json(json.loads(learned)), says("failure"), says("IL4"))
    assert [(mention.mention, mention.confidence) for mention in found] == [("failure", pytest.approx(0.7125))]
    cos98 = written % ("cos98", "null", '{"documents": 10, "counts": {"the": 10}}')
    assert merged(Harmoniser.from_json(json.loads(cos98)), says("the acute"), says("acute"))[0].mention == "acute"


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


def restated(annotation, confidence):
    return replace(annotation, mentions=[found._replace(confidence=confidence(found)) for found in annotation.mentions])


def test_two_weak_voters_that_err_alike_do_not_outweigh_a_strong_one():
    def voters(own):
        weak = restated(own["weak"], lambda found: 0.65 + found.start_char / 100 % 0.3)
        return {"strong": own["strong"], "weak": weak, "its twin": weak}

    weights = fitted([(truth, voters(own)) for truth, own in simulated(0)]).weights["gene"]
    assert weights["strong"] > weights["weak"] + weights["its twin"]


def test_a_voter_gains_no_trust_by_claiming_certainty():
    corpus = [(truth, own | {"weak": restated(own["weak"], lambda _: 1.0)}) for truth, own in simulated(0)]
    assert fitted(corpus).weights["gene"] == pytest.approx(fitted(simulated(0)).weights["gene"], rel=0.1)


def test_a_voter_that_can_never_add_a_span_is_named():
    def notices(*names):
        corpus = [(truth, {name: own[name] for name in names}) for truth, own in simulated(0)]
        harmoniser = Harmoniser("learned", reliability=fitted(corpus))
        voters = {found.voters for _, own in corpus for found in harmoniser.merge("x " * 20, own).mentions}
        return harmoniser.notices(), ("weak",) in voters

    (notice,), wins_alone = notices("strong", "weak")
    assert ("only weak found" in notice, "--corrections" in notice, wins_alone) == (True, True, False)
    assert notices("weak", "weaker") == ([], True)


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
