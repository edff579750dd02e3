"""What a job needs from an annotator, whatever its method."""

from typing import Protocol

import pyarrow as pa

from bioner.text.abbreviations import DefinedForms
from bioner.text.characters import Texts
from bioner.text.sentences import PassageStarts


class Annotator(Protocol):
    """Finds mentions. It lives in one process, on one device."""

    device: str

    def annotate(self, texts: Texts, passage_starts: PassageStarts | None = None) -> pa.Table:
        """The mentions of all texts, as `schema.MENTIONS`. No mention crosses the start of a passage.

        Either argument may be a list or an Arrow array, in which a null counts as empty.
        """
        ...

    def annotate_with_abbreviations(
        self, texts: Texts, passage_starts: PassageStarts | None = None
    ) -> tuple[pa.Table, DefinedForms]:
        """As `annotate`, with the abbreviations that the texts define, which spares the linker a second search."""
        ...

    def threads(self) -> int:
        """How many it really computes with."""
        ...


class PackedAnnotator(Protocol):
    """An annotator as the driver broadcasts it: plain, picklable data that each worker loads once."""

    @property
    def fingerprint(self) -> str:
        """A digest of all that decides the output: weights or lexicon, options, tokeniser, rules. Never the device."""
        ...

    @property
    def entity_types(self) -> tuple[str, ...]:
        """The types that it looks for."""
        ...

    def load(self, device: str = "cpu", threads: int | None = None) -> Annotator:
        """Make it ready on `cpu` or `cuda:N`, using `threads` cores. A missing device is a `BionerError`."""
        ...
