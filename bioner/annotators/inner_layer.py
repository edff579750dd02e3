"""A model with heads for inner mentions, as an annotator of the plain types.

One CRF cannot find "IL-2" inside "IL-2 receptor". So a type whose mentions nest has a second head, which the model
treats as a type of its own, such as "gene (inner)". Users see only "gene".
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bioner.annotators.interface import Annotator, PackedAnnotator
from bioner.model.settings import outer_type
from bioner.text.abbreviations import DefinedForms
from bioner.text.characters import Texts
from bioner.text.sentences import PassageStarts

_IDENTITY = ["text_index", "start_char", "end_char", "entity_type"]


def with_layers_merged(packed: PackedAnnotator) -> PackedAnnotator:
    has_inner_layer = any(outer_type(name) != name for name in packed.entity_types)
    return PackedLayers(packed) if has_inner_layer else packed


@dataclass(frozen=True)
class PackedLayers:
    layers: PackedAnnotator

    @property
    def fingerprint(self) -> str:
        return self.layers.fingerprint

    @property
    def entity_types(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(map(outer_type, self.layers.entity_types)))

    def load(self, device: str = "cpu", threads: int | None = None) -> "MergedLayers":
        return MergedLayers(self.layers.load(device, threads), self.layers.entity_types)


class MergedLayers:
    def __init__(self, layers: Annotator, layer_types: tuple[str, ...]) -> None:
        self._layers, self.device = layers, layers.device
        self._layer_types, self._plain_types = pa.array(layer_types), pa.array(map(outer_type, layer_types))

    def threads(self) -> int:
        return self._layers.threads()

    def annotate(self, texts: Texts, passage_starts: PassageStarts | None = None) -> pa.Table:
        return self._merged(self._layers.annotate(texts, passage_starts))

    def annotate_with_abbreviations(
        self, texts: Texts, passage_starts: PassageStarts | None = None
    ) -> tuple[pa.Table, DefinedForms]:
        found, defined = self._layers.annotate_with_abbreviations(texts, passage_starts)
        return self._merged(found), defined

    def _merged(self, found: pa.Table) -> pa.Table:
        """A span that both layers find is given once."""
        plain = self._plain_types.take(pc.index_in(found["entity_type"], self._layer_types))
        found = found.set_column(found.schema.get_field_index("entity_type"), "entity_type", plain)
        numbered = found.select(_IDENTITY).append_column("row", pa.array(np.arange(len(found))))
        return found.take(np.sort(numbered.group_by(_IDENTITY).aggregate([("row", "min")])["row_min"].to_numpy()))
