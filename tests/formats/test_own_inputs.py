"""Inputs that people have: downloads from PubMed and Europe PMC, packages, and their own tables."""

import datetime
import gzip
import io
import json
import zipfile
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from bioner.errors import BadInput
from bioner.formats.documents.excel import sheet_rows
from bioner.formats.documents.own_tables import Columns
from bioner.formats.names import is_plainly_not_input
from bioner.formats.reading import FileReader, ReadOptions
from bioner.io import limits
from bioner.schema import Mention, Rejected
from tests.support.reading import passages, read
from tests.support.records import article, jats, pubmed

CASES = Path(__file__).parent / "cases"
FERRETS = "Caffeine and colitis in ferrets, part {} Caffeine eased colitis."


def texts(records):
    return [(record.doc_id, record.text) for record in records]


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        ("europe-pmc-bulk/PMC9900001_PMC9900002.xml", [(f"PMC990000{n}", FERRETS.format(n)) for n in (1, 2)]),
        ("meca-archive/preprint.meca", [("10.1101/2099.01.01.000001", FERRETS.format(1))]),
        ("own-tables/pandas.csv", [("1", "Aspirin"), ("2", "Metformin")]),
        ("own-tables/pubmed-website.csv", [("99000003", "Aspirin can provoke asthma")]),
        (
            "own-tables/title-abstract.csv",
            [("1", "Aspirin can provoke asthma. We studied it."), ("2", "Metformin in diabetes.")],
        ),
    ],
)
def test_cases(file, expected):
    assert texts(read((CASES / file).read_bytes(), file)) == expected


def test_medline_text_gives_what_the_xml_gives():
    text = """
PMID- 7
DP  - 2020 Jan
TI  - A long
      title.
LID - 10.1/x [doi]
AB  - AIM: To see DNA: all of it. MATERIALS AND
      METHODS: We looked.
OAB - Publisher: Hola.
OABL- spa
LA  - eng
PT  - Retracted Publication
JT  - J
MH  - *Asthma/drug therapy
PMC - PMC9
"""
    inside = (
        "<Journal><JournalIssue><PubDate><Year>2020</Year></PubDate></JournalIssue><Title>J</Title></Journal>"
        '<ELocationID EIdType="doi">10.1/x</ELocationID><Abstract><AbstractText Label="AIM">To see DNA: all of it.'
        '</AbstractText><AbstractText Label="MATERIALS AND METHODS">We looked.</AbstractText></Abstract><Language>eng'
        "</Language><PublicationTypeList><PublicationType>Retracted Publication</PublicationType></PublicationTypeList>"
    )
    beside = "<MeshHeadingList><MeshHeading><DescriptorName>Asthma</DescriptorName></MeshHeading></MeshHeadingList>"
    data = '<ArticleIdList><ArticleId IdType="pmc">PMC9</ArticleId></ArticleIdList>'
    expected = read(pubmed(article(7, "A long title.", inside=inside, beside=beside, data=data)))
    assert read(text.replace("\n", "\r\n"), "pubmed-asthma-set.txt") == expected
    assert not is_plainly_not_input("downloads/pubmed-asthma-set.txt", text_files=False)
    assert [record.doc_id for record in read((CASES / "medline-text/citations.nbib").read_bytes())] == [
        "99000001",
        "99000002",
    ]


@pytest.mark.parametrize(
    ("header", "columns", "expected"),
    [
        ("PMID,Title,Abstract", Columns(), [("title", None, "One"), ("abstract", None, "Two")]),
        ("id,title,text", Columns(), [("text", None, "Two")]),
        ("id,title,abstract", Columns(text="abstract"), [("text", None, "Two")]),
        ("id,head,body", Columns(text="body", title="head"), [("title", None, "One"), ("text", None, "Two")]),
    ],
)
def test_when_a_title_goes_before_the_text(header, columns, expected):
    row = ["1", "One", "Two"]
    as_json = json.dumps(dict(zip(header.split(","), row, strict=True)))
    for name, content in (("a.csv", f"{header}\n{','.join(row)}"), ("a.jsonl", as_json)):
        assert passages(read(content, name, columns=columns)[0]) == expected


@pytest.mark.parametrize(
    ("name", "content"), [("a.csv", "id,title,body\n1,a,b"), ("a.jsonl", '{"id": 1, "title": "a", "body": "b"}')]
)
def test_titles_alone_are_not_read_where_another_column_may_be_the_text(name, content):
    with pytest.raises(BadInput, match="--text-column"):
        read(content, name)


@pytest.mark.parametrize(("doc_id", "cause"), [("1.23457E+11", "rounded"), ("NA", "no id"), ("#N/A", "no id")])
def test_an_id_that_many_rows_could_share_is_rejected(doc_id, cause):
    (record,) = read(f"id,text\n{doc_id},One\n", "a.csv")
    assert cause in record.reason


def test_a_table_of_mentions_that_lacks_a_column_is_told_which():
    with pytest.raises(BadInput, match="no column end_char"):
        read("doc_id,start_char,mention,entity_type\n7,0,TNF,gene\n", "a.csv")


def test_a_table_of_mentions_with_its_header_typed_anew():
    (record,) = read("Doc ID;START_CHAR;end_char ;Mention;Entity type;confidence\n7.0;0;3;TNF;Gene;0,5\n", "a.csv")
    assert (record.document.doc_id, record.mentions) == ("7", [Mention(0, 3, "TNF", "Gene", 0.5)])


def workbook(*sheets):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(buffer)
    return buffer.getvalue()


def test_every_sheet_of_a_workbook_is_read():
    first = [["My search"], [], ["PMID", "Title", "Abstract"], [1, "Aβ.", "One_x000D_\nline"], [], [2.0, 1984]]
    second = [["text", "id"], ["Three", "007"], ["A gene, once", datetime.date(2020, 9, 2)]]
    *documents, fault = read(workbook(first, [["Notes"]], second), "a.xlsx")
    assert texts(documents) == [("1", "Aβ. One\r\nline"), ("2", "1984"), ("007", "Three")]
    assert (type(fault), fault.position) == (Rejected, 3)


def test_the_rows_of_a_workbook_as_text():
    assert list(sheet_rows(io.BytesIO(workbook([[], ["APP", 351]], [["Notes"]])))) == [(2, ["APP", "351"])]
    with pytest.raises(BadInput, match="A1 is a date"):
        list(sheet_rows(io.BytesIO(workbook([[datetime.date(2020, 9, 2)]]))))


def test_another_workbook_is_skipped_in_a_folder_and_refused_when_named():
    content = workbook([["dose", "weight"], [1, 2]])
    (part,) = FileReader(ReadOptions(), None).parts(io.BytesIO(content), "a.xlsx", named=False)
    assert part.format is None
    with pytest.raises(BadInput, match=r"dose.*--id-column"):
        read(content, "a.xlsx")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.pdf", "%PDF-1.7\n", "is a PDF"),
        ("a.xls", b"\xd0\xcf\x11\xe0\xa1\xb1", "save it as plain .xlsx"),
        ("a.ris", "TY  - JOUR\nTI  - A title\n", "RIS"),
        ("a.txt", "1. J X. 2020;1:1.\n\nA title.\n\nPMID: 7\n", "Summary or Abstract"),
        ("a.txt", "123\n456\n", "list of ids"),
        ("a.json", '[{"id": 1, "text": "One"}]', "JSON Lines"),
        ("a.xml", pubmed(article(1)) * 2, "joined XML files"),
        ("a.xml", pubmed(article(1, "A & B")), "malformed XML"),
        ("a.xml", "<rss/>", "root <rss>"),
        ("a.dat", "Some words.", "convert it"),
    ],
    ids=range(10),
)
def test_only_a_damaged_download_is_to_be_fetched_again(name, content, cause):
    with pytest.raises(BadInput, match=cause) as refusal:
        read(content, name)
    assert "fetch it again" not in str(refusal.value)


@pytest.mark.parametrize("encoding", [{}, {"use_dictionary": False, "column_encoding": {"text": "DELTA_BYTE_ARRAY"}}])
def test_a_small_parquet_file_of_vast_text_is_refused(monkeypatch, encoding):
    monkeypatch.setattr(limits, "TABLE_GRACE_BYTES", 0)
    buffer = io.BytesIO()
    pq.write_table(
        pa.table({"id": range(300), "text": ["word " * 20_000] * 300}), buffer, compression="zstd", **encoding
    )
    with pytest.raises(BadInput, match="expands to over"):
        read(buffer.getvalue(), "a.parquet")


@pytest.mark.parametrize(
    ("first", "repeated"),
    [
        ("1|t|Title\n", "1|a|More words\n"),
        ("1|t|Title\n", "1\t0\t5\tTitle\tGene\n"),
        ("", "1|t|Title\n\n"),
        ("1\tTitle\n", "0\t5\tTitle\tGene\n"),
        ("PMID- 1\n", "AB  - More words\n"),
    ],
)
def test_a_vast_record_of_short_lines_is_refused(monkeypatch, first, repeated):
    monkeypatch.setattr(limits, "RECORD_CHARACTERS", 1000)
    with pytest.raises(BadInput, match="over 1,000 characters"):
        read(first + repeated * 1000, "a.dat")


def test_a_meca_package_gives_its_article_and_none_of_its_data():
    buffer = io.BytesIO()
    members = {"mimetype": "application/meca", "content/s1.csv": "id,text\n1,a\n", "content/s2.xml": "<sbml/>"}
    with zipfile.ZipFile(buffer, "w") as package:
        for name, content in {**members, "content/1.xml": jats()}.items():
            package.writestr(name, content)
    assert read(buffer.getvalue(), "a.meca") == read(jats())


def test_damage_to_a_packed_file_is_not_blamed_on_its_xml():
    packed = gzip.compress(pubmed(*map(article, range(5000))).encode(), compresslevel=0)
    with pytest.raises(BadInput, match=r"damaged.*fetch it again"):
        read(packed.replace(b"</Article>", b"</Artycle>", 1), "a.xml.gz")
