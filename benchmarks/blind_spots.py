"""Find a model's blind spots without gold, by holding its mentions in real text against the terminologies.

    python -m benchmarks.blind_spots DATA [--model DIR] [--top 100]

For each type it lists the commonest terminology names that stand untagged, the same for the records' own MeSH
headings, and the commonest tagged strings that no terminology knows. Each comes with the number of abstracts. None of
the lists is a list of errors: they are for reading, to find the kinds of names that a model gets wrong.
"""

import argparse
import logging
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from bioner import Tagger
from bioner.schema import Document, Mention
from corpora.field import recent_abstracts
from corpora.name_evidence import has_telling_shape, overlapping
from corpora.silver import name_tagger

UNTAGGED, UNTAGGED_HEADING, UNKNOWN = "names untagged", "own MeSH headings untagged", "tagged, in no terminology"


def is_plausible(name: Mention) -> bool:
    """Aliases of genes and cell lines are often everyday words, and many a code reads like "in 2001"."""
    if name.entity_type in ("gene", "cell_line"):
        return has_telling_shape(name)
    return name.entity_type != "other" and len(name.mention) > 4 and not re.fullmatch(r"\w{1,5} [\d-]+", name.mention)


def findings(
    document: Document, mentions: Sequence[Mention], names: Sequence[Mention]
) -> Iterator[tuple[str, Mention]]:
    headings = {heading.lower() for heading in document.mesh}
    for name in names:
        is_part_of_another = any(len(other.mention) > len(name.mention) for other in overlapping(name, names))
        if is_plausible(name) and not overlapping(name, mentions) and not is_part_of_another:
            yield UNTAGGED, name
            if name.mention.lower() in headings:
                yield UNTAGGED_HEADING, name
    for found in mentions:
        # The dictionary leaves out short acronyms, so it cannot speak for them.
        if len(found.mention) > 3 and all(name.entity_type == "other" for name in overlapping(found, names)):
            yield UNKNOWN, found


def print_blind_spots(
    documents: Sequence[Document], mentions: Sequence[list[Mention]], names: Sequence[list[Mention]], top: int
) -> None:
    counts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for own in zip(documents, mentions, names, strict=True):
        for kind, entity_type, text in {
            (kind, found.entity_type, _plain(found.mention)) for kind, found in findings(*own)
        }:
            counts[entity_type, kind][text] += 1
    print(f"{len(documents):,} abstracts")
    for (entity_type, kind), strings in sorted(counts.items()):
        commonest = sorted(strings.items(), key=lambda item: (-item[1], item[0]))[:top]
        print(f"\n{entity_type}, {kind} ({strings.total():,}): " + "; ".join(f"{text} {n}" for text, n in commonest))


def _plain(text: str) -> str:
    return text.lower() if text.istitle() and text.replace(" ", "").isalpha() else text


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds recent-text/")
    parser.add_argument("--model", type=Path, help="default: the bundled one")
    parser.add_argument("--top", type=int, default=100, help="strings in each list")
    arguments = parser.parse_args()
    texts = [entry.document for entry in recent_abstracts(arguments.data)]
    found_by = (tagger.tag_documents(texts) for tagger in (Tagger.load(arguments.model), name_tagger()))
    print_blind_spots(texts, *found_by, arguments.top)
