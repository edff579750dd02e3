"""Real records as another system sees them: with section labels, spelt-out Greek and spaces round hyphens."""

import itertools

from bioner.schema import AnnotatedDocument, Document, Mention
from bioner.scoring.placing import place_mentions
from bioner.text.spelling import plain_spelling
from tests.support.reading import read


def as_others_see_it(document, mentions):
    labels = {start: f"{label}: " for _, label, start, *_ in document.passages if label}
    pieces = [" - " if character == "-" else plain_spelling(character) for character in document.text]
    ends = list(itertools.accumulate(len(labels.get(at, "") + piece) for at, piece in enumerate(pieces)))
    text = "".join(labels.get(at, "") + piece for at, piece in enumerate(pieces))
    spans = [
        (ends[mention.start_char] - len(pieces[mention.start_char]), ends[mention.end_char - 1]) for mention in mentions
    ]
    # The type carries the mention's number, so that the test knows where each belongs.
    moved = [Mention(start, end, text[start:end], str(number)) for number, (start, end) in enumerate(spans)]
    return AnnotatedDocument(Document(document.doc_id, text), moved)


def test_every_span_that_is_placed_is_in_its_right_place(real_data, tagger):
    documents = read((real_data / "pubmed/pubmed20n1015.xml.gz").read_bytes())
    total = lost = 0
    for document, mentions in zip(documents, tagger.tag_documents(documents), strict=True):
        placed, unplaced = place_mentions(as_others_see_it(document, mentions), document.text)
        assert [mention[:3] for mention in placed] == [mentions[int(mention.entity_type)][:3] for mention in placed]
        total, lost = total + len(mentions), lost + len(unplaced)
    assert total > 5000
    assert lost < 0.002 * total
