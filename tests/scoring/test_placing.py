import itertools

import pytest

from bioner.schema import AnnotatedDocument, Document, Mention
from bioner.scoring.placing import place
from bioner.text.spelling import plain_spelling
from tests.support.reading import read

TITLE = "Aspirin can provoke asthma."
ENDING = "In short, aspirin should be avoided by every adult who has asthma."
TABLE = "Table 1 lists the doses of ibuprofen that were given on each day."
BODY = "Table 1 shows that ibuprofen did no harm to any of those who took it."


def document_of(*passages):
    return Document.from_passages("1", [("paragraph", None, passage) for passage in passages])


def record_of(text, *strings):
    mentions = [Mention(text.index(one), text.index(one) + len(one), one, "any") for one in strings]
    return AnnotatedDocument(Document("1", text), mentions)


@pytest.mark.parametrize(
    ("theirs", "ours", "seen"),
    [
        ([TITLE], [TITLE, "Aspirin", "asthma", TITLE], [0]),
        ([TITLE, "CONCLUSIONS:", ENDING], [TITLE, ENDING, BODY, "Conclusions", ENDING], [0, 1]),
        ([TITLE, BODY], [TITLE, TABLE, *["asthma"] * 50, BODY], [0, 52]),
        ([BODY], [TITLE, TABLE, BODY], [2]),
        (["Something else entirely, on gout."], [TITLE, BODY], []),
    ],
)
def test_the_stretches_are_the_passages_that_the_source_had(theirs, ours, seen):
    document = document_of(*ours)
    stretches = place(record_of(" ".join(theirs)), document).stretches
    assert " ".join(document.text[start:end] for start, end in stretches) == " ".join(ours[index] for index in seen)
    assert [start for start, _ in stretches] == [document.passages[at].start_char for at in seen if at - 1 not in seen]


def test_a_table_that_was_moved_to_the_end_is_found():
    document = document_of(TITLE, TABLE, BODY, *[ENDING] * 5)
    found = place(record_of(" ".join([TITLE, BODY, *[ENDING] * 5, TABLE]), "ibuprofen that", "ibuprofen did"), document)
    assert found == (record_of(document.text, "ibuprofen that", "ibuprofen did").mentions, [], None)


def test_a_source_of_which_no_span_can_be_placed_covers_nothing():
    assert place(record_of(f"{TITLE} {BODY}", "ibuprofen"), document_of(TITLE)).stretches == []


@pytest.mark.parametrize("has_text", [True, False])
@pytest.mark.parametrize("before", ["", "Title. "])
def test_white_space_at_an_edge_is_not_stored(has_text, before):
    text = "Levels of TNF-α rose in every one of the mice."
    record = record_of(text, "TNF-α ", " mice")
    record.has_text = has_text
    assert place(record, document_of(before + text)).placed == record_of(before + text, "TNF-α", "mice").mentions


def test_without_text_a_string_moves_only_if_it_occurs_as_often_as_claimed():
    record = record_of("IL-2 and IL-21 (+)-JQ1 asthma", "IL-2", "(+)-JQ1", "asthma")
    record.has_text = False
    text = "New: IL-2 and IL-21 (+)-JQ1 asthma, asthma"
    assert place(record, document_of(text)) == (record_of(text, "IL-2", "(+)-JQ1").mentions, record.mentions[2:], None)


def as_others_see_it(document, mentions):
    """With section labels, spelt-out Greek and spaces round hyphens."""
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
        placed, unplaced, stretches = place(as_others_see_it(document, mentions), document)
        assert stretches is None
        assert [mention[:3] for mention in placed] == [mentions[int(mention.entity_type)][:3] for mention in placed]
        total, lost = total + len(mentions), lost + len(unplaced)
    assert total > 5000
    assert lost < 0.002 * total
