import random

import pytest

from bioner.text.alignment import Aligner


def placed(source, target, mention, occurrence=0):
    start = [at for at in range(len(source)) if source.startswith(mention, at)][occurrence]
    span = Aligner(source, target).place(start, start + len(mention))
    return span and f"{target[: span[0]]}[{target[span[0] : span[1]]}]{target[span[1] :]}"


@pytest.mark.parametrize(
    ("source", "mention", "expected"),
    [
        ("Title here. BACKGROUND: Aspirin is an old drug.", "Aspirin", "Title here. [Aspirin] is an old drug."),
        ("Levels of TNF - alpha rose sharply.", "TNF - alpha", "Levels of [TNF-α] rose sharply."),
        ("Serum HCO3 -  fell in a cafe.", "HCO3 - ", "Serum [HCO3-] fell in a cafe."),
        ("Serum HCO3- fell in a cafe.", "cafe", "Serum HCO3- fell in a [cafe\u0301]."),
        ("The Ca(2+) channel opens slowly.", "Ca(2+)", "The [Ca2+] channel opens slowly."),
        ("In Sjogren syndrome the eyes dry.", "Sjogren syndrome", "In [Sjo\u0308gren syndrome] the eyes dry."),
        (
            "Feeding b-carotene lowered TNF-a levels.",
            "b-carotene",
            "Feeding [β\u2011carotene] lowered TNF\u2011α levels.",
        ),
        ("Feeding b-carotene lowered TNF-a levels.", "TNF-a", "Feeding β\u2011carotene lowered [TNF\u2011α] levels."),
        ("We gave 5 uM of it, then 9 microg.", "uM", "We gave 5 [µM] of it, then 9 µg."),
        ("We gave 5 uM of it, then 9 microg.", "microg", "We gave 5 µM of it, then 9 [µg]."),
        ("Then NF - kappa B was lost in mice.", "NF - kappa B", "Then [NF-κB] was lost in mice."),
        ("Then NF - kappa B was lost in mice.", "kappa", "Then NF-[κ]B was lost in mice."),
        ("Levels of TNF-? rose in all of them.", "TNF-?", "Levels of [TNF-α] rose in all of them."),
        ("It lowered TNF-  levels.", "TNF-", "It lowered [TNF-α] levels."),
        ("We fed  -carotene to all of them.", "-carotene", "We fed [β-carotene] to all of them."),
        ("An antiTNF drug was given at 37 degrees C.", "TNF", "An anti[TNF] drug was given at 37°C."),
        ("A new trial. PATIENTS: Patients took it daily.", "Patients", "A new trial. [Patients] took it daily."),
    ],
)
def test_spans_follow_their_text(source, mention, expected):
    assert placed(source, expected.replace("[", "").replace("]", ""), mention) == expected


def test_a_span_in_a_label_is_not_moved_to_the_same_word_elsewhere():
    source = "A trial of a new drug. PATIENTS: Forty adults took part, and all patients finished."
    assert placed(source, source.replace("PATIENTS: ", ""), "PATIENTS") is None


def test_a_span_in_text_that_was_rewritten_has_no_place():
    assert placed("We gave aspirin to forty rats.", "Nobody has ever tried aspirin in this setting.", "aspirin") is None


@pytest.mark.parametrize("seed", range(20))
def test_no_word_lands_on_another(seed):
    generator = random.Random(seed)
    words = [generator.choice(["cell", "gene", "the", "of", "kinase", "TNF", "mouse", "binds"]) for _ in range(150)]
    kept = [index for index in range(len(words)) if not 60 <= index < 80]
    source, target = "  ".join(words), " ".join(words[index] for index in kept)
    homes = {index: sum(len(words[other]) + 1 for other in kept if other < index) for index in kept}
    aligner, found = Aligner(source, target), {}
    for index in kept:
        start = sum(len(word) + 2 for word in words[:index])
        if span := aligner.place(start, start + len(words[index])):
            found[index] = span[0]
    assert found.items() <= homes.items()
    assert len(found) >= 0.95 * len(kept)


def test_a_word_that_the_source_lacks_breaks_a_span():
    source = "In all of them acute failure was seen on the first day."
    assert placed(source, source.replace("acute", "acute renal"), "acute failure") is None


@pytest.mark.parametrize("seed", range(5))
def test_any_pair_of_texts_gives_well_formed_spans_and_stretches(seed):
    generator = random.Random(seed)
    pieces = [
        "a",
        "TNF",
        "α",
        "alpha",
        "µ",
        "2",
        "²",
        "½",
        "-",
        "(",
        "?",
        " ",
        " ",
        " ",
        "e\u0301",
        "İ",
        "™",
        "中",
        "_",
    ]
    for _ in range(100):
        ours = generator.choices(pieces, k=generator.randrange(60))
        theirs = [own if generator.random() < 0.85 else generator.choice([*pieces, ""]) for own in ours]
        source, target = "".join(theirs), "".join(ours)
        aligner = Aligner(source, target, [0, len(target) // 2])
        edges = [edge for stretch in aligner.shared_stretches() for edge in stretch]
        assert edges == sorted(set(edges))
        assert set(edges) <= set(range(len(target) + 1))
        for start in range(len(source)):
            if span := aligner.place(start, min(start + generator.randint(1, 9), len(source))):
                assert 0 <= span[0] < span[1] <= len(target)
                assert target[span[0] : span[1]] == target[span[0] : span[1]].strip()
