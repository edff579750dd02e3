"""An annotation set of a store as training data."""

import heapq
import logging
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from bioner.annotators.feature_crf import PackedFeatureCRF
from bioner.annotators.tagger import Tagger
from bioner.errors import BionerError
from bioner.io.folder import Folder
from bioner.schema import AnnotatedDocument, Document, Mention, mentions_within
from bioner.store.shards import TEXT_COLUMNS, Shard
from bioner.store.snapshot import reading
from bioner.tables import documents_of, is_among, rows_among
from bioner.text.hashing import stable_hash
from bioner.text.sentences import sentence_spans
from bioner.training.recipe import CorpusRecipe, Recipe, SilverRecipe
from bioner.training.splits import HeldOut, SplitCorpus

log = logging.getLogger(__name__)

# A sample comes from so many shards, or from more if those have too few documents. MEDLINE has thousands, and a
# shard's texts can only be decoded all together.
SAMPLED_SHARDS = 256
# A mention's first fields. Its ids, names and voters would more than double the memory.
_FIELDS_LEARNT_FROM = ("start_char", "end_char", "mention", "entity_type", "confidence")
_CREDIBILITY_ROUNDS = 40


def load_silver(silver: SilverRecipe, recipe: Recipe, held_out: HeldOut) -> SplitCorpus:
    """At most `silver.max_documents` of the documents that the set covers whole, for all its types."""
    with reading(Folder(str(silver.store.resolve()))) as store:
        store.require_current(silver.annotator)
        entity_types = tuple(store.entity_types(silver.annotator))
        shards = {shard.name: shard for shard in store.shards() if silver.annotator in shard.sets}
        sample = _draw(list(shards.values()), silver, entity_types)
        documents = [one for name, ids in sample.items() for one in _read(shards[name], silver.annotator, ids)]
    kept = held_out.without(sorted(documents, key=lambda annotated: annotated.document.doc_id))
    if not kept:
        raise BionerError(f"{silver.store}: no document of {silver.annotator} is left to train on; widen the filter")
    name = f"silver ({silver.annotator})"
    source = CorpusRecipe(name, train=(silver.store,), weight=silver.weight, credit=silver.credit or "model-labelled")
    corpus = SplitCorpus(
        source, entity_types, kept, removed=len(documents) - len(kept), min_confidence=silver.min_confidence
    )
    if len(documents) == silver.max_documents:
        log.info("%s: a sample of %s documents; max_documents sets its size", name, len(documents))
    log.info("%s: %s documents, %s removed as held out", name, len(kept), corpus.removed)
    return _credible(corpus, recipe, silver.credible_folds) if silver.credible_folds else corpus


def _draw(shards: Sequence[Shard], silver: SilverRecipe, entity_types: Sequence[str]) -> dict[str, list[str]]:
    """By shard, the ids whose hashes are lowest. No text is decoded for this."""

    def candidates() -> Iterator[tuple[int, str, str]]:
        documents = shards_with_any = 0
        for shard in sorted(shards, key=lambda shard: stable_hash(shard.name)):
            doc_ids = _eligible_ids(shard, silver, entity_types)
            yield from ((stable_hash(doc_id), doc_id, shard.name) for doc_id in doc_ids)
            documents, shards_with_any = documents + len(doc_ids), shards_with_any + bool(doc_ids)
            if shards_with_any >= SAMPLED_SHARDS and documents >= silver.max_documents:
                return

    sample = defaultdict(list)
    for _, doc_id, shard_name in heapq.nsmallest(silver.max_documents, candidates()):
        sample[shard_name].append(doc_id)
    return sample


def _eligible_ids(shard: Shard, silver: SilverRecipe, entity_types: Sequence[str]) -> frozenset[str]:
    file = shard.read_set(silver.annotator)
    if not file or len(file.coverage.documents) < len(entity_types):
        return frozenset()
    doc_ids = _ids_with_mesh(shard, silver.mesh) if silver.mesh else shard.read_ids()["doc_id"]
    by_type = file.coverage.among(doc_ids.to_pylist())
    return frozenset.intersection(*by_type.values()).difference(file.coverage.stretches) if by_type else frozenset()


def _ids_with_mesh(shard: Shard, wanted: Iterable[str]) -> pa.ChunkedArray:
    documents = shard.read_documents(["doc_id", "mesh"])
    terms = documents["mesh"].combine_chunks()
    is_wanted = is_among(pc.utf8_lower(terms.flatten()), [term.lower() for term in wanted])
    return documents["doc_id"].take(pc.list_parent_indices(terms).filter(is_wanted))


def _read(shard: Shard, annotator: str, doc_ids: Sequence[str]) -> list[AnnotatedDocument]:
    rows = rows_among(shard.read_sets([annotator])[annotator].table, doc_ids).select(["doc_id", *_FIELDS_LEARNT_FROM])
    mentions = defaultdict(list)
    for doc_id, *fields in zip(*rows.to_pydict().values(), strict=True):
        mentions[doc_id].append(Mention(*fields))
    documents = documents_of(rows_among(shard.read_documents(TEXT_COLUMNS), doc_ids))
    return [AnnotatedDocument(document, mentions[document.doc_id]) for document in documents]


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
                if _typed_spans(given) == _typed_spans(mentions_within(found, start, end)):
                    text = [("sentence", None, annotated.document.text[start:end])]
                    credible.append(AnnotatedDocument(Document.from_passages(annotated.document.doc_id, text), given))
    log.info("%s: %s of %s sentences are credible", corpus.recipe.name, len(credible), total)
    return replace(corpus, train=credible)


def _typed_spans(mentions: Iterable[Mention]) -> set[tuple[int, int, str]]:
    return {(mention.start_char, mention.end_char, mention.entity_type) for mention in mentions}
