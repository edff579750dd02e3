"""The documents that a linker learns from, as Arrow tables, with their ids brought up to date."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bioner.annotators.interface import Annotator
from bioner.formats.corpora import load_corpus
from bioner.linking.keys import Names
from bioner.linking.organisms import SPECIES_OF_STRAIN
from bioner.linking.vocabulary import Vocabulary
from bioner.schema import ENTITY_TYPES, MENTIONS, AnnotatedDocument, Mention
from bioner.text.sentences import sentence_spans
from bioner.training.splits import HeldOut

log = logging.getLogger(__name__)

# Variants get their ids by rule.
LINKED_TYPES = ENTITY_TYPES[:-1]
# With fewer ids than this, a corpus does not give ids to a type, and a missing one does not mean "no concept".
_LEAST_SHARE_WITH_IDS = 0.3


class Labelled(NamedTuple):
    texts: pa.Array
    # As `schema.MENTIONS`. `concept_ids` is empty where a mention has no concept, and null where nobody said.
    mentions: pa.Table
    # [texts] the same for the copies of a document that two corpora hold.
    documents: np.ndarray

    def only(self, is_kept: np.ndarray) -> "Labelled":
        """The mentions of some texts. The texts all stay."""
        return self._replace(mentions=self.mentions.filter(is_kept[self.mentions["text_index"].to_numpy()]))


def load_labelled(paths: Iterable[Path], held_out: HeldOut) -> list[list[AnnotatedDocument]]:
    corpora = []
    for path in paths:
        documents = load_corpus([path]).documents
        corpora.append(held_out.without(documents))
        log.info(
            "%s: %s documents, %s removed as held out", path.name, len(corpora[-1]), len(documents) - len(corpora[-1])
        )
    return corpora


def labelled_of(corpora: Iterable[Sequence[AnnotatedDocument]], with_sentences: bool = False) -> Labelled:
    texts: list[str] = []
    rows, doc_ids = [], []
    done: set[tuple[str, str]] = set()
    for documents in corpora:
        mentions = [mention for annotated in documents for mention in annotated.mentions]
        linked = Counter(mention.entity_type for mention in mentions if mention.concept_ids)
        totals = Counter(mention.entity_type for mention in mentions)
        types = [name for name in LINKED_TYPES if linked[name] > _LEAST_SHARE_WITH_IDS * totals[name]]
        for annotated in documents:
            document = annotated.document
            wanted = [name for name in types if (document.doc_id, name) not in done]
            done.update((document.doc_id, name) for name in wanted)
            if own := [mention for mention in annotated.mentions if mention.entity_type in wanted]:
                own = (
                    _in_sentences(own, sentence_spans(document.text, document.passage_starts))
                    if with_sentences
                    else own
                )
                rows += [{"text_index": len(texts), **mention._asdict()} for mention in own]
                texts.append(document.text)
                doc_ids.append(document.doc_id)
    document_numbers = np.unique(np.array(doc_ids, str), return_inverse=True)[1]
    return Labelled(pa.array(texts, pa.string()), pa.Table.from_pylist(rows, MENTIONS), document_numbers)


def with_species_tagged(gold: Labelled, annotator: Annotator) -> Labelled:
    """A corpus of genes marks no species or cell lines, but in use the linker has the model's to go by."""
    tagged, extra = annotator.annotate(gold.texts), []
    for entity_type in ("species", "cell_line"):
        labelled = gold.mentions.filter(pc.field("entity_type") == entity_type)["text_index"]
        own = tagged.filter((pc.field("entity_type") == entity_type) & ~pc.field("text_index").isin(labelled))
        extra.append(with_ids(own, pa.nulls(len(own), MENTIONS.field("concept_ids").type)))
    order = [(name, "ascending") for name in ("text_index", "start_char", "end_char")]
    return gold._replace(mentions=pa.concat_tables([gold.mentions, *extra]).sort_by(order))


def with_current_ids(labelled: Labelled, terminologies: Vocabulary) -> Labelled:
    """An id that the terminologies lack becomes the one that they give its cross-reference, or its commonest name.

    Any other MeSH or OMIM id is retired or of no use, and its mentions teach nothing. A gene keeps its id.
    """
    mentions = labelled.mentions
    ids = mentions["concept_ids"].to_pylist()
    strings, types = mentions["mention"].to_pylist(), mentions["entity_type"].to_pylist()
    names: defaultdict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
    for own, string, entity_type in zip(ids, strings, types, strict=True):
        for concept_id in own or ():
            names[concept_id][string, entity_type] += len(string) * (len(own) == 1)
    rows = terminologies.rows_of(pa.array(list(names), pa.string()))
    unknown = [
        concept_id
        for concept_id, row in zip(names, rows, strict=True)
        if row < 0 and not concept_id.startswith("NCBIGene:")
    ]
    best = [names[concept_id].most_common(1)[0][0] for concept_id in unknown]
    keys = Names(
        pa.array([name for name, _ in best], pa.string()), np.array([ENTITY_TYPES.index(kind) for _, kind in best], int)
    ).keys
    hits = terminologies.names.look_up(keys.folded, keys.exact)
    current: dict[str, str | None] = {
        concept_id: None for concept_id in unknown if concept_id.startswith(("MESH:C", "OMIM:"))
    }
    found = terminologies.concepts["concept_id"].take(np.maximum(hits.concept, 0)).to_pylist()
    for hit in np.argsort(-hits.source, kind="stable"):
        old = unknown[hits.probe[hit]]
        if hits.concept[hit] >= 0 and found[hit].partition(":")[0] == old.replace("OMIM", "MESH").partition(":")[0]:
            current[old] = found[hit]
    diseases = terminologies.concepts.filter(pc.field("entity_type") == "disease").select(["concept_id", "xrefs"])
    for row in diseases.to_pylist():
        if row["concept_id"].startswith("MESH:"):
            current |= {xref: row["concept_id"] for xref in row["xrefs"] if xref in current}
    current |= {f"NCBITaxon:{strain}": f"NCBITaxon:{species}" for strain, species in SPECIES_OF_STRAIN.items()}
    renewed = (own and [current.get(concept_id, concept_id) for concept_id in own] for own in ids)
    usable = [None if own is None or None in own else own for own in renewed]
    return labelled._replace(mentions=with_ids(mentions, pa.array(usable, MENTIONS.field("concept_ids").type)))


def with_ids(mentions: pa.Table, concept_ids: pa.Array) -> pa.Table:
    return mentions.set_column(MENTIONS.get_field_index("concept_ids"), "concept_ids", concept_ids)


def _in_sentences(mentions: list[Mention], sentences: list[tuple[int, int]]) -> list[Mention]:
    places = np.searchsorted([start for start, _ in sentences], [mention.start_char for mention in mentions], "right")
    return [
        mention._replace(sentence_start=sentences[place - 1][0], sentence_end=sentences[place - 1][1])
        for mention, place in zip(mentions, np.maximum(places, 1), strict=True)
    ]
