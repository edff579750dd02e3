"""Annotations as other systems write them."""

import json
from pathlib import Path

import pytest

from bioner.formats.corpora import load_corpus
from bioner.formats.labels import count_unknown_ids, relabelled
from tests.support.reading import read
from tests.support.records import save

CASES = Path(__file__).parent / "cases"


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        ("bioc-byte-offsets", {"β-carotene": "MESH:D019207", "caffeine": "MESH:D002110", "colitis": "MESH:D003092"}),
        (
            "bioc-id-keys",
            {"Ferrets": "NCBITaxon:9669", "caffeine": "MESH:D002110", "EGFR": "NCBIGene:1956", "KRAS": "NCBIGene:3845"},
        ),
        ("brat-line-break", {"ulcerative\ncolitis": "", "aspirin": ""}),
        ("pubtator-section-names", {"colitis": "MESH:D003092", "EGFR": "NCBIGene:1956"}),
        ("pubtator3-folded-text", {"b-carotene": "MESH:D019207", "TNF-a": "NCBIGene:7124", "colitis": "MESH:D003092"}),
    ],
)
def test_cases(case, expected):
    corpus = load_corpus([CASES / case])
    (annotated,) = corpus.documents
    text = annotated.document.text
    assert {text[one.start_char : one.end_char]: "".join(one.concept_ids) for one in annotated.mentions} == expected
    assert corpus.faults == []


def bioc(*passages):
    """Each passage is its offset, its text and its annotations, which are an offset, a length, a text and infons."""
    nodes = [
        {
            "infons": {},
            "offset": offset,
            "text": text,
            "annotations": [
                {
                    "infons": {"type": "Gene"} | infons,
                    "text": claimed,
                    "locations": [{"offset": start, "length": length}],
                }
                for start, length, claimed, infons in annotations
            ],
        }
        for offset, text, *annotations in passages
    ]
    (annotated,) = read(json.dumps({"id": "1", "passages": nodes}))
    return annotated


@pytest.mark.parametrize("states_text", [True, False])
@pytest.mark.parametrize(("encoding", "unit_bytes"), [("utf-8", 1), ("utf-16-le", 2), ("utf-32-le", 4)])
def test_offsets_in_any_unit(encoding, unit_bytes, states_text):
    def units(text):
        return len(text.encode(encoding)) // unit_bytes

    title, abstract = "TNF-α rose.", "At 5 µM, 𝛽 cells lost IL-1β and p53."
    passages = []
    for before, text, names in (("", title, ["TNF-α"]), (f"{title} ", abstract, ["IL-1β", "p53"])):
        annotations = [
            (units(before + text[: text.index(name)]), units(name), name if states_text else None, {}) for name in names
        ]
        passages.append((units(before), text, *annotations))
    annotated = bioc(*passages)
    assert [annotated.document.text[one.start_char : one.end_char] for one in annotated.mentions] == [
        "TNF-α",
        "IL-1β",
        "p53",
    ]


def test_offsets_that_count_from_each_passage():
    annotated = bioc((0, "A title."), (9, "Then p53 rose.", (5, 3, "p53", {})))
    assert [(one.start_char, one.mention) for one in annotated.mentions] == [(14, "p53")]


@pytest.mark.parametrize(
    ("text", "offset", "length", "claimed", "expected"),
    [
        ("So TNF rose", 3, 4, "TNF", ["TNF"]),
        ("So TNF rose", 2, 4, "TNF", ["TNF"]),
        ("So TNF-alpha rose", 3, 9, "TNF‑α", ["TNF-alpha"]),
        ("So SARS‐CoV‐2 rose", 3, 10, "SARS CoV 2", ["SARS‐CoV‐2"]),
        ("So IL-1ß rose", 3, 5, "IL-1b", ["IL-1ß"]),
        ("So TNF-a, too", 3, 6, "TNF-α", []),
        ("So TNF-b rose", 3, 5, "TNF-α", []),
    ],
)
def test_no_span_is_a_character_off(text, offset, length, claimed, expected):
    annotated = bioc((0, text, (offset, length, claimed, {})))
    assert [text[one.start_char : one.end_char] for one in annotated.mentions] == expected
    assert len(annotated.rejected) == 1 - len(expected)


@pytest.mark.parametrize(
    ("infons", "expected", "not_understood"),
    [
        ({"NCBI Gene identifier": "351,352"}, ("NCBIGene:351", "NCBIGene:352"), 0),
        ({"HGNC": "620"}, ("HGNC:620",), 0),
        ({"GeneID": "351", "NCBI Taxonomy": "9606"}, ("NCBIGene:351",), 0),
        ({"identifier": "351", "ncbi_homologene": "56379", "normalized": [351], "valid": True}, ("NCBIGene:351",), 0),
        ({"type": "Disease", "MESH": "-1", "updated_at": "2020-01-01"}, (), 0),
        ({"type": "Disease", "MESH": "D001249|OMIM:600807"}, ("MESH:D001249", "OMIM:600807"), 0),
        ({"FooBase": "12"}, (), 1),
        ({"identifier": "@GENE_APP"}, ("@GENE_APP",), 1),
    ],
)
def test_ids_under_any_infon(infons, expected, not_understood):
    annotated = bioc((0, "APP", (0, 3, "APP", infons)))
    mentions = relabelled(annotated.mentions, {})
    assert (mentions[0].concept_ids, annotated.unread_ids + count_unknown_ids(mentions)) == (expected, not_understood)


def test_a_brat_span_with_words_in_its_gap_is_not_widened(tmp_path):
    save(tmp_path / "1.txt", "breast and\r\novarian cancer")
    save(tmp_path / "1.ann", "T1\tDisease 0 6;19 25\tbreast cancer\nT2\tDisease 11 25\tovarian cancer\n")
    corpus = load_corpus([tmp_path])
    assert [(one.start_char, one.mention) for one in corpus.documents[0].mentions] == [(12, "ovarian cancer")]
    assert ["discontinuous" in fault for fault in corpus.faults] == [True]


def test_named_sections_make_passages_and_records():
    record = "{0}|title|A title\n{0}|abstract|\n{0}|results|Then p53.\n{0}\t14\t17\tp53\tGene\t7157\n\n"
    first, second = read(record.format(1) + record.format(2))
    assert [passage.section for passage in first.document.passages] == ["title", "results"]
    assert [second.document.text[one.start_char : one.end_char] for one in second.mentions] == ["p53"]


@pytest.mark.parametrize(
    "content",
    [
        "1\x1b|t|TNF\n1\x1b\t0\t3\tTNF\tGe\x1b[2Jne\n",
        "TNF\tB-Ge\x1b[2Jne\n",
        json.dumps({"id": 1, "text": "TNF", "mentions": [{"start_char": 0, "end_char": 3, "entity_type": "Ge\x9bne"}]}),
    ],
)
def test_a_type_with_a_control_character_is_refused_in_printable_words(content):
    (annotated,) = read(content)
    (fault,) = annotated.rejected
    assert (annotated.mentions, "control character" in fault.reason, fault.reason.isprintable()) == ([], True, True)


def test_relations_are_passed_over_but_a_mention_without_a_type_is_not():
    (annotated,) = read("1|t|TNF\n1\tCID\tD1\tD2\n1\t3630\t7124\tBind\n1\tBind\t3630\t7124\tNovel\n1\t0\t3\tTNF\n")
    assert [fault.position for fault in annotated.rejected] == [5]
