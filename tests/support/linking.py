"""Link invented mentions without a tagger. In a text, `[TREM2|gene]` marks a mention."""

import re
from functools import cache

import pyarrow as pa

from bioner.annotators.tagger import mentions_by_text
from bioner.linking.linker import Linker
from bioner.linking.sources import LinkSources
from bioner.model.folder import BUNDLED
from bioner.schema import MENTIONS
from bioner.text.sentences import sentence_spans
from tests.support.commands import CHECKOUT

CASES = CHECKOUT / "tests/linking/cases"
_MARK = re.compile(r"\[([^|\[\]]+)\|(\w+)\]")


@cache
def bundled_linker(taxon=None):
    return Linker.open(LinkSources(BUNDLED, taxon=taxon))


def batch_of(*marked):
    texts, rows = [_MARK.sub(r"\1", text) for text in marked], []
    for index, text in enumerate(marked):
        sentences = sentence_spans(texts[index])
        for found in _MARK.finditer(text):
            start = len(_MARK.sub(r"\1", text[: found.start()]))
            first, last = next(span for span in sentences if span[0] <= start < span[1])
            rows.append(
                {"text_index": index, "start_char": start, "end_char": start + len(found[1]), "mention": found[1]}
                | {
                    "entity_type": found[2],
                    "confidence": 0.5,
                    "concept_ids": [],
                    "sentence_start": first,
                    "sentence_end": last,
                }
            )
    return pa.Table.from_pylist(rows, MENTIONS), pa.array(texts, pa.string())


def linked(linker, marked, mesh=None):
    return mentions_by_text(linker.link(*batch_of(marked), None if mesh is None else pa.array([mesh])), 1)[0]


def ids(linker, marked, mesh=None):
    """Each mention's ids as one string."""
    return [" ".join(mention.concept_ids) for mention in linked(linker, marked, mesh)]
