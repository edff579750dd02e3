"""A tagged text for a person at a terminal."""

import itertools
import re
from collections.abc import Sequence

from bioner.formats.wording import without_control_codes
from bioner.schema import Mention

_COLOURS = {"chemical": 36, "disease": 31, "gene": 32, "species": 33, "cell_line": 35, "variant": 34}
_OTHER_COLOUR = 37
_WIDEST_COLUMN = 32


def for_terminal(text: str, mentions: Sequence[Mention], colour: bool) -> str:
    """The text, then a line for each mention, with its concept."""
    text = without_control_codes(text)

    def painted(piece: str, entity_type: str | None) -> str:
        return f"\x1b[1;{_COLOURS.get(entity_type, _OTHER_COLOUR)}m{piece}\x1b[0m" if colour and entity_type else piece

    types: list[str | None] = [None] * len(text)
    for mention in mentions:
        types[mention.start_char : mention.end_char] = [mention.entity_type] * (mention.end_char - mention.start_char)
    runs = itertools.groupby(zip(types, text, strict=True), lambda pair: pair[0])
    lines = ["".join(painted("".join(character for _, character in run), entity_type) for entity_type, run in runs)]
    spans = [_one_line(text[mention.start_char : mention.end_char]) for mention in mentions]
    width = min(max(map(len, spans), default=0), _WIDEST_COLUMN)
    for mention, span in zip(mentions, spans, strict=True):
        cells = [
            f"{mention.start_char}-{mention.end_char}".rjust(9),
            painted(_one_line(mention.entity_type).ljust(9), mention.entity_type),
            _probability(mention.confidence),
            span.ljust(width),
        ]
        if mention.concept_ids:
            concept = f"{', '.join(mention.concept_ids)} {mention.concept_name or ''}"
            cells += [_probability(mention.concept_confidence), _one_line(concept)]
        lines.append(f"  {'  '.join(cells)}".rstrip())
    return "\n".join(lines)


def _one_line(text: str) -> str:
    return without_control_codes(re.sub(r"[\t\n]", " ", text))


def _probability(value: float | None) -> str:
    return "    " if value is None else f"{value:.2f}"
