"""The shape of a network, and the names of its heads."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from bioner.errors import BionerError

# Each precision, with PyTorch's name for it.
PRECISIONS = {"fp32": "float32", "bf16": "bfloat16", "fp16": "float16", "int8": "int8"}
Gates = Literal["smooth", "hard"]
Rule = Literal["brackets", "abbreviations", "citations", "figure-labels", "rivals", "consistency", "calibration"]
_INNER = " (inner)"


@dataclass(frozen=True)
class NetworkSettings:
    character_dimensions: int = 32
    character_units: int = 48
    ngram_buckets: int = 50_000
    ngram_dimensions: int = 32
    type_hidden_units: int = 256
    type_dimensions: int = 192
    # The two below are paid for at every token, so they set the speed of tagging. The rest are paid once per type.
    word_units: int = 128
    output_units: int = 96
    gates: Gates = "smooth"


class Head(NamedTuple):
    """One CRF. `corpus` is None for the head that tags by default, else the corpus whose guidelines it follows."""

    entity_type: str
    corpus: str | None = None


def inner_type(entity_type: str) -> str:
    """The name of the head that finds this type's mentions inside its longer ones."""
    return entity_type + _INNER


def outer_type(head_type: str) -> str:
    """The type that users see, for either layer's head."""
    return head_type.removesuffix(_INNER)


def heads_for(heads: Sequence[Head], corpus: str | None) -> list[Head]:
    """The default heads, or with `corpus` that corpus's own."""
    chosen = [head for head in heads if head.corpus == corpus]
    if not chosen:
        known = ", ".join(sorted({head.corpus for head in heads if head.corpus})) or "none"
        wanted = f"heads of the corpus {corpus!r}" if corpus else "default heads"
        raise BionerError(f"the model has no {wanted}; corpora with heads of their own: {known}")
    return chosen
