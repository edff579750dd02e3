"""An annotation set of a store as training data."""

import logging
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from bioner.annotators.feature_crf import PackedFeatureCRF
from bioner.annotators.tagger import Tagger
from bioner.errors import BionerError
from bioner.io.folder import Folder
from bioner.schema import AnnotatedDocument, Document, mentions_within
from bioner.store.shards import Shard
from bioner.store.snapshot import reading
from bioner.tables import documents_of, mentions_by_document
from bioner.text.sentences import sentence_spans
from bioner.training.recipe import CorpusRecipe, Recipe, SilverRecipe
from bioner.training.splits import HeldOut, SplitCorpus

log = logging.getLogger(__name__)

_CREDIBILITY_ROUNDS = 40


def load_silver(silver: SilverRecipe, recipe: Recipe, held_out: HeldOut) -> SplitCorpus:
    """Only documents that the set covers whole, for all its types, are taken."""
    with reading(Folder(str(silver.store.resolve()))) as store:
        store.require_current(silver.annotator)
        entity_types = tuple(store.entity_types(silver.annotator))
        documents = [annotated for shard in store.shards() for annotated in _covered(shard, silver, entity_types)]
    kept = held_out.without(sorted(documents, key=lambda annotated: annotated.document.doc_id))
    if not kept:
        raise BionerError(f"{silver.store}: no document of {silver.annotator} is left to train on; widen the filter")
    name = f"silver ({silver.annotator})"
    source = CorpusRecipe(name, train=(silver.store,), weight=silver.weight, credit=silver.credit or "model-labelled")
    corpus = SplitCorpus(
        source, entity_types, kept, removed=len(documents) - len(kept), min_confidence=silver.min_confidence
    )
    log.info("%s: %s documents, %s removed as held out", name, len(kept), corpus.removed)
    return _credible(corpus, recipe, silver.credible_folds) if silver.credible_folds else corpus


def _covered(shard: Shard, silver: SilverRecipe, entity_types: tuple[str, ...]) -> Iterator[AnnotatedDocument]:
    if file := shard.read_set(silver.annotator):
        mentions, mesh = mentions_by_document(file.table), {term.lower() for term in silver.mesh}
        for document in documents_of(shard.read_documents()):
            doc_id = document.doc_id
            is_whole = (
                len(file.coverage.types_covering(doc_id)) == len(entity_types) and doc_id not in file.coverage.stretches
            )
            if is_whole and (not mesh or not mesh.isdisjoint(term.lower() for term in document.mesh)):
                yield AnnotatedDocument(document, mentions[doc_id])


def _credible(corpus: SplitCorpus, recipe: Recipe, folds: int) -> SplitCorpus:
    """The sentences whose mentions a feature CRF, trained on the other folds, reproduces exactly."""
    from bioner.training.feature_crf import train_feature_crf

    quick = replace(recipe, rules=(), training=replace(recipe.training, epochs=_CREDIBILITY_ROUNDS))
    credible, total = [], 0
    for fold in range(folds):
        others = [annotated for index, annotated in enumerate(corpus.train) if index % folds != fold]
        with tempfile.TemporaryDirectory() as folder:
            train_feature_crf(quick, [replace(corpus, train=others)], corpus.heads, Path(folder))
            tagger = Tagger(PackedFeatureCRF.read(Path(folder)).load(), corpus.entity_types)
        own = corpus.train[fold::folds]
        for annotated, found in zip(own, tagger.tag_documents([entry.document for entry in own]), strict=True):
            for start, end in sentence_spans(annotated.document.text, annotated.document.passage_starts):
                total += 1
                given = mentions_within(annotated.mentions, start, end)
                if {mention[:4] for mention in given} == {
                    mention[:4] for mention in mentions_within(found, start, end)
                }:
                    text = [("sentence", None, annotated.document.text[start:end])]
                    credible.append(AnnotatedDocument(Document.from_passages(annotated.document.doc_id, text), given))
    log.info("%s: %s of %s sentences are credible", corpus.recipe.name, len(credible), total)
    return replace(corpus, train=credible)
