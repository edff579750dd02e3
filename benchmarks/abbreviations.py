"""Score the abbreviation finder on Ab3P's gold standard: exact pairs of strings, distinct within a record.

python -m benchmarks.abbreviations DATA/abbreviations/MED1250_labeled
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

from bioner.scoring.measures import Score
from bioner.text.abbreviations import find_abbreviations

Pairs = set[tuple[str, str]]


def ab3p_records(path: Path) -> Iterator[tuple[Pairs, Pairs]]:
    """For each record, the pairs found and the gold pairs."""
    for record in re.split(r"^(?=\d+$)", path.read_text("cp1252"), flags=re.M)[1:]:
        _, *lines = (line for line in record.splitlines() if line.strip() and not line.lstrip().startswith("//"))
        pairs = [line for line in lines if line.startswith("  ") and "|" in line]
        text = "".join(line if line.startswith(" ") else f" {line}" for line in lines if line not in pairs)
        found = {(text[a:b], text[c:d]) for a, b, c, d in find_abbreviations(text)}
        yield found, {(short, long) for short, long, *_ in (line.strip().split("|") for line in pairs)}


def score_on_ab3p(path: Path) -> Score:
    counts = [(len(found & gold), len(found), len(gold)) for found, gold in ab3p_records(path)]
    return Score(*map(sum, zip(*counts, strict=True)))


if __name__ == "__main__":
    score = score_on_ab3p(Path(sys.argv[1]))
    print(f"precision {100 * score.precision:.1f}, recall {100 * score.recall:.1f} of {score.expected} pairs")
