"""Turn a model folder of any method into an annotator."""

from pathlib import Path

from bioner.annotators.inner_layer import with_layers_merged
from bioner.annotators.interface import PackedAnnotator
from bioner.interrupts import load_torch
from bioner.model.folder import FEATURE_CRF, MEMORY, find_model, read_settings


def pack_model(folder: Path | None, corpus: str | None = None, precision: str = "auto") -> PackedAnnotator:
    """The model in `folder`, or else the bundled one, with its default heads or those of `corpus`."""
    return with_layers_merged(_packed(find_model(folder), corpus, precision))


def _packed(folder: Path, corpus: str | None, precision: str) -> PackedAnnotator:
    method = read_settings(folder).get("method")
    load_torch()
    if method == MEMORY:
        from bioner.annotators.memory import PackedMemory

        return PackedMemory.read(folder, corpus)

    if method == FEATURE_CRF:
        from bioner.annotators.feature_crf import PackedFeatureCRF

        return PackedFeatureCRF.read(folder, corpus)

    from bioner.annotators.neural import PackedNeural
    from bioner.model.neural_model import NeuralModel

    return PackedNeural.of(NeuralModel.read(folder), corpus, precision)
