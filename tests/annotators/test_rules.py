import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bioner.annotators.consistency import without_rivals
from bioner.annotators.dictionary import PackedDictionary
from bioner.annotators.rules import apply_rules
from bioner.annotators.spans import Spans
from bioner.text.sentences import sentence_bounds
from bioner.text.tokens import tokenise
from tests.support.records import save

MARKED = re.compile(r"\{([^:]*):(\d)@([\d.]+)\}")


FIRST_RULES = ["brackets", "abbreviations", "citations"]
ALL_RULES = [*FIRST_RULES, "figure-labels", "rivals", "consistency"]
TYPES = ("chemical", "disease", "gene", "cell_line", "variant", "drug")


def after_rules(*marked, rules=FIRST_RULES):
    """A mention is written {string:type@confidence}."""
    tokens = tokenise([MARKED.sub(r"\1", text) for text in marked])
    whole, rows = "\n".join(marked), []
    for match in MARKED.finditer(whole):
        start = len(MARKED.sub(r"\1", whole[: match.start()]))
        first, last = np.searchsorted(tokens.starts, start), np.searchsorted(tokens.ends, start + len(match[1]))
        rows.append((first, last, int(match[2]), float(match[3])))
    spans = apply_rules(
        rules,
        Spans.unlinked(*map(np.array, zip(*rows, strict=True))),
        tokens,
        sentence_bounds(tokens),
        TYPES,
    )
    text = tokens.text
    for first, last, kind, confidence, _ in sorted(zip(*spans, strict=True), reverse=True):
        start, end = tokens.starts[first], tokens.ends[last]
        text = f"{text[:start]}{{{text[start:end]}:{kind}@{confidence:.1f}}}{text[end:]}"
    return text.splitlines()


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "{Nitric oxide:0@0.9} (NO) rose. {NO:1@0.6} fell, not NOS.",
            "{Nitric oxide:0@0.9} ({NO:0@0.9}) rose. {NO:0@0.9} fell, not NOS.",
        ),
        ("{Nitric oxide:0@0.9} (NO) and {NO gas:0@0.7}.", "{Nitric oxide:0@0.9} ({NO:0@0.9}) and {NO gas:0@0.7}."),
        ("The heart rate ({HR:1@0.9}) and HR.", "The heart rate (HR) and HR."),
        ("The hairless gene ({HG:1@0.9}) and {HG:1@0.9}.", "The hairless gene ({HG:1@0.9}) and {HG:1@0.9}."),
        ("Both {Ca(2+:0@0.5}) and {Mg(2+):0@0.5}.", "Both Ca(2+) and {Mg(2+):0@0.5}."),
        (
            "{Pain:1@0.9} ({Pain:1@0.9} et al., 1996; {Baker M:1@0.4}, et al.)",
            "{Pain:1@0.9} (Pain et al., 1996; Baker M, et al.)",
        ),
        ("See www.{mouse:1@0.9}.org ({mouse:1@0.9}).", "See www.mouse.org ({mouse:1@0.9})."),
        (
            "At https://a.org/{APP:1@0.9} or {rat:1@0.9}@b.org, {APP:1@0.9}",
            "At https://a.org/APP or rat@b.org, {APP:1@0.9}",
        ),
        ("{MoS2:0@0.9}@{carbon:0@0.9} is no address.", "{MoS2:0@0.9}@{carbon:0@0.9} is no address."),
    ],
)
def test_rules(before, after):
    assert after_rules(before) == [after]


@pytest.mark.parametrize(
    "text",
    [
        "See Figure {S2:3@0.9}.",
        "(Figs. {S1A:4@0.9}, {S2:3@0.9} and {S10B-D:2@0.7})",
        "It is in Supplementary Table {S3:2@0.9} and Table {2A:2@0.5}.",
        "Both {S2:3@0.9} Fig and {S1 Table:2@0.5} show it.",
        "As in Fig {EV1:2@0.8} and Appendix {A1:2@0.6}.",
    ],
)
def test_labels_of_figures_and_tables_are_no_mentions(text):
    assert after_rules(text, rules=ALL_RULES) == [MARKED.sub(r"\1", text)]
    assert after_rules(text) == [text]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("{S2:3@1.0} cells grew (Figure S2).",) * 2,
        ("In Figure 2, {A549:3@0.9} and {S100A4:2@0.9} are shown.",) * 2,
        ("Stable {S2:3@0.9} lines.",) * 2,
        ("{Zorpaline:0@1.0} helps. We gave Zorpaline.", "{Zorpaline:0@1.0} helps. We gave {Zorpaline:0@0.5}."),
        ("{Zorpaline:0@0.6} helps. We gave Zorpaline.",) * 2,
        ("{zinc:0@1.0} and {zinc lack:1@0.7}, but no zincate.",) * 2,
        ("{Zorpin:0@0.8}, {Zorpin:0@0.7} and {Zorpin:2@0.9}", "{Zorpin:0@0.8}, {Zorpin:0@0.7} and {Zorpin:0@0.5}"),
        ("{Zorpin:0@0.8}, {Zorpin:0@0.7} and {Zorpin:5@0.8}",) * 2,
        ("{Zorpin:0@0.8} and {Zorpin:2@0.8}",) * 2,
        (
            "We gave {zorp acid:0@0.8} (ZA: 5 mg). ZA helps.",
            "We gave {zorp acid:0@0.8} ({ZA:0@0.8}: 5 mg). {ZA:0@0.8} helps.",
        ),
        ("Total {bile acid:0@0.8} (TBA) rose.", "Total {bile acid:0@0.8} ({TBA:0@0.8}) rose."),
        ("Young {rats:3@0.8} (YR) grew.",) * 2,
        ("{NO:0@1.0} is a gas." + " NO means no." * 8,) * 2,
        ("{zorp:0@1.0}, {zorp acid:0@1.0}, zorp acid", "{zorp:0@1.0}, {zorp acid:0@1.0}, {zorp acid:0@0.5}"),
        (
            "{1-methyl-4-phenylpyridinium:0@0.9} ({MPP:2@1.0}+). {MPP:2@1.0}+ kills.",
            "{1-methyl-4-phenylpyridinium:0@0.9} ({MPP+:0@0.9}). {MPP+:0@0.9} kills.",
        ),
    ],
)
def test_a_document_agrees_with_itself(before, after):
    assert after_rules(before, rules=ALL_RULES) == [after]


def spans_of(mentions):
    """`mentions` have their first and last token, type and confidence."""
    first, last, names, confidence = zip(*mentions, strict=True)
    return Spans.unlinked(*map(np.array, (first, last, list(map(TYPES.index, names)), confidence)))


def spans_after_rules(texts, mentions, rules):
    tokens = tokenise(texts)
    spans = apply_rules(rules, spans_of(mentions), tokens, sentence_bounds(tokens), TYPES)
    return sorted(zip(spans.first.tolist(), spans.last.tolist(), map(TYPES.__getitem__, spans.kind), strict=True))


@pytest.mark.parametrize(
    ("texts", "confidence", "is_added"),
    [
        (["dopamine and dopamine receptor"], 0.95, True),
        (["dopamine and dopamine receptor"], 0.7, False),
        (["dopamine and", "dopamine receptor"], 0.95, False),
    ],
)
def test_a_sure_chemical_is_found_inside_a_gene_of_its_document(texts, confidence, is_added):
    found = spans_after_rules(texts, [(0, 0, "chemical", confidence), (2, 3, "gene", 0.9)], ALL_RULES)
    assert found == [(0, 0, "chemical"), *[(2, 2, "chemical")] * is_added, (2, 3, "gene")]


def test_a_name_inside_a_longer_mention_keeps_its_own_type():
    mentions = [(0, 0, "disease", 0.8), (2, 2, "disease", 0.8), (4, 4, "gene", 0.8), (4, 5, "disease", 0.6)]
    assert spans_after_rules(["APC and APC and APC deficiency"], mentions, ALL_RULES) == [row[:3] for row in mentions]


# The odds of 0.8 are 4, and 4 ** 0.72 * 0.84 = 2.28. Four repeats make that 6.18, and a symbol 0.59.
@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("{zorpin:0@0.8} and {ague:1@0.8}", "{zorpin:0@0.7} and {ague:1@0.8}"),
        ("{zorpin:0@0.8}, " * 4, "{zorpin:0@0.9}, " * 4),
        ("{zorpin:0@0.8}, " * 4 + "and " * 1500, "{zorpin:0@0.7}, " * 4 + "and " * 1500),
        ("{zorpin:0@0.3}, {ZP:0@0.8} and {ZPN:0@0.5}", "{zorpin:0@0.3}, ZP and ZPN"),
        ("{ZP:0@0.99} or {ZP:0@0.5}", "{ZP:0@0.9} or {ZP:0@0.3}"),
        ("{zorp pin:0@0.8} (ZP)", "{zorp pin:0@0.7} ({ZP:0@0.7})"),
        ("{zorpin:0@1.0}", "{zorpin:0@1.0}"),
    ],
    ids=lambda text: text[:30],
)
def test_chemicals_are_calibrated_by_their_repeats_and_length(before, after):
    assert after_rules(before, rules=[*ALL_RULES, "calibration"]) == [after]


def test_repeats_in_another_document_do_not_count():
    assert after_rules(*["{zorpin:0@0.8}"] * 4, rules=["calibration"]) == ["{zorpin:0@0.7}"] * 4


def test_a_name_spreads_in_its_document_alone():
    assert after_rules("Zorpaline.", "{Zorpaline:0@1.0}.", "Zorpaline.", rules=ALL_RULES)[::2] == ["Zorpaline."] * 2


@pytest.mark.parametrize(
    ("mentions", "left"),
    [
        ([(0, 2, "gene", 0.9), (0, 2, "variant", 0.5)], ["variant"]),
        ([(0, 0, "gene", 0.6), (0, 0, "chemical", 0.7), (0, 0, "disease", 0.5)], ["chemical"]),
        ([(0, 0, "gene", 0.9), (0, 1, "disease", 0.6)], ["gene", "disease"]),
        ([(0, 0, "gene", 0.6), (0, 1, "disease", 0.9)], ["disease"]),
        ([(0, 0, "chemical", 0.4), (0, 1, "gene", 0.9)], ["chemical", "gene"]),
        ([(0, 0, "chemical", 0.4), (0, 1, "disease", 0.9)], ["disease"]),
        ([(0, 0, "chemical", 0.4), (0, 0, "gene", 0.9)], ["gene"]),
        ([(0, 0, "chemical", 0.9), (0, 0, "drug", 0.5)], ["chemical", "drug"]),
        ([(0, 0, "gene", 0.9), (1, 3, "variant", 0.5)], ["gene", "variant"]),
    ],
)
def test_one_span_has_one_built_in_type(mentions, left):
    assert [TYPES[kind] for kind in without_rivals(spans_of(mentions), TYPES).kind] == left


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("Hamsters got SARS-CoV-2, not SARS.", ["SARS"]),
        ("glucose-6-phosphate and glucose-free", ["glucose"]),
        ("Aspirin-Induced, ASPIRIN-INDUCED or aspirin - 5 mg", ["Aspirin", "ASPIRIN", "aspirin"]),
        ("RANKL-ABL1 and aspirin-", ["RANKL", "ABL1", "aspirin"]),
    ],
)
def test_the_dictionary_does_not_match_the_head_of_a_hyphenated_name(tmp_path, text, found):
    lexicon = save(
        tmp_path / "names.tsv", "".join(f"{name}\tX:1\n" for name in ("SARS", "glucose", "aspirin", "RANKL"))
    )
    other = save(tmp_path / "more.tsv", "ABL1\tX:3\n")
    annotator = PackedDictionary.read([("chemical", lexicon), ("gene", other)]).load()
    assert annotator.annotate([text])["mention"].to_pylist() == found


def test_a_figure_label_is_not_read_across_documents():
    texts = ["We show it in a figure", "{S2:3@0.8} cells grew, as did {S3:3@0.8}", "Table salt is cheap."]
    assert after_rules(*texts, rules=ALL_RULES) == texts


def test_a_definition_holds_for_its_document_alone():
    assert after_rules("NO way.", "{Nitric oxide:0@0.9} (NO).", "NO way.")[::2] == ["NO way."] * 2


@given(st.lists(st.tuples(st.integers(0, 12), st.integers(0, 4), st.integers(0, 1)), min_size=1))
def test_overlaps_are_resolved_leftmost_longest(rows):
    expected = []
    for first, size, kind in sorted(rows, key=lambda row: (row[2], row[0], -row[1])):
        if not expected or expected[-1][2] != kind or expected[-1][1] < first:
            expected.append((first, first + size, kind))
    first, size, kind = np.array(rows).T
    kept = Spans.unlinked(first, first + size, kind, np.ones(len(rows))).without_overlaps()
    assert sorted(zip(kept.first, kept.last, kept.kind, strict=True)) == sorted(expected)
