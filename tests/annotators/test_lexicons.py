"""Reading lexicons, finding their names, and linking to them."""

import csv

import pytest

from bioner import Tagger
from bioner.annotators.dictionary import PackedDictionary
from bioner.errors import BionerError
from bioner.formats.lexicons.reading import read_lexicon
from tests.support.records import save

GENE_ROW = [
    "9606",
    "7",
    "AB1",
    "-",
    "X2|-",
    "-",
    "1",
    "1p",
    "a b one",
    "protein-coding",
    "AB1",
    "a b one",
    "O",
    "-",
    "2020",
    "-",
]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("content", "concept_id", "names"),
    [
        (
            "# Fields:\n# DiseaseName\tDiseaseID\tSynonyms\n#\nDiseases\tMESH:C\t\nFlu\tMESH:D1\tGrippe|Influenza\n",
            "MESH:D1",
            "Flu;Grippe;Influenza",
        ),
        (
            'format-version: 1.2\n\n[Term]\nid: X:1\nname: flu\nsynonym: "la \\"grippe\\"" EXACT []\nsynonym: "illness" BROAD []\n\n'
            "[Term]\nid: X:2\nname: old\nis_obsolete: true\n\n[Typedef]\nid: part\nname: part of\n",
            "X:1",
            'flu;la "grippe"',
        ),
        ("#tax_id\tGeneID\n" + "\t".join(GENE_ROW) + "\n", "NCBIGene:7", "AB1;X2;a b one"),
        (
            "1\t|\troot\t|\t\t|\tscientific name\t|\n9\t|\tMus\t|\t\t|\tscientific name\t|\n"
            "9\t|\tMus L. 1758\t|\t\t|\tauthority\t|\n9\t|\tmouse\t|\t\t|\tcommon name\t|\n",
            "NCBITaxon:9",
            "Mus;mouse",
        ),
        (
            "----\nID   Ab-1 [Human]\nAC   CVCL_0001\nSY   AB1; Ab one\nOX   NCBI_TaxID=9606;\n//\n",
            "CVCL:0001",
            "Ab-1;AB1;Ab one",
        ),
        ('\ufeffMy list\t\nName\tID\n#1 dye\tX:1\n\n"2,4-D"\tX:1\n', "X:1", "#1 dye;2,4-D"),
        ("X:1\tflu\nX:1\tgrippe\n", "X:1", "flu;grippe"),
        ("flu\n2,4-D\n", "", "flu;2,4-D"),
    ],
    ids=["ctd", "obo", "gene_info", "names.dmp", "cellosaurus", "plain", "id first", "names alone"],
)
def test_formats(tmp_path, content, concept_id, names, line_end):
    terms = list(read_lexicon(save(tmp_path / "lexicon.gz", content.replace("\n", line_end)), "gene"))
    assert [(term.name, term.concept_id) for term in terms] == [(name, concept_id) for name in names.split(";")]


@pytest.mark.parametrize("name", ["2,4-D", 'the "a" form', '"a" form', "a\tform", 'a"\t"form'])
@pytest.mark.parametrize(
    ("header", "row", "concept_id"),
    [
        ("", ["NAME", "X:1"], "X:1"),
        ("", ["X:1", "NAME"], "X:1"),
        ("# ChemicalName\tChemicalID\n", ["NAME", "MESH:D1"], "MESH:D1"),
        ("#tax_id\tGeneID\n", [*GENE_ROW[:2], "NAME", *GENE_ROW[3:]], "NCBIGene:7"),
    ],
    ids=["plain", "id first", "ctd", "gene_info"],
)
def test_cells_in_a_spreadsheets_quotes(tmp_path, header, row, concept_id, name):
    with (tmp_path / "lexicon.tsv").open("w", newline="") as file:
        file.write(header)
        csv.writer(file, "excel-tab", quoting=csv.QUOTE_ALL).writerow(cell.replace("NAME", name) for cell in row)
    assert next(read_lexicon(tmp_path / "lexicon.tsv", "gene"))[:2] == (name, concept_id)


def test_quotes_that_do_not_enclose_a_cell_are_text(tmp_path):
    names = ['"Candidatus Aba" sp.', '2"-ol', '"open', '"a" or "b"']
    lexicon = save(tmp_path / "lexicon.tsv", "".join(f"{name}\tX:1\n" for name in names))
    assert [term[:2] for term in read_lexicon(lexicon, "gene")] == [(name, "X:1") for name in names]


@pytest.mark.parametrize(("content", "cause"), [("", "no names"), ("flu\tX:1\ncold X:2\n", "line 2")])
def test_a_bad_lexicon_is_named(tmp_path, content, cause):
    with pytest.raises(BionerError, match=f"lexicon.tsv: .*{cause}"):
        list(read_lexicon(save(tmp_path / "lexicon.tsv", content), "disease"))


@pytest.fixture(scope="module")
def lexicons(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lexicons")
    diseases = [
        "Alzheimer Disease\tD:1",
        "AD\tD:1",
        "renal failure\tD:2",
        "acute renal failure\tD:3",
        "Neuropathy\tD:4",
    ]
    diseases += [
        "Disease\tD:5",
        "insulin resistance\tD:6",
        "hypertension\tD:7",
        "resistance loss\tD:8",
        "loss of hearing\tD:9",
    ]
    genes = ["TNF-alpha\tG:1", "IL6\tG:2", "IMPACT\tG:3", "insulin\tG:4", "LARGER\tG:5", "CD4\tG:6"]
    return [(name, save(folder / name, "\n".join(lines))) for name, lines in (("disease", diseases), ("gene", genes))]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("TNFα, tnf–Alpha and IL-6", [("TNFα", "G:1"), ("tnf–Alpha", "G:1"), ("IL-6", "G:2")]),
        ("Acute renal failure or neuropathies", [("Acute renal failure", "D:3"), ("neuropathies", "D:4")]),
        (
            "insulin resistance loss of hearing",
            [("insulin", "G:4"), ("insulin resistance", "D:6"), ("loss of hearing", "D:9")],
        ),
        ("CD45, CD4a and proinsulin are larger; the disease has an impact", []),
        ("In AD 2000 it was renal.\n\nFailure came.", []),
        ("AD: Alzheimer's disease (AD)", [("AD", "D:1"), ("Alzheimer's disease", "D:1"), ("AD", "D:1")]),
        ("the average dose (AD)", []),
    ],
)
def test_dictionary(lexicons, text, expected):
    packed = PackedDictionary.read(lexicons)
    (found,) = Tagger(packed.load(), packed.entity_types).tag([text])
    assert [(mention.mention, *mention.concept_ids) for mention in found] == expected
    assert all(text[start:end] == mention and confidence is None for start, end, mention, _, confidence, *_ in found)


def test_the_fingerprint_follows_the_content(tmp_path):
    contents = ["fever\tD:1\n", "\ufefffever\tD:1\r\n\r\n", "fever\tD:2\n"]
    first, same, other = (
        PackedDictionary.read([("disease", save(tmp_path / "a", text))]).fingerprint for text in contents
    )
    assert first == same != other


@pytest.mark.parametrize(
    ("file", "concepts"), [("disease/CTD_diseases.tsv.gz", 11_865 - 1), ("disease/doid.obo.gz", 13_982 - 2_481)]
)
def test_real_lexicons(real_data, file, concepts):
    assert len({term.concept_id for term in read_lexicon(real_data / "lexicons" / file, "disease")}) == concepts
