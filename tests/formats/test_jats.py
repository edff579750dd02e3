import gzip
from collections import Counter
from xml.etree import ElementTree

import pytest

from bioner.schema import Rejected
from tests.support.reading import passages, read
from tests.support.records import jats


def body_of(body, **options):
    (document,) = read(jats(body, **options))
    return passages(document)[1:]


def test_kinds_and_labels():
    meta = "<abstract><sec><title>Aim</title><p>To see.</p></sec></abstract><abstract><p>In brief.</p></abstract>"
    body = "<p>Loose.</p><sec><label>1</label><title>Results</title><p>One.</p><sec><title>Deep</title><p>Two.</p></sec><p>Three.</p></sec>"
    assert body_of(body, meta=meta) == [
        ("abstract", "Aim", "To see."),
        ("abstract", None, "In brief."),
        ("paragraph", None, "Loose."),
        ("heading", "Results", "Results"),
        ("paragraph", "Results", "One."),
        ("heading", "Deep", "Deep"),
        ("paragraph", "Deep", "Two."),
        ("paragraph", "Results", "Three."),
    ]


def test_tables_and_figures_are_lifted_out_of_their_paragraph():
    table = (
        "<table-wrap><label>Table 1</label><caption><title>Doses</title></caption><table><tr><th>a</th><td>b<break/>c</td></tr>"
        "</table><table-wrap-foot><fn><p>Note.</p></fn></table-wrap-foot></table-wrap>"
    )
    floats = "<floats-group><fig><caption><p>A figure.</p></caption></fig></floats-group>"
    assert body_of(f"<p>Before{table}after.</p>", after=floats) == [
        ("paragraph", None, "Before after."),
        ("caption", "Table 1", "Doses"),
        ("table_cell", "Table 1", "a"),
        ("table_cell", "Table 1", "b c"),
        ("footnote", "Table 1", "Note."),
        ("caption", None, "A figure."),
    ]


LATEX = r"<tex-math>\documentclass{minimal}\usepackage{amsmath}\begin{document}$$x^2$$\end{document}</tex-math>"


@pytest.mark.parametrize(
    ("paragraph", "texts"),
    [
        (
            f"If <inline-formula><alternatives>{LATEX}<mml:math><mml:mi>y</mml:mi></mml:math></alternatives></inline-formula>.",
            ["If y."],
        ),
        (f"If<disp-formula><label>(1)</label>{LATEX}</disp-formula>then", ["If x^2 then"]),
        (
            "Either<list><list-item><p>one</p></list-item><list-item><p>two</p></list-item></list>holds",
            ["Either", "one", "two", "holds"],
        ),
        (
            'p53<sup><xref ref-type="bibr">12</xref></sup> and <italic>BRCA</italic>1 [<xref>3</xref>]',
            ["p53 12 and BRCA1 [3]"],
        ),
    ],
)
def test_words_neither_fuse_nor_double(paragraph, texts):
    assert [text for *_, text in body_of(f"<p>{paragraph}</p>")] == texts


def test_references_and_reviews_stay_out():
    after = (
        "<back><ack><p>Thanks.</p></ack><ref-list><title>References</title><ref><mixed-citation>Cited.</mixed-citation></ref>"
        "</ref-list></back><sub-article><body><p>Reviewer 2.</p></body></sub-article>"
    )
    assert [text for *_, text in body_of("<p>Ours.</p>", after=after)] == ["Ours.", "Thanks."]


@pytest.mark.parametrize(
    "wrapper",
    [
        "<pmc-articleset>{}</pmc-articleset>",
        '<OAI-PMH xmlns="urn:oai"><record><metadata xmlns="urn:jats">{}</metadata></record></OAI-PMH>',
    ],
)
def test_wrappers_and_namespaces(wrapper):
    assert read(wrapper.format(jats())) == read(jats())


def test_ids_year_and_licence():
    doi = '<article-id pub-id-type="doi">10.1/x</article-id>'
    meta = (
        f'{doi}<article-id pub-id-type="pmcid">PMC9</article-id><pub-date pub-type="ppub"><year>2011</year></pub-date>'
        '<pub-date pub-type="epub"><year>2010</year></pub-date><pub-date pub-type="pmc-release"><year>2009</year></pub-date>'
        '<permissions><license xlink:href="http://creativecommons.org/licenses/by-nc/4.0/"/></permissions>'
    )
    (document,) = read(jats(pmc=None, meta=meta))
    assert (document.doc_id, document.doi, document.year, document.license) == ("PMC9", "10.1/x", 2010, "CC BY-NC")
    assert read(jats(pmc=None, meta=doi))[0].doc_id == "10.1/x"
    assert read(jats(pmc=None)) == [Rejected(1, "the article has neither a PMCID nor a DOI")]


def test_no_prose_of_a_real_article_is_lost_or_doubled(real_data):
    articles = 0
    for path in sorted(real_data.glob("pmc/*/*ml.gz")):
        roots = [
            element
            for element in ElementTree.fromstring(gzip.decompress(path.read_bytes())).iter()
            if named(element, "article")
        ]
        for root, document in zip(roots, read(path.read_bytes()), strict=True):
            articles += 1
            ours, theirs = "".join(document.text.split()), "".join("".join(root.itertext()).split())
            assert "\\documentclass" not in document.text
            for paragraph, count in plain_paragraphs(root).items():
                assert count <= ours.count(paragraph) <= theirs.count(paragraph), (path.name, paragraph)
    assert articles == 236


def named(element, *names):
    return element.tag.rpartition("}")[2] in names


def plain_paragraphs(article):
    """Those of the body with nothing but emphasis and links inside, without white space."""
    simple = ("p", "italic", "bold", "sup", "sub", "xref", "ext-link", "sc")
    found = (element for body in article if named(body, "body") for element in body.iter() if named(element, "p"))
    texts = (
        "".join("".join(one.itertext()).split()) for one in found if all(named(inner, *simple) for inner in one.iter())
    )
    return Counter(text for text in texts if len(text) > 40)


@pytest.mark.parametrize(
    ("title", "sec_type", "section"),
    [
        ("3. Results and Discussion", "", "results"),
        ("II. MATERIALS &amp; METHODS", "", "methods"),
        ("STAR★Methods", "", "methods"),
        ("What we did", "materials|methods", "methods"),
        ("Discussion", "conclusions", "discussion"),
        ("Background", "", "introduction"),
        ("Summary and conclusions", "", "conclusions"),
        ("Case presentation", "", "case"),
        ("Authors’ contributions", "", "back"),
        ("Methods of drug delivery", "", "other"),
    ],
)
def test_the_outermost_section_names_all_inside_it(title, sec_type, section):
    inner = "<sec><title>Results</title><p>Deep<fig><caption><p>Figure</p></caption></fig></p></sec>"
    body = f'<p>Loose</p><sec sec-type="{sec_type}"><title>{title}</title>{inner}</sec><p>Loose</p>'
    meta = "<abstract><sec><title>Results</title><p>In brief.</p></sec></abstract>"
    (document,) = read(jats(body, meta=meta, after="<back><ack><p>Thanks</p></ack></back>"))
    assert [passage.section for passage in document.passages] == [
        "title",
        "abstract",
        "other",
        *[section] * 4,
        "other",
        "back",
    ]
    assert document.passages[1].label == "Results"


def test_sections_inside_a_wrapper_and_methods_in_the_back():
    body = "<sec><title>Main text</title><sec><title>Results</title></sec></sec>"
    (document,) = read(
        jats(body, after="<back><sec><title>Methods</title></sec><sec><title>Results</title></sec></back>")
    )
    assert [passage.section for passage in document.passages] == ["title", "other", "results", "methods", "back"]


@pytest.mark.parametrize(
    ("title", "link", "retracted"),
    [
        ("Title", "retraction-forward", True),
        ("RETRACTED ARTICLE: Title", "", True),
        ("Retracted: Title", "retracted-article", False),
        ("Retracted papers are cited", "correction-forward", False),
    ],
)
def test_a_retracted_article_is_told_from_its_notice(title, link, retracted):
    content = jats(meta=f'<related-article related-article-type="{link}"/>').replace(">Title<", f">{title}<")
    assert read(content)[0].retracted is retracted


def test_glyphs_stay_out_and_alternatives_are_taken_once():
    glyph = "<private-char><glyph-data>00 7F 3C</glyph-data></private-char>"
    figures = "".join(f'<fig xml:lang="{code}"><caption><p>In {code}</p></caption></fig>' for code in ("pt", "en"))
    body = f"<p>A {glyph} bond</p><block-alternatives>{figures}</block-alternatives>"
    assert [text for *_, text in body_of(body)] == ["A bond", "In en"]


def test_characters_named_as_in_html_need_no_dtd():
    body = "<p>TNF&ndash;&alpha; &amp;beta; <![CDATA[&beta;]]></p>"
    assert body_of(body) == [("paragraph", None, "TNF–α &beta; &beta;")]
