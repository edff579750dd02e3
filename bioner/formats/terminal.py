"""A tagged text for a person at a terminal."""

import itertools
import re
from collections.abc import Sequence

from bioner.schema import Mention

_COLOURS = {"chemical": 36, "disease": 31, "gene": 32, "species": 33, "cell_line": 35}
_OTHER_COLOUR = 34
# A text must not be able to send the terminal commands of its own.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def for_terminal(text: str, mentions: Sequence[Mention], colour: bool) -> str:
    """The text, then a line for each mention."""
    text = _CONTROL.sub("\ufffd", text)

    def painted(piece: str, entity_type: str | None) -> str:
        return f"\x1b[1;{_COLOURS.get(entity_type, _OTHER_COLOUR)}m{piece}\x1b[0m" if colour and entity_type else piece

    types: list[str | None] = [None] * len(text)
    for start, end, _, entity_type, *_ in mentions:
        types[start:end] = [entity_type] * (end - start)
    runs = itertools.groupby(zip(types, text, strict=True), lambda pair: pair[0])
    lines = ["".join(painted("".join(character for _, character in run), entity_type) for entity_type, run in runs)]
    for start, end, _, entity_type, confidence, *_ in mentions:
        chance = "    " if confidence is None else f"{confidence:.2f}"
        lines.append(
            f"  {f'{start}-{end}':>9}  {painted(f'{entity_type:<9}', entity_type)}  {chance}  {text[start:end]}"
        )
    return "\n".join(lines)
