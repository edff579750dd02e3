"""Give mentions that came without one the sentence that holds them."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bioner.tables import passage_starts_of, rows_among, with_columns
from bioner.text.sentences import sentence_bounds
from bioner.text.tokens import tokenise


def with_sentences(annotations: pa.Table, documents: pa.Table) -> pa.Table:
    """A mention that crosses a break gets all the sentences that it touches."""
    lacks_one = annotations["sentence_start"].is_null()
    documents = rows_among(documents, annotations["doc_id"].filter(lacks_one))
    if not len(documents):
        return annotations
    tokens = tokenise(documents["text"].to_pylist())
    bounds = sentence_bounds(tokens, passage_starts_of(documents).to_pylist())
    # Offsets count through all texts at once. The last entry stands for "no such sentence".
    starts, ends = np.append(tokens.starts[bounds[:-1]], 1 << 40), np.append(tokens.ends[bounds[1:] - 1], -1)
    shift = tokens.text_starts[pc.index_in(annotations["doc_id"], documents["doc_id"]).fill_null(0).to_numpy()]
    start, end = annotations["start_char"].to_numpy() + shift, annotations["end_char"].to_numpy() + shift
    found = {
        "sentence_start": np.minimum(starts[np.searchsorted(ends[:-1], start, side="right")], start),
        "sentence_end": np.maximum(ends[np.searchsorted(starts[:-1], end) - 1], end),
    }
    filled = {
        name: pc.coalesce(annotations[name], pa.array((own - shift).astype(np.int32))) for name, own in found.items()
    }
    return with_columns(annotations, **filled)
