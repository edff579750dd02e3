"""Write CoNLL: a token and its tag on each line."""

from collections import Counter
from collections.abc import Iterable
from typing import IO

import numpy as np

from bioner.formats.annotated.conll import ID_COMMENT
from bioner.formats.annotated.writing import count_left_out
from bioner.schema import AnnotatedDocument
from bioner.text.sentences import sentence_bounds
from bioner.text.tokens import tokenise

_FIELDS_LEFT_OUT = ("confidence", "concept_ids", "voters", "concept_name", "concept_confidence")


def write(documents: Iterable[AnnotatedDocument], out: IO[bytes], left_out: Counter[str]) -> None:
    """In IOB2, which holds one mention per token: of overlapping ones, the longest is written."""
    for annotated in documents:
        document = annotated.document
        tokens = tokenise([document.text])
        tags = ["O"] * len(tokens)
        first_of = {start: index for index, start in enumerate(tokens.starts.tolist())}
        last_of = {end: index for index, end in enumerate(tokens.ends.tolist())}
        for mention in sorted(annotated.mentions, key=lambda mention: mention.start_char - mention.end_char):
            first, last = first_of.get(mention.start_char), last_of.get(mention.end_char)
            if first is None or last is None:
                left_out["mentions that begin or end inside a token"] += 1
            elif set(tags[first : last + 1]) != {"O"}:
                left_out["mentions that overlap a longer one"] += 1
            else:
                label = "_".join(mention.entity_type.split())
                tags[first : last + 1] = [f"B-{label}"] + [f"I-{label}"] * (last - first)
        count_left_out(annotated.mentions, _FIELDS_LEFT_OUT, left_out)
        breaks = np.isin(np.arange(len(tokens)), sentence_bounds(tokens, [document.passage_starts])[1:])
        lines = [ID_COMMENT + " ".join(document.doc_id.split())]
        for word, tag, opens in zip(tokens.slices(tokens.starts, tokens.ends), tags, breaks, strict=True):
            lines.append(("\n" if opens and not tag.startswith("I") else "") + f"{word}\t{tag}")
        out.write("\n".join([*lines, "", ""]).encode())
