"""What is written is read back, by bioner and by other libraries."""

import io
from collections import Counter
from functools import partial
from xml.etree import ElementTree

import pytest
import rdflib
from bioc import biocjson, biocxml
from hypothesis import given

from bioner.formats.annotated import bioc, bioc_xml, conll, iexml_writer, jsonl, pubtator, rdf
from bioner.formats.labels import relabelled
from bioner.schema import AnnotatedDocument, Document, Mention
from tests.support.reading import read
from tests.support.texts import annotated_documents


def written(write, *documents):
    out, left_out = io.BytesIO(), Counter()
    write(documents, out, left_out)
    return out.getvalue(), +left_out


def example(text, *spans):
    mentions = [Mention(start, end, text[start:end], entity_type) for start, end, entity_type in spans]
    return AnnotatedDocument(Document.from_passages("1", [("title", None, text)]), mentions)


@pytest.mark.parametrize("module", [iexml_writer, bioc_xml, bioc, jsonl])
@given(annotated=annotated_documents("10.1/<a&b>"))
def test_reading_gives_back_the_text_and_the_mentions(module, annotated):
    (back,) = read(written(module.write, annotated)[0])
    assert (back.document.doc_id, back.document.text, back.rejected) == (
        annotated.document.doc_id,
        annotated.document.text,
        [],
    )
    assert relabelled(back.mentions, {}) == annotated.mentions


@given(annotated_documents())
def test_pubtator_gives_back_the_spans(annotated):
    (back,) = read(written(pubtator.write, annotated)[0])
    kept = [(*mention[:2], mention.entity_type, mention.concept_ids) for mention in relabelled(back.mentions, {})]
    assert kept == [(*mention[:2], mention.entity_type, mention.concept_ids) for mention in annotated.mentions]
    assert back.document.text.split() == annotated.document.text.split()


@given(annotated_documents())
def test_stripping_iexml_gives_the_text(annotated):
    root = ElementTree.fromstring(written(iexml_writer.write, annotated)[0])
    assert "".join(root.find(".//Article").itertext()) == annotated.document.text
    assert not root.findall(".//e//e")
    assert len(root.findall(".//e")) == len(root.findall(".//s/e"))


def test_iexml_lists_the_tokens_of_crossing_mentions():
    content, _ = written(
        iexml_writer.write, example("A breast cancer antigen. Next", (2, 15, "disease"), (9, 23, "gene"))
    )
    entity = '<e id=":::DISO:1,2|:::PRGE:2,3"><w id="1">breast</w> <w id="2">cancer</w> <w id="3">antigen</w></e>'
    assert f'<s id="0">A {entity}.</s> <s id="1">Next</s>' in content.decode()


@pytest.mark.parametrize(("module", "library"), [(bioc_xml, biocxml), (bioc, biocjson)])
@given(annotated=annotated_documents())
def test_the_bioc_package_reads_it(module, library, annotated):
    content = written(module.write, annotated)[0]
    (document,) = library.load(io.BytesIO(content)).documents
    annotations = [*document.annotations, *(one for passage in document.passages for one in passage.annotations)]
    found = [(one.total_span.offset, one.total_span.end, one.text, one.infons["type"]) for one in annotations]
    assert sorted(found) == [mention[:4] for mention in annotated.mentions]


@given(annotated_documents('10.1/a b>"'))
def test_rdflib_reads_it(annotated):
    graph = rdflib.Graph().parse(data=written(partial(rdf.write, annotator="me"), annotated)[0], format="turtle")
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
    content, left_out = written(conll.write, annotated)
    assert content.decode() == "# doc_id = 1\ninsulin\tB-disease\nresistance\tI-disease\nin\tO\nmice\tO\n\n"
    assert left_out == {"mentions that overlap a longer one": 1, "mentions that begin or end inside a token": 1}
    for module in (iexml_writer, bioc_xml):
        content, left_out = written(module.write, annotated)
        assert (len(read(content)[0].mentions), sum(left_out.values()) > 0) == (3, True)
