"""Train the feature CRF with CRFsuite, one model for each head."""

import itertools
import logging
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pycrfsuite

from bioner.annotators.feature_crf import PackedFeatureCRF
from bioner.annotators.features import feature_columns
from bioner.errors import BionerError
from bioner.model.crf import TAGS
from bioner.model.settings import Head
from bioner.model.vocabulary import Vocabulary
from bioner.training.examples import tag_tokens
from bioner.training.recipe import Recipe
from bioner.training.splits import SplitCorpus
from bioner.training.vectors import read_vectors

log = logging.getLogger(__name__)

# Clusters serve a linear model better than the vectors' own components, and train ten times as fast.
CLUSTERINGS = (64, 256, 1024, 4096)
_KMEANS_ROUNDS = 6
_DOCUMENTS_AT_ONCE = 2000
# CRFsuite has no scores for a sentence's ends. An O token on either side gives them those that bioner's CRF uses.
_EDGE = ["edge"]


def train_feature_crf(recipe: Recipe, corpora: Sequence[SplitCorpus], heads: Sequence[Head], out: Path) -> str:
    if not recipe.vectors:
        raise BionerError("a feature CRF cannot start from another model; give the recipe vectors")
    words, vectors = read_vectors(recipe.vectors, recipe.vocabulary_size)
    random = np.random.default_rng(recipe.training.seed)
    clusters = np.stack([_cluster(vectors.astype(np.float32), size, random) for size in CLUSTERINGS], axis=1)
    vocabulary, fitted = Vocabulary(words), []
    for number, head in enumerate(heads, start=1):
        log.info("head %s of %s: %s", number, len(heads), " of ".join(filter(None, head)))
        settings = {
            "c1": 0.05,
            "c2": 0.05,
            "max_iterations": recipe.training.epochs,
            "feature.possible_transitions": True,
        }
        trainer = pycrfsuite.Trainer("lbfgs", settings, verbose=False)
        for corpus in corpora:
            if head in corpus.heads:
                _add_sentences(trainer, corpus, head.entity_type, vocabulary, clusters)
        fitted.append(_fit(trainer))
    features, weights, transitions = map(list, zip(*fitted, strict=True))
    PackedFeatureCRF(tuple(heads), recipe.rules or (), words, clusters, features, weights, np.stack(transitions)).write(
        out
    )
    return f"A feature CRF for each head, trained by CRFsuite with up to {recipe.training.epochs} rounds of L-BFGS."


def _add_sentences(
    trainer: pycrfsuite.Trainer, corpus: SplitCorpus, entity_type: str, vocabulary: Vocabulary, clusters: np.ndarray
) -> None:
    for offset in range(0, len(corpus.train), _DOCUMENTS_AT_ONCE):
        tagged = tag_tokens(corpus.train[offset : offset + _DOCUMENTS_AT_ONCE], [entity_type], corpus.min_confidence)
        columns = list(feature_columns(tagged.tokens, tagged.bounds, vocabulary, clusters))
        for (start, end), is_usable in zip(
            itertools.pairwise(tagged.bounds.tolist()), tagged.usable[:, 0], strict=True
        ):
            if is_usable:
                by_column = ([names[at] for at in of_token[start:end].tolist()] for names, of_token in columns)
                items = [list(itertools.chain(*own)) for own in zip(*by_column, strict=True)]
                trainer.append([_EDGE, *items, _EDGE], ["O", *(TAGS[tag] for tag in tagged.tags[start:end, 0]), "O"])


def _fit(trainer: pycrfsuite.Trainer) -> tuple[list[str], np.ndarray, np.ndarray]:
    with tempfile.TemporaryDirectory() as folder:
        trainer.train(f"{folder}/model")
        with pycrfsuite.Tagger().open(f"{folder}/model") as tagger:
            learnt = tagger.info()
    rows = {name: row for row, name in enumerate(dict.fromkeys(name for name, _ in learnt.state_features))}
    weights = np.zeros((len(rows), len(TAGS)), np.float32)
    for (name, tag), weight in learnt.state_features.items():
        weights[rows[name], TAGS.index(tag)] = weight
    # A tag that the data never had must not come for free.
    transitions = np.array([[0.0 if tag in learnt.labels else -100.0 for tag in TAGS]] * len(TAGS), np.float32)
    for (last, tag), weight in learnt.transitions.items():
        transitions[TAGS.index(last), TAGS.index(tag)] = weight
    return list(rows), weights, transitions


def _cluster(vectors: np.ndarray, size: int, random: np.random.Generator) -> np.ndarray:
    """Spherical k-means."""
    centres = vectors[random.permutation(len(vectors))[:size]]
    for _ in range(_KMEANS_ROUNDS):
        centres /= np.linalg.norm(centres, axis=1, keepdims=True) + 1e-9
        nearest = np.concatenate(
            [(block @ centres.T).argmax(axis=1) for block in np.array_split(vectors, len(vectors) // 4096 + 1)]
        )
        np.add.at(centres, nearest, vectors)
    return nearest.astype(np.int16)
