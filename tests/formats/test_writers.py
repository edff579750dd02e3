"""What is written is read back, by bioner and by other libraries."""

import csv
import io
from collections import Counter
from dataclasses import replace
from xml.etree import ElementTree

import bconv
import pytest
import rdflib
from bioc import biocjson, biocxml
from bioc import pubtator as bioc_pubtator
from hypothesis import given
from lxml import etree

from bioner.formats.labels import relabelled
from bioner.formats.table import EXPORT_FORMATS
from bioner.schema import AnnotatedDocument, Document, Mention
from tests.support.reading import read
from tests.support.texts import annotated_documents

# The content models of BioC's DTD, for the elements that an export has.
BIOC_DTD = """
<!ELEMENT collection (source, date, key, infon*, document+)> <!ELEMENT document (id, infon*, passage+, relation*)>
<!ELEMENT passage (infon*, offset, ((text?, annotation*) | sentence*), relation*)>
<!ELEMENT annotation (infon*, location*, text)> <!ATTLIST annotation id CDATA #IMPLIED>
<!ELEMENT location EMPTY> <!ATTLIST location offset CDATA #REQUIRED length CDATA #REQUIRED>
<!ATTLIST infon key CDATA #REQUIRED>
""" + "".join(f"<!ELEMENT {name} (#PCDATA)>" for name in ("source", "date", "key", "infon", "id", "offset", "text"))

ARTICLE = AnnotatedDocument(
    replace(
        Document.from_passages(
            "7",
            [
                ("title", None, "Aβ and aspirin.", "title"),
                ("paragraph", "Mice", "HeLa, mice, V600E and ague.", "results"),
            ],
        ),
        pmid="7",
        year=2020,
        journal="J",
        license="CC BY",
        retracted=True,
    ),
    [
        Mention(0, 2, "Aβ", "gene", 0.5, ("NCBIGene:351",), ("a", "b"), 0, 15, "APP", 0.75),
        Mention(7, 14, "aspirin", "chemical", None, ("MESH:D001241",), (), 0, 15),
        Mention(16, 20, "HeLa", "cell_line", None, ("CVCL:0030",), (), 16, 43),
        Mention(22, 26, "mice", "species", None, ("NCBITaxon:10090",), (), 16, 43),
        Mention(28, 33, "V600E", "variant", None, ("dbSNP:rs113488022",), (), 16, 43),
        Mention(38, 42, "ague", "disease", None, (), (), 16, 43),
    ],
)
AS_PUBTATOR_3 = [
    ("Aβ", "Gene", "351"),
    ("aspirin", "Chemical", "MESH:D001241"),
    ("HeLa", "CellLine", "CVCL:0030"),
    ("mice", "Species", "10090"),
    ("V600E", "Variant", "RS#:113488022"),
    ("ague", "Disease", "-"),
]


def written(name, *documents):
    out, left_out = io.BytesIO(), Counter()
    EXPORT_FORMATS[name].write(documents, out, left_out, "me")
    return out.getvalue(), +left_out


def spans(mentions):
    return [(mention.start_char, mention.end_char, mention.mention) for mention in mentions]


def example(text, *spans):
    mentions = [Mention(start, end, text[start:end], entity_type) for start, end, entity_type in spans]
    return AnnotatedDocument(Document.from_passages("1", [("title", None, text)]), mentions)


@pytest.mark.parametrize("name", ["iexml", "bioc", "bioc-json", "jsonl"])
@given(annotated=annotated_documents("10.1/<a&b>"))
def test_reading_gives_back_the_text_and_the_mentions(name, annotated):
    (back,) = read(written(name, annotated)[0])
    assert (back.document.doc_id, back.document.text, back.rejected) == (
        annotated.document.doc_id,
        annotated.document.text,
        [],
    )
    assert relabelled(back.mentions, {}) == annotated.mentions


@given(annotated_documents())
def test_pubtator_gives_back_the_spans(annotated):
    (back,) = read(written("pubtator", annotated)[0])
    kept = [(*mention[:2], mention.entity_type, mention.concept_ids) for mention in relabelled(back.mentions, {})]
    assert kept == [(*mention[:2], mention.entity_type, mention.concept_ids) for mention in annotated.mentions]
    assert back.document.text.split() == annotated.document.text.split()


@given(annotated_documents())
def test_stripping_iexml_gives_the_text(annotated):
    root = ElementTree.fromstring(written("iexml", annotated)[0])
    assert "".join(root.find(".//Article").itertext()) == annotated.document.text
    assert not root.findall(".//e//e")
    assert len(root.findall(".//e")) == len(root.findall(".//s/e"))


def test_iexml_lists_the_tokens_of_crossing_mentions():
    content, _ = written("iexml", example("A breast cancer antigen. Next", (2, 15, "disease"), (9, 23, "gene")))
    entity = '<e id=":::DISO:1,2|:::PRGE:2,3"><w id="1">breast</w> <w id="2">cancer</w> <w id="3">antigen</w></e>'
    assert f'<s id="0">A {entity}.</s> <s id="1">Next</s>' in content.decode()


@pytest.mark.parametrize(("name", "library"), [("bioc", biocxml), ("bioc-json", biocjson)])
@given(annotated=annotated_documents())
def test_the_bioc_package_reads_it(name, library, annotated):
    content = written(name, annotated)[0]
    (document,) = library.load(io.BytesIO(content)).documents
    annotations = [one for passage in document.passages for one in passage.annotations]
    found = [(one.total_span.offset, one.total_span.end, one.text) for one in annotations]
    assert sorted(found) == spans(annotated.mentions)


@given(annotated_documents('10.1/a b>"'))
def test_rdflib_reads_it(annotated):
    graph = rdflib.Graph().parse(data=written("rdf", annotated)[0], format="turtle")
    oa, found = rdflib.Namespace("http://www.w3.org/ns/oa#"), []
    for annotation in graph.subjects(rdflib.RDF.type, oa.Annotation):
        selectors = oa.hasTarget / oa.hasSelector
        paths = (selectors / oa.start, selectors / oa.end, selectors / oa.exact, oa.hasBody / rdflib.RDF.value)
        found.append(tuple(next(graph.objects(annotation, path)).toPython() for path in paths))
        assert (
            str(next(graph.objects(annotation, oa.hasTarget / oa.hasSource / rdflib.RDF.value)))
            == annotated.document.text
        )
    assert sorted(found) == [mention[:4] for mention in annotated.mentions]


def test_a_format_says_what_it_left_out():
    annotated = example("insulin resistance\x01in mice", (0, 7, "gene"), (0, 18, "disease"), (23, 26, "species"))
    content, left_out = written("conll", annotated)
    assert content.decode() == "# doc_id = 1\ninsulin\tB-disease\nresistance\tI-disease\nin\tO\nmice\tO\n\n"
    assert left_out == {"mentions that overlap a longer one": 1, "mentions that begin or end inside a token": 1}
    for name in ("iexml", "bioc"):
        content, left_out = written(name, annotated)
        assert (len(read(content)[0].mentions), sum(left_out.values()) > 0) == (3, True)


@pytest.mark.parametrize("name", ["jsonl", "bioc", "bioc-json"])
def test_every_field_comes_back(name):
    content, left_out = written(name, ARTICLE)
    (back,) = read(content)
    assert (back.document, relabelled(back.mentions, {}), left_out) == (ARTICLE.document, ARTICLE.mentions, {})


@given(annotated_documents())
def test_bioc_is_valid_by_its_dtd(annotated):
    etree.DTD(io.StringIO(BIOC_DTD)).assertValid(etree.fromstring(written("bioc", annotated, ARTICLE)[0]))


@pytest.mark.parametrize(
    ("name", "theirs", "options"),
    [
        ("bioc", "bioc_xml", {"byte_offsets": False}),
        ("bioc-json", "bioc_json", {"byte_offsets": False}),
        ("pubtator", "pubtator", {}),
    ],
)
def test_bconv_finds_the_labels_and_ids_of_pubtator_3(tmp_path, name, theirs, options):
    (path := tmp_path / "export").write_bytes(written(name, ARTICLE)[0])
    collection = bconv.load(path, theirs, mode="collection", **options)
    key = "cui" if name == "pubtator" else "identifier"
    assert [(one.text, one.metadata["type"], one.metadata[key]) for one in collection.iter_entities()] == AS_PUBTATOR_3
    assert name == "pubtator" or "code points" in collection.metadata["offsets"]


def test_the_bioc_package_sees_a_pubtator_mention_without_an_id():
    (document,) = bioc_pubtator.loads(written("pubtator", ARTICLE)[0].decode())
    assert [(one.text, one.type, one.id) for one in document.annotations] == AS_PUBTATOR_3


def test_rdf_names_concepts_by_bioregistry():
    unnamed_sequence = ARTICLE.mentions[4]._replace(start_char=29, mention="600E", concept_ids=("HGVS:p.V600E",))
    content, _ = written("rdf", replace(ARTICLE, mentions=[*ARTICLE.mentions, unnamed_sequence]))
    graph = rdflib.Graph().parse(data=content, format="turtle")
    bodies = graph.objects(None, rdflib.URIRef("http://www.w3.org/ns/oa#hasBody"))
    curies = ["cellosaurus:0030", "dbsnp:rs113488022", "mesh:D001241", "ncbigene:351", "ncbitaxon:10090"]
    assert sorted(str(body) for body in bodies if isinstance(body, rdflib.URIRef)) == [
        f"https://bioregistry.io/{curie}" for curie in curies
    ]
    assert str(graph.value(rdflib.URIRef("https://bioregistry.io/ncbigene:351"), rdflib.RDFS.label)) == "APP"
    assert (None, rdflib.DCTERMS.identifier, rdflib.Literal("HGVS:p.V600E")) in graph


def csv_rows(content):
    assert content.startswith(b"\xef\xbb\xbf")
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline="")))


def test_csv_has_each_mentions_name_sentence_and_section():
    content, _ = written("csv", ARTICLE)
    first, *_, last = csv_rows(content)
    assert (first["mention"], first["concept_name"], first["sentence"]) == ("Aβ", "APP", "Aβ and aspirin.")
    assert (last["section"], last["sentence"], last["year"]) == ("results", "HeLa, mice, V600E and ague.", "2020")
    (back,) = read(content, "part.csv")
    assert (back.has_text, relabelled(back.mentions, {})) == (False, ARTICLE.mentions)
    unsentenced = [mention._replace(sentence_start=None, sentence_end=None) for mention in ARTICLE.mentions]
    assert written("csv", replace(ARTICLE, mentions=unsentenced))[0] == content


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-174G>C", "@SUM(A1)", "\t=1", " =1", "'=1", "'tis", '";=1'])
def test_no_csv_cell_is_a_formula_and_each_comes_back(text):
    content, _ = written("csv", example(text, (0, len(text), "gene")))
    assert not any(cell.lstrip(" ").startswith(tuple("=+-@\t")) for cell in csv_rows(content)[0].values())
    assert spans(read(content, "part.csv")[0].mentions) == [(0, len(text), text)]


def test_csv_that_r_has_saved_again():
    header = "doc_id,start_char,end_char,mention,entity_type,confidence,concept_ids,concept_name,voters"
    (back,) = read(f"{header}\n1,0,2,NA,gene,NA,NA,NA,NA\n1,5,7,NA,gene,0.5,NCBIGene:1,NA,NA\n", "part.csv")
    linked = Mention(5, 7, "NA", "gene", 0.5, ("NCBIGene:1",), concept_name="NA")
    assert back.mentions == [Mention(0, 2, "NA", "gene"), linked]


@given(annotated_documents())
def test_csv_gives_back_the_mentions(annotated):
    back = [mention for record in read(written("csv", annotated)[0], "part.csv") for mention in record.mentions]
    assert [one._replace(sentence_start=None, sentence_end=None) for one in relabelled(back, {})] == annotated.mentions
