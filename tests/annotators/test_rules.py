import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bioner.annotators.rules import apply_rules
from bioner.annotators.spans import Spans
from bioner.text.sentences import sentence_bounds
from bioner.text.tokens import tokenise

MARKED = re.compile(r"\{([^:]*):(\d)@([\d.]+)\}")


def after_rules(*marked):
    """A mention is written {string:type@confidence}."""
    tokens = tokenise([MARKED.sub(r"\1", text) for text in marked])
    whole, rows = "\n".join(marked), []
    for match in MARKED.finditer(whole):
        start = len(MARKED.sub(r"\1", whole[: match.start()]))
        first, last = np.searchsorted(tokens.starts, start), np.searchsorted(tokens.ends, start + len(match[1]))
        rows.append((first, last, int(match[2]), float(match[3])))
    spans = apply_rules(
        ["brackets", "abbreviations", "citations"],
        Spans.unlinked(*map(np.array, zip(*rows, strict=True))),
        tokens,
        sentence_bounds(tokens),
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
    assert list(zip(kept.first, kept.last, kept.kind, strict=True)) == expected
