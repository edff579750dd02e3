"""Load a recipe's corpora, and keep every test and dev document of any of them out of training."""

import logging
import random
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from bioner.errors import BionerError
from bioner.formats.corpora import load_corpus
from bioner.formats.id_lists import read_ids
from bioner.model.settings import Head, inner_type
from bioner.schema import AnnotatedDocument
from bioner.training.recipe import CorpusRecipe, Recipe

log = logging.getLogger(__name__)

_NOT_ALPHANUMERIC = re.compile(r"[^a-z0-9]+")
_SENTENCE_END = re.compile(r"[.?!]\s+|\n")
# Shorter sentences, such as "Results are shown in Table 1", recur by chance.
_SHORTEST_TELLING_SENTENCE = 50
# A few inner mentions among many are slips of the annotators, and too few to learn from.
_LEAST_NESTED_SHARE = 0.01


@dataclass
class SplitCorpus:
    recipe: CorpusRecipe
    entity_types: tuple[str, ...]
    train: list[AnnotatedDocument]
    dev: list[AnnotatedDocument] = field(default_factory=list)
    test: list[AnnotatedDocument] = field(default_factory=list)
    faults: int = 0
    removed: int = 0
    # Mentions below this are doubtful: their tokens teach nothing about their type.
    min_confidence: float = 0.0
    # The types whose mentions nest here. Each trains a second head, for the inner mentions.
    nested_types: tuple[str, ...] = ()

    @property
    def heads(self) -> list[Head]:
        choice = self.recipe.heads
        owners = [None] * (choice != "own") + [self.recipe.name] * (choice != "default")
        layers = (*self.entity_types, *map(inner_type, self.nested_types))
        return [Head(entity_type, owner) for owner in owners for entity_type in layers]

    @property
    def scoring_heads(self) -> str | None:
        """Whose heads its dev and test parts are tagged with."""
        return None if self.recipe.heads == "default" else self.recipe.name


class HeldOut:
    """Recognises documents by id, and by their sentences where one corpus has no ids or other ones."""

    def __init__(self, doc_ids: Iterable[str] = ()) -> None:
        self._ids = set(doc_ids)
        self._sentences: set[str] = set()

    def add(self, documents: Iterable[AnnotatedDocument]) -> None:
        for annotated in documents:
            self._ids.add(annotated.document.doc_id)
            self._sentences.update(_telling_sentences(annotated.document.text))

    def without(self, documents: Iterable[AnnotatedDocument]) -> list[AnnotatedDocument]:
        return [annotated for annotated in documents if not self._holds(annotated)]

    def _holds(self, annotated: AnnotatedDocument) -> bool:
        if annotated.document.doc_id in self._ids:
            return True
        sentences = _telling_sentences(annotated.document.text)
        # Two full texts may share a line of methods by chance, but not a tenth of their sentences.
        return 10 * len(sentences & self._sentences) > len(sentences)


def load_splits(recipe: Recipe) -> tuple[list[SplitCorpus], HeldOut]:
    """The corpora, and what no further training data may hold."""
    corpora = [load_split(corpus) for corpus in recipe.corpus]
    held_out = HeldOut(read_ids(recipe.held_out_ids) if recipe.held_out_ids else ())
    for corpus in corpora:
        held_out.add(corpus.test)
    for corpus in corpora:
        if recipe.training.train_on_dev:
            corpus.train, corpus.dev = corpus.train + corpus.dev, []
        corpus.dev = held_out.without(corpus.dev)
    for corpus in corpora:
        held_out.add(corpus.dev)
    for corpus in corpora:
        kept = held_out.without(corpus.train)
        corpus.removed = len(corpus.train) - len(kept)
        if corpus.train and not kept:
            raise BionerError(
                f"every training document of {corpus.recipe.name} is also in a dev or test set, by id or text"
            )
        corpus.train = kept
        log.info("%s: %s training documents, %s removed as held out", corpus.recipe.name, len(kept), corpus.removed)
    return corpora, held_out


def load_split(recipe: CorpusRecipe) -> SplitCorpus:
    """An unsplit corpus is split 60/10/30. One without dev files gives a tenth of its training documents."""
    parts = [load_corpus(paths, recipe.labels) for paths in (recipe.train or recipe.unsplit, recipe.dev, recipe.test)]
    found = next((part.entity_types for part in parts if part.entity_types), [])
    if missing := sorted(set(recipe.types) - set(found)):
        raise BionerError(f"the corpus {recipe.name} has no {missing[0]} mentions, only {found}; map its labels")
    entity_types = recipe.types or tuple(found)
    if not entity_types:
        raise BionerError(f"the corpus {recipe.name} has no mentions; check its files and labels")
    train, dev, test = ([_only(annotated, entity_types) for annotated in part.documents] for part in parts)
    if recipe.unsplit or not dev:
        # A split must not move with the training seed, or two runs could not be compared.
        train.sort(key=lambda annotated: annotated.document.doc_id)
        random.Random(0).shuffle(train)
        dev_size, test_size = round(0.1 * len(train)), round(0.3 * len(train)) if recipe.unsplit else 0
        dev, test, train = (
            train[:dev_size],
            test or train[dev_size : dev_size + test_size],
            train[dev_size + test_size :],
        )
    faults = sum(len(part.faults) for part in parts)
    return SplitCorpus(recipe, entity_types, train, dev, test, faults, min_confidence=recipe.min_confidence)


def nested_types(documents: Iterable[AnnotatedDocument]) -> tuple[str, ...]:
    """The types of which enough mentions lie inside another of the same type."""
    mentions: Counter[str] = Counter()
    inner: Counter[str] = Counter()
    for annotated in documents:
        reach: dict[str, int] = {}
        for found in sorted(annotated.mentions, key=lambda found: (found.start_char, -found.end_char)):
            mentions[found.entity_type] += 1
            inner[found.entity_type] += found.end_char <= reach.get(found.entity_type, 0)
            reach[found.entity_type] = max(found.end_char, reach.get(found.entity_type, 0))
    return tuple(name for name in sorted(mentions) if inner[name] >= _LEAST_NESTED_SHARE * mentions[name])


def _only(annotated: AnnotatedDocument, entity_types: tuple[str, ...]) -> AnnotatedDocument:
    return replace(annotated, mentions=[found for found in annotated.mentions if found.entity_type in entity_types])


def _telling_sentences(text: str) -> set[str]:
    plain = (_NOT_ALPHANUMERIC.sub("", sentence) for sentence in _SENTENCE_END.split(text.lower()))
    return {sentence for sentence in plain if len(sentence) >= _SHORTEST_TELLING_SENTENCE}
