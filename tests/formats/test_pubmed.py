import pytest

from bioner.schema import Deletion, Rejected
from tests.support.reading import passages, read
from tests.support.records import article, deletion, pubmed

MATHML = 'xmlns:mml="http://www.w3.org/1998/Math/MathML"'


def one(*arguments, **options):
    (document,) = read(pubmed(article(7, *arguments, **options)))
    return document


@pytest.mark.parametrize(
    ("title", "text"),
    [
        ("Bald eagle (<i>Haliaeetus</i>) eggs", "Bald eagle (Haliaeetus) eggs"),
        ("1.73 m<sup>2</sup> of H<sub>2</sub>O <b>in <i>all</i></b>.", "1.73 m2 of H2O in all."),
        (
            f"At <mml:math {MATHML}>\n <mml:mi>x</mml:mi>\n <mml:mo>=</mml:mo>\n <mml:mn>2</mml:mn></mml:math> it ends",
            "At x=2 it ends",
        ),
        ("\n  Two\n  lines\u00a0kept <!-- no -->&lt;b&gt; ", "Two lines\u00a0kept <b>"),
    ],
)
def test_inline_markup_loses_no_text(title, text):
    assert one(title).text == text


def test_every_section_is_kept_and_its_label_stays_out_of_the_text():
    sections = (
        '<Abstract><AbstractText Label="AIM" NlmCategory="OBJECTIVE">First.</AbstractText><AbstractText Label="NONE"/>'
        '<AbstractText NlmCategory="RESULTS">Second.</AbstractText><CopyrightInformation>(c)</CopyrightInformation></Abstract>'
    )
    document = one("Title.", inside=sections)
    assert document.text == "Title. First. Second."
    assert passages(document) == [
        ("title", None, "Title."),
        ("abstract", "AIM", "First."),
        ("abstract", None, "Second."),
    ]


def test_another_abstract_is_a_passage_of_its_own_kind():
    other = '<OtherAbstract Type="Publisher" Language="spa"><AbstractText>Hola.</AbstractText></OtherAbstract>'
    assert passages(one(beside=other))[1:] == [("other_abstract", "Publisher/spa", "Hola.")]
    assert one("Title.", "Hello.", beside=other).text == "Title. Hello."
    assert one("Title.", "Hello.", beside=other.replace("spa", "eng")).text == "Title. Hello. Hola."


@pytest.mark.parametrize(("title", "text"), [("", "Titel."), ("[Not Available].", "Titel."), ("[Title].", "[Title].")])
def test_the_vernacular_title_stands_in_for_a_missing_one(title, text):
    assert one(title, inside="<VernacularTitle>Titel.</VernacularTitle>").text == text


@pytest.mark.parametrize(
    ("date", "year"),
    [("<Year>1999</Year><Month>May</Month>", 1999), ("<MedlineDate>Summer 1998-1999</MedlineDate>", 1998), ("", None)],
)
def test_year(date, year):
    assert one(inside=f"<Journal><JournalIssue><PubDate>{date}</PubDate></JournalIssue></Journal>").year == year


def test_metadata_is_the_records_own():
    document = one(
        version=2,
        inside="<Journal><Title>J</Title></Journal><AuthorList><Author><CollectiveName>A group</CollectiveName></Author>"
        "</AuthorList><Language>ger</Language><PublicationTypeList><PublicationType>Letter</PublicationType></PublicationTypeList>",
        beside="<CommentsCorrectionsList><CommentsCorrections><PMID>8</PMID></CommentsCorrections></CommentsCorrectionsList>"
        "<MeshHeadingList><MeshHeading><DescriptorName>Mice</DescriptorName><QualifierName>x</QualifierName></MeshHeading></MeshHeadingList>",
        data='<ArticleIdList><ArticleId IdType="pmc">PMC1</ArticleId></ArticleIdList><ReferenceList><Reference>'
        '<ArticleIdList><ArticleId IdType="doi">10.1/other</ArticleId></ArticleIdList></Reference></ReferenceList>',
    )
    assert (document.doc_id, document.pmid, document.version, document.pmcid, document.doi) == (
        "7",
        "7",
        2,
        "PMC1",
        None,
    )
    assert (document.journal, document.language, document.mesh, document.publication_types) == (
        "J",
        "ger",
        ["Mice"],
        ["Letter"],
    )


@pytest.mark.parametrize(
    "root", ["<MedlineCitationSet>{}</MedlineCitationSet>", "{}", "<PubmedArticle>{}</PubmedArticle>"]
)
def test_old_and_bare_roots(root):
    citation = "<MedlineCitation><PMID>5</PMID><Article><ArticleTitle>T</ArticleTitle></Article></MedlineCitation>"
    assert [(document.doc_id, document.text) for document in read(root.format(citation))] == [("5", "T")]


def test_books_deletions_and_unusable_records_come_in_order():
    book = (
        "<PubmedBookArticle><BookDocument><PMID>2</PMID><Book><BookTitle>A book</BookTitle><PubDate><Year>1993</Year>"
        "</PubDate></Book><Abstract><AbstractText>On it.</AbstractText></Abstract></BookDocument></PubmedBookArticle>"
    )
    first, second, unusable, *deletions = read(pubmed(article(1, "One"), book, article(""), deletion(3, 4, version=2)))
    assert (first.text, second.doc_id, second.text, second.year) == ("One", "2", "A book On it.", 1993)
    assert unusable == Rejected(3, "the record has no valid PMID and Version")
    assert deletions == [Deletion("3", 2), Deletion("4", 2)]


@pytest.mark.parametrize(
    ("kind", "link", "retracted"),
    [
        ("Retracted Publication", "CommentIn", True),
        ("Journal Article", "RetractionIn", True),
        ("Retraction of Publication", "RetractionOf", False),
    ],
)
def test_retraction(kind, link, retracted):
    document = one(
        "Title.",
        "Abstract.",
        inside=f"<PublicationTypeList><PublicationType>{kind}</PublicationType></PublicationTypeList>",
        beside=f'<CommentsCorrectionsList><CommentsCorrections RefType="{link}"/></CommentsCorrectionsList>',
    )
    assert document.retracted is retracted
    assert [passage.section for passage in document.passages] == ["title", "abstract"]
