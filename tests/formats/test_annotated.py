"""Reading annotated corpora."""

import json

import pytest

from bioner.errors import BionerError
from bioner.formats.corpora import load_corpus
from tests.support.records import pubtator, save

TEXT = "TNF-α rose. Aspirin helped."
BIOC_XML = """<collection><document><id>1</id>
<passage><infon key="type">title</infon><offset>0</offset><text>TNF-α rose.</text>
<annotation><infon key="type">Gene</infon><location offset="0" length="5"/><text>TNF-α</text></annotation></passage>
<passage><offset>12</offset><sentence><offset>12</offset><text>Aspirin helped.</text>
<annotation><infon key="type">Chemical</infon><location offset="12" length="7"/><text>Aspirin</text></annotation>
</sentence></passage></document></collection>"""


def bioc_passage(offset, text, mention, label):
    annotation = {"infons": {"type": label}, "text": mention, "locations": [{"offset": offset, "length": len(mention)}]}
    return {"infons": {}, "offset": offset, "text": text, "annotations": [annotation]}


BIOC_JSON = {
    "id": 1,
    "passages": [
        bioc_passage(0, "TNF-α rose.", "TNF-α", "Gene"),
        bioc_passage(500, "Aspirin helped.", "Aspirin", "Chemical"),
    ],
}
IEXML = (
    '<PubmedArticle><MedlineCitation><PMID>1</PMID><Article><ArticleTitle><document><s id="0">{} rose.</s></document></ArticleTitle>'
    '<Abstract><AbstractText><s id="1">{} helped.</s></AbstractText></Abstract></Article></MedlineCitation></PubmedArticle>'
)
FILES = {
    "pubtator": {
        "a.txt": "\n"
        + pubtator(1, "TNF-α rose.", "Aspirin helped.", ("TNF-α", "Gene"), ("Aspirin", "Chemical"))
        + "1\tCID\tD1\tD2\n"
    },
    "bioc xml": {"a.xml": BIOC_XML},
    "bioc json": {"a.json": json.dumps({"documents": [BIOC_JSON]}, indent=1)},
    "pubtator 3": {"a.json": json.dumps({"PubTator3": [BIOC_JSON]})},
    "brat": {"1.ann": "T1\tProtein 0 5\tTNF-α\nT2\tDrug 12 19\tAspirin\nR1\tLink Arg1:T1 Arg2:T2\n", "1.txt": TEXT},
    "one file": {"a.txt": f"1\t{TEXT}\n0\t5\tTNF-α\tGene\n12\t19\tAspirin\tChemical\n\n"},
    "iexml": {"a.xml": IEXML.format('<e id=":::PRGE">TNF-α</e>', '<e id="UMLS:C1:T121">Aspirin</e>')},
    "released iexml": {"a.xml": IEXML.format('<e id="x1" ct="prge">TNF-α</e>', '<e ct="ched">Aspirin</e>')},
}


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_document(tmp_path, name, line_end):
    paths = [save(tmp_path / file, content.replace("\n", line_end)) for file, content in FILES[name].items()]
    corpus = load_corpus(paths[:1])
    (annotated,) = corpus.documents
    assert (annotated.document.doc_id, annotated.document.text, corpus.faults) == ("1", TEXT, [])
    assert [mention[:4] for mention in annotated.mentions] == [(0, 5, "TNF-α", "gene"), (12, 19, "Aspirin", "chemical")]


@pytest.mark.parametrize(
    "tags", ["B-Gene I-Gene B-Gene O B-x", "I-Gene I-Gene B-Gene O I-x", "B-Gene E-Gene S-Gene O S-x"]
)
def test_conll_schemes(tmp_path, tags):
    lines = [f"{token} NN {tag}" for token, tag in zip("abcde", tags.split(), strict=True)]
    (annotated,) = load_corpus(
        [save(tmp_path / "a", "\n".join(["-DOCSTART- O", "", *lines]))], {"x": "disease"}
    ).documents
    assert [(one.mention, one.entity_type) for one in annotated.mentions] == [
        ("a b", "gene"),
        ("c", "gene"),
        ("e", "disease"),
    ]


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        ("1|t|TNF rose.\n1|a|\n1\t1\t4\tTNF\tGene\n", 3, "the text at 1-4 is 'NF ', not 'TNF'"),
        ("1|t|TNF rose.\n1|a|\n1\t0\t99\tTNF rose.\tGene\n", 3, "outside the text"),
        ("1|t|TNF rose.\n1|a|\n1 0 3 TNF Gene\n", 3, "between tabs"),
        ("a\tB-Gene\nb\tO\nc\tI-Gene\n", 3, "not valid IOB2"),
        (BIOC_XML.replace('length="7"', 'length="6"'), 5, "not 'Aspirin'"),
        (IEXML.format('<e id=":::PRGE:1,3"><w id="1">a</w> <w id="2">b</w> <w id="3">c</w></e>', ""), 1, "have a gap"),
    ],
    ids=range(6),
)
def test_a_bad_span_is_reported_with_its_file_and_line(tmp_path, caplog, content, line, cause):
    (fault,) = load_corpus([save(tmp_path / "gold", content)]).faults
    assert fault.startswith(f"{tmp_path / 'gold'}:{line}: ")
    assert cause in fault
    assert fault in caplog.text


@pytest.mark.parametrize(
    ("label", "raw", "curies"),
    [
        ("Chemical", "D001241|C012345", ("MESH:D001241", "MESH:C012345")),
        ("SpecificDisease", "OMIM:1+D000001", ("OMIM:1", "MESH:D000001")),
        ("GeneOrGeneProduct", "3630(Tax:9606),7", ("NCBIGene:3630", "NCBIGene:7")),
        ("CellLine", " CVCL_0030", ("CVCL:0030",)),
        ("Disease", "-1", ()),
        ("SequenceVariant", "c|DEL|13", ("tmVar:c|DEL|13",)),
    ],
)
def test_ids_become_curies(tmp_path, label, raw, curies):
    (annotated,) = load_corpus([save(tmp_path / "gold", pubtator(1, "A b.", "", ("b", label, raw)))]).documents
    assert annotated.mentions[0].concept_ids == curies


def test_passages_that_repeat_an_id_make_one_document(tmp_path):
    content = pubtator(1, "First TNF.", "", ("TNF", "Gene")) + pubtator(1, "Then p53.", "", ("p53", "Gene"))
    (annotated,) = load_corpus([save(tmp_path / "gold", content)]).documents
    assert [annotated.document.text[start:end] for start, end, *_ in annotated.mentions] == ["TNF", "p53"]


def test_a_document_that_comes_again_keeps_the_mentions_of_each_record(tmp_path):
    genes, diseases = (pubtator(1, "TNF in gout.", "", one) for one in [("TNF", "Gene"), ("gout", "Disease")])
    by_type = "doc_id,text,start_char,end_char,mention,entity_type\n1,TNF in gout.,7,11,gout,disease\n"
    by_type += "2,No flu.,3,6,flu,disease\n1,TNF in gout.,0,3,TNF,gene\n"
    for contents in ([diseases, genes, genes], [genes + diseases + genes], [by_type]):
        corpus = load_corpus([save(tmp_path / str(number), content) for number, content in enumerate(contents)])
        assert [mention.mention for mention in corpus.documents[0].mentions] == ["TNF", "gout"]


def test_two_documents_with_one_id_are_refused(tmp_path):
    with pytest.raises(BionerError, match="two different documents have the id 1"):
        load_corpus([save(tmp_path / name, pubtator(1, name, "")) for name in "ab"])


@pytest.mark.parametrize(
    ("file", "documents", "mentions", "faults"),
    [
        ("gold/bc5cdr/CDR_TestSet.PubTator.txt.gz", 500, 5385 + 4424, 0),
        ("gold/gnormplus/GNormPlus_Test.PubTator.gz", 262, 3288 + 1202 + 359 - 4, 4),
        ("gold/cll/test.tsv.gz", 60, 77, 0),
        ("iexml/11888290.entities.xml", 1, 15, 0),
    ],
)
def test_real_corpora_have_their_published_counts(real_data, file, documents, mentions, faults):
    corpus = load_corpus([real_data / file], {"FamilyName": "family"})
    assert (len(corpus.documents), sum(len(entry.mentions) for entry in corpus.documents), len(corpus.faults)) == (
        documents,
        mentions,
        faults,
    )
