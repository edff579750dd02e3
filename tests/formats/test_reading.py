"""Files as people save them, and files that must be refused."""

import bz2
import gzip
import io
import json
import lzma

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from bioner.errors import BadInput
from bioner.formats.documents.own_tables import Columns
from bioner.io import limits
from bioner.schema import Rejected
from tests.support.reading import read
from tests.support.records import article, jats, pubmed

XML = pubmed(article(1, "Sjögren\nsyndrome."))
ROWS = [("1", "Aspirin, é; more"), ("007", 'A "quoted"\nline')]


def texts(content, name, **options):
    return [(record.doc_id, record.text) for record in read(content, name, **options)]


@pytest.mark.parametrize(
    "content",
    [
        b"\xef\xbb\xbf" + XML.encode(),
        b"\r\n\r\n" + XML.replace("\n", "\r\n").encode(),
        XML.replace("utf-8", "UTF-16").encode("utf-16"),
        b"\xfe\xff" + XML.replace("utf-8", "UTF-16").encode("utf-16-be"),
        XML.replace("utf-8", "ISO-8859-1").encode("latin-1"),
        gzip.compress(XML.encode()[:50]) + gzip.compress(XML.encode()[50:]),
        bz2.compress(XML.encode()),
        lzma.compress(XML.encode()),
    ],
    ids=range(8),
)
def test_xml_as_saved(content):
    assert texts(content, "any name.DAT") == [("1", "Sjögren syndrome.")]


@pytest.mark.parametrize(
    "content",
    [
        'id,text\n1,"Aspirin, é; more"\n007,"A ""quoted""\nline"\n',
        '\ufeffText;year;ID\r\n"Aspirin, é; more";1,5;1\r\n;;\r\n\r\n"A ""quoted""\nline";2;007',
        'My export\n\nDoc ID\ttext\t\n1\tAspirin, é; more\t\n007\t"A ""quoted""\nline"\t\n',
        "\n\r\n".join(json.dumps({"ID": doc_id, "text": text}) for doc_id, text in ROWS),
    ],
    ids=range(4),
)
def test_tables_as_saved(content):
    assert texts(content, "export.DAT") == ROWS


def test_parquet_with_named_columns():
    buffer = io.BytesIO()
    pq.write_table(pa.table({"key": [1.0, 2.0, None], "body": ["One", None, "Three"]}), buffer)
    first, second, third = read(buffer.getvalue(), "t.parquet", columns=Columns("key", "body"))
    assert [(first.doc_id, first.text), (second.doc_id, second.text), type(third)] == [
        ("1", "One"),
        ("2", ""),
        Rejected,
    ]
    with pytest.raises(BadInput, match="--id-column"):
        read(buffer.getvalue(), "t.parquet")


def test_a_text_file_is_read_only_when_asked_for():
    assert texts("Line one.\r\nLine two.", "a b.TXT", text_files=True) == [("a b", "Line one.\r\nLine two.")]
    with pytest.raises(BadInput, match="--text-files"):
        read("Line one.", "a.txt")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.csv", "id,text\n1,one, with a bare comma\n2,two\n"),
        ("t.jsonl", '\n{"id": 1, "text": \n{"id": 2, "text": "two"}\n'),
        ("t.jsonl", '\n{"id": 1, "text": "\\ud83d"}\n{"id": 2, "text": "two"}\n'),
        (
            "t.jsonl",
            '\n{"id": 1, "text": "a", "mentions": [], "passages": [{"kind": "k", "start_char": 0.5, "end_char": 1}]}\n{"id": 2, "text": "two"}',
        ),
    ],
)
def test_a_bad_row_is_rejected_by_its_line_and_the_file_goes_on(name, content):
    bad, good = read(content, name)
    assert (type(bad), bad.position, good.text) == (Rejected, 2, "two")


def entities(declarations, title):
    return f"<!DOCTYPE PubmedArticleSet [{declarations}]><PubmedArticleSet>{article(1, title)}</PubmedArticleSet>"


LAUGHS = '<!ENTITY e0 "laugh">' + "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.xml.gz", gzip.compress(XML.encode())[:-12], "truncated"),
        ("a.xml", XML[:-25], "cut-off XML.*fetch it again"),
        ("a.xml", XML.replace("</Article>", ""), "malformed XML.*mend it"),
        ("a.xml.gz", "<!DOCTYPE html>\n<html><body><h1>503<br></h1></body></html>", "HTML page"),
        ("a.xml", "<rss/>", "root <rss>"),
        ("a.xml", "", "empty"),
        ("a.xml", b"\x89PNG\r\n\0\0", "not PubMed"),
        ("a.xml", pubmed(article(1, "<i>" * 300 + "</i>" * 300)), "limit on nesting"),
        ("a.xml", entities(LAUGHS, "&e10;"), "entity expansion"),
        ("a.csv", "id,text\n1,é\n".encode("latin-1"), "not UTF-8"),
        ("a.csv", "id,text\n1,é\n".encode("utf-16"), "UTF-8"),
        ("a.csv", 'id,text\n1,"open\n2,two\n', "row at line 2"),
        ("a.csv", "key,body\n1,one\n", "--id-column"),
    ],
    ids=range(13),
)
def test_refusals_name_the_cause(name, content, cause):
    with pytest.raises(BadInput, match=cause):
        read(content, name)


def test_no_dtd_or_external_entity_is_loaded(tmp_path):
    (secret := tmp_path / "secret").write_text("a secret, and no valid DTD")
    assert read(
        XML.replace("<PubmedArticleSet>", f'<!DOCTYPE PubmedArticleSet SYSTEM "{secret}"><PubmedArticleSet>')
    ) == read(XML)
    assert read(f'<!DOCTYPE article SYSTEM "{secret}">{jats()}') == read(jats())
    with pytest.raises(BadInput, match="not defined"):
        read(entities(f'<!ENTITY leak SYSTEM "{secret}">', "&leak;"))


@pytest.mark.parametrize(
    ("limit", "content", "cause"),
    [
        ("RECORD_MARKUP", pubmed(article(1, "<i/>" * 200_000)), "a record has over"),
        ("RECORD_BYTES", pubmed(article(1, "word " * 100_000)), "a record has over"),
        ("EXPANSION_GRACE_BYTES", gzip.compress(b"id,text\n" + b"\n" * 2_000_000), "unpacks to over"),
        ("LINE_CHARACTERS", "id,text\n1," + "x" * 200_000, "a line has over"),
        ("CONLL_LINES", "word\tO\n" * 100_001, "100,000 lines"),
        ("BIOC_JSON_CHARACTERS", '{"infons": {}' + " " * 100_000 + "}", "100,000 characters"),
    ],
    ids=range(6),
)
def test_limits(monkeypatch, limit, content, cause):
    monkeypatch.setattr(limits, limit, 100_000)
    with pytest.raises(BadInput, match=cause):
        read(content)


def test_the_limits_are_for_a_record_and_not_for_a_file(monkeypatch):
    monkeypatch.setattr(limits, "RECORD_BYTES", 100_000)
    assert len(read(pubmed(*map(article, range(3000))))) == 3000
