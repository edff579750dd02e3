"""CoNLL: one token a line with its tag last, in IOB1, IOB2 or IOBES, and an empty line after each sentence.

The text of a document is its tokens joined by spaces. Without -DOCSTART- lines, each sentence is a document.
"""

import hashlib
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import IO, NamedTuple

import numpy as np

from bioner.errors import BadInput
from bioner.io import limits
from bioner.io.streams import numbered_lines
from bioner.schema import AnnotatedDocument, Document, Mention, Record, Rejected
from bioner.text.sentences import sentence_bounds
from bioner.text.tokens import tokenise

TOKEN_LINE = re.compile(r"\s*(\S+)\s+(?:\S+\s+)*(?:O|([BIESLU])(?:-(\S+))?)\s*")
DOCUMENT_START = "-DOCSTART-"
ID_COMMENT = "# doc_id = "
# The label of bare B and I tags.
UNTYPED = "entity"


class _Token(NamedTuple):
    line: int
    text: str
    prefix: str
    label: str


def read(stream: IO[bytes]) -> Iterator[Record]:
    documents = _documents(stream)
    scheme = _scheme([sentence for _, sentences in documents for sentence in sentences])
    repeats: Counter[str] = Counter()
    for doc_id, sentences in documents:
        texts = [("sentence", None, " ".join(token.text for token in sentence)) for sentence in sentences]
        annotated = AnnotatedDocument(Document.from_passages(doc_id, texts))
        if not doc_id:
            # Named by content, so that gold and a system's output for the same tokens agree on ids.
            digest = hashlib.sha256(annotated.document.text.encode()).hexdigest()[:16]
            repeats[digest] += 1
            annotated.document.doc_id = f"conll-{digest}-{repeats[digest]}"
        for sentence, passage in zip(sentences, annotated.document.passages, strict=True):
            _add_mentions(annotated, sentence, passage.start_char, scheme)
        yield annotated


def _documents(stream: IO[bytes]) -> list[tuple[str, list[list[_Token]]]]:
    groups: list[tuple[str, list[list[_Token]]]] = [("", [[]])]
    for number, line in numbered_lines(stream):
        if number > limits.CONLL_LINES:
            raise BadInput(f"it has over {limits.CONLL_LINES:,} lines; split it into several files")
        if line.startswith(DOCUMENT_START):
            groups.append(("", [[]]))
        elif line.startswith(ID_COMMENT):
            groups.append((line.removeprefix(ID_COMMENT).strip(), [[]]))
        elif not line.strip():
            groups[-1][1].append([])
        elif fields := TOKEN_LINE.fullmatch(line):
            prefix = {"L": "E", "U": "S", None: "O"}.get(fields[2], fields[2])
            groups[-1][1][-1].append(_Token(number, fields[1], prefix, fields[3] or UNTYPED if fields[2] else ""))
        elif not line.startswith(("# ", "###")):
            raise BadInput(f"line {number} is not a token followed by a tag such as O or B-Gene; mend that line")
    if len(groups) == 1:
        return [("", [sentence]) for sentence in groups[0][1] if sentence]
    return [(doc_id, list(filter(None, sentences))) for doc_id, sentences in groups if any(sentences)]


def _scheme(sentences: list[list[_Token]]) -> str:
    """IOB1 uses B only to part two mentions that touch, so any other B shows that the file is in IOB2."""
    if any(token.prefix in "ES" for sentence in sentences for token in sentence):
        return "IOBES"
    pairs = (pair for sentence in sentences for pair in itertools.pairwise([_Token(0, "", "O", ""), *sentence]))
    return "IOB2" if any(token.prefix == "B" and last.label != token.label for last, token in pairs) else "IOB1"


def _add_mentions(annotated: AnnotatedDocument, sentence: list[_Token], offset: int, scheme: str) -> None:
    runs: list[tuple[int, list[_Token]]] = []
    last = _Token(0, "", "O", "")
    for token in sentence:
        if token.prefix in "IE" and last.prefix in "BI" and last.label == token.label:
            runs[-1][1].append(token)
        elif token.prefix != "O":
            runs.append((offset, [token]))
        last, offset = token, offset + len(token.text) + 1
    for start, run in runs:
        text = " ".join(token.text for token in run)
        if scheme == "IOB1" or (run[0].prefix in "BS" and (scheme == "IOB2" or run[-1].prefix in "ES")):
            annotated.mentions.append(Mention(start, start + len(text), text, run[0].label))
        else:
            annotated.rejected.append(Rejected(run[0].line, f"the tags of {text[:80]!r} are not valid {scheme}"))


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
                left_out["confidences"] += mention.confidence is not None
                left_out["concept ids"] += len(mention.concept_ids)
                left_out["lists of voters"] += bool(mention.voters)
        breaks = np.isin(np.arange(len(tokens)), sentence_bounds(tokens, [document.passage_starts])[1:])
        lines = [ID_COMMENT + " ".join(document.doc_id.split())]
        for word, tag, opens in zip(tokens.slices(tokens.starts, tokens.ends), tags, breaks, strict=True):
            lines.append(("\n" if opens and not tag.startswith("I") else "") + f"{word}\t{tag}")
        out.write("\n".join([*lines, "", ""]).encode())
