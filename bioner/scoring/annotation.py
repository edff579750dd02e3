"""What annotators say of a document, and where they looked. Finding nothing differs from never looking."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from bioner.schema import Document, Mention, span_of
from bioner.scoring.stretches import Stretches


@dataclass(slots=True)
class Annotation:
    """What one annotator says of one document."""

    entity_types: Sequence[str]  # those that it looked for
    mentions: list[Mention]
    stretches: Stretches = None
    # The types for which it saw other stretches than those, as when they were imported from another file.
    stretches_by_type: Mapping[str, Stretches] | None = None

    @property
    def saw_whole_text(self) -> bool:
        return self.stretches is None and not self.stretches_by_type

    def stretches_for(self, entity_type: str) -> Stretches:
        return self.stretches_by_type.get(entity_type, self.stretches) if self.stretches_by_type else self.stretches

    def mentions_of(self, entity_type: str) -> list[Mention]:
        """In the order of their offsets."""
        return sorted((mention for mention in self.mentions if mention.entity_type == entity_type), key=span_of)


class ComparedDocument(NamedTuple):
    document: Document
    annotations: dict[str, Annotation]
