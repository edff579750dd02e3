"""CoNLL: one token a line with its tag last, in IOB1, IOB2 or IOBES, and an empty line after each sentence.

The text of a document is its tokens joined by spaces. Without -DOCSTART- lines, each sentence is a document.
"""

import hashlib
import itertools
import re
from collections import Counter
from collections.abc import Iterator
from typing import IO, NamedTuple

from bioner.errors import BadInput
from bioner.formats.annotated.gold_spans import is_printable
from bioner.io import limits
from bioner.io.streams import numbered_lines
from bioner.schema import AnnotatedDocument, Document, Mention, Record, Rejected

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
    size = 0
    for number, line in numbered_lines(stream):
        size += len(line)
        if number > limits.CONLL_LINES or size > limits.CONLL_CHARACTERS:
            most = f"{limits.CONLL_LINES:,} lines or {limits.CONLL_CHARACTERS:,} characters"
            raise BadInput(f"it has over {most}; split it into several files")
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
        if not is_printable(run[0].label):
            annotated.rejected.append(
                Rejected(run[0].line, f"the type {run[0].label[:80]!r} holds a control character")
            )
        elif scheme == "IOB1" or (run[0].prefix in "BS" and (scheme == "IOB2" or run[-1].prefix in "ES")):
            annotated.mentions.append(Mention(start, start + len(text), text, run[0].label))
        else:
            annotated.rejected.append(Rejected(run[0].line, f"the tags of {text[:80]!r} are not valid {scheme}"))
