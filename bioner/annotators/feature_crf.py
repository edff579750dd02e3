"""The paper's baseline as an annotator: a CRF over features. CRFsuite trains it; bioner's own CRF decodes it."""

import json
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import safetensors.numpy
import torch
from safetensors import SafetensorError

from bioner.annotators.chunks import TokenAnnotator
from bioner.annotators.decoding import TagDecoder
from bioner.annotators.features import feature_columns
from bioner.annotators.rules import apply_rules
from bioner.annotators.spans import Spans
from bioner.fingerprints import fingerprint_of
from bioner.model.crf import TAGS
from bioner.model.devices import find_device
from bioner.model.folder import FEATURE_CRF, WEIGHTS_FILE, damaged, read_settings, write_settings
from bioner.model.settings import Head, heads_for
from bioner.model.vocabulary import Vocabulary
from bioner.text.tokens import Tokens

NAMES_FILE = "features.json"


@dataclass(frozen=True)
class PackedFeatureCRF:
    heads: tuple[Head, ...]
    rules: tuple[str, ...]
    words: list[str]
    clusters: np.ndarray  # [1 + words, clusterings]
    features: list[list[str]]  # for each head
    weights: list[np.ndarray]  # for each head [features, tags]
    transitions: np.ndarray  # [heads, from, to]
    fingerprint: str = ""

    @property
    def entity_types(self) -> tuple[str, ...]:
        return tuple(head.entity_type for head in self.heads)

    @classmethod
    def read(cls, folder: Path, corpus: str | None = None) -> "PackedFeatureCRF":
        settings = read_settings(folder)
        try:
            heads = [Head(**head) for head in settings["heads"]]
            chosen = [heads.index(head) for head in heads_for(heads, corpus)]
            names, arrays = (
                json.loads((folder / NAMES_FILE).read_bytes()),
                safetensors.numpy.load_file(folder / WEIGHTS_FILE),
            )
            features = [names["features"][index] for index in chosen]
            weights = [
                arrays[f"head{index}"].reshape(len(own), len(TAGS)) for index, own in zip(chosen, features, strict=True)
            ]
            kept = tuple(heads[index] for index in chosen)
            model = cls(
                kept,
                tuple(settings["rules"]),
                names["words"],
                arrays["clusters"],
                features,
                weights,
                arrays["transitions"][chosen],
            )
        except (OSError, ValueError, KeyError, IndexError, TypeError, SafetensorError) as error:
            raise damaged(folder, error) from error
        numbers = (array.tobytes() for array in (model.clusters, model.transitions, *weights))
        return replace(
            model, fingerprint=fingerprint_of(FEATURE_CRF, kept, model.rules, model.words, features, *numbers)
        )

    def write(self, folder: Path) -> None:
        arrays = {"clusters": self.clusters, "transitions": self.transitions}
        arrays |= {f"head{index}": weights for index, weights in enumerate(self.weights)}
        (folder / WEIGHTS_FILE).write_bytes(safetensors.numpy.save(arrays))
        (folder / NAMES_FILE).write_text(json.dumps({"words": self.words, "features": self.features}))
        write_settings(folder, FEATURE_CRF, {"rules": self.rules, "heads": [head._asdict() for head in self.heads]})

    def load(self, device: str = "cpu", threads: int | None = None) -> "FeatureAnnotator":
        find_device(device)  # it runs on the CPU alone, but a missing GPU must not pass in silence
        if threads:
            torch.set_num_threads(threads)
        return FeatureAnnotator(self)


class FeatureAnnotator(TokenAnnotator):
    def __init__(self, packed: PackedFeatureCRF) -> None:
        self.entity_types, self._rules = packed.entity_types, packed.rules
        self._vocabulary, self._clusters = Vocabulary(packed.words), packed.clusters
        self._rows: dict[str, int] = {}
        rows = [[self._rows.setdefault(name, len(self._rows) + 1) for name in names] for names in packed.features]
        self._weights = np.zeros((len(self._rows) + 1, len(rows), len(TAGS)), np.float32)  # row 0: unknown features
        for head, (own_rows, weights) in enumerate(zip(rows, packed.weights, strict=True)):
            self._weights[own_rows, head] = weights
        self._decoder = TagDecoder(packed.transitions)

    def threads(self) -> int:
        return torch.get_num_threads()

    def find(self, tokens: Tokens, sentence_bounds: np.ndarray) -> Spans:
        scores = np.zeros((len(tokens), *self._weights.shape[1:]), np.float32)
        for names, of_token in feature_columns(tokens, sentence_bounds, self._vocabulary, self._clusters):
            rows = np.array([self._rows.get(name, 0) for own in names for name in own])
            scores += np.add.reduceat(self._weights[rows], np.cumsum([0, *map(len, names[:-1])]))[of_token]

        spans = self._decoder.spans(scores, sentence_bounds)
        return apply_rules(self._rules, spans, tokens, sentence_bounds, self.entity_types)
