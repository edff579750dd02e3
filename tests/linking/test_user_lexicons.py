"""Lexicons as people save them, and the ids that `--link TYPE=FILE` takes from them."""

import openpyxl
import pytest

from bioner import Tagger
from bioner.annotators.dictionary import PackedDictionary
from bioner.errors import BionerError, UsageError
from bioner.formats.lexicons.reading import read_lexicon
from bioner.linking.linker import Linker
from bioner.linking.sources import link_sources
from bioner.model.folder import BUNDLED
from tests.support.linking import CASES, ids, linked
from tests.support.records import save


def entries(path, entity_type="chemical"):
    return "; ".join(sorted({f"{entry.name}={entry.concept_id}" for entry in read_lexicon(path, entity_type)}))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("drugbank.tsv", "aspirin=DB00945; metformin=DB00331"),
        ("id-first.csv", "aspirin=MESH:D001241; metformin=MESH:D008687"),
        ("synonyms.tsv", "bog ague=demo:1; marsh fever=demo:1"),
        (
            "genes.txt",
            "QUAX7=HGNC:900002; ZORP2=HGNC:900001; ZP2X=HGNC:900001; ZRPB=HGNC:900001; quaxin 7=HGNC:900002; zorpin 2=HGNC:900001",
        ),
        ("chebi-names.tsv", "zorpaline=900001"),
        ("imports.obo", "asthma=MONDO:0004979"),
    ],
)
def test_publishers_tables(name, expected):
    assert entries(CASES / name) == expected


@pytest.mark.parametrize(
    "content",
    [
        'flu,X:1\n"2,4-D",X:2\n',
        'name,id\nflu,X:1\n"2,4-D\t",X:2\n',
        "X:1;flu\nX:2;2,4-D\n",
        "flu|X:1\n2,4-D|X:2\n",
        '\ufeffMy list,\r\n,\r\nPreferred Label,Concept ID\r\nflu,X:1\r\n,\r\n"2,4-D",X:2\r\n',
        "sep=;\nID;Parent ID;Name\nX:1;X:9;flu\nX:2;X:9;2,4-D\n",
        "id\tdrug\tmy_id\n1\tflu\tX:1\n2\t2,4-D\tX:2\n",
        "stuff\twhere\nflu\tX:1\n2,4-D\tX:2\n",
        "1\tflu\tX:1\n2\t2,4-D\tX:2\n",
    ],
)
def test_any_separator_and_order_of_columns(tmp_path, content):
    assert entries(save(tmp_path / "lexicon.txt", content)) == "2,4-D=X:2; flu=X:1"


def test_synonym_columns_names_alone_and_workbooks(tmp_path):
    content = 'name,id,synonyms\nflu,X:1,"grippe| Influenza, Human;the flu"\n'
    assert entries(save(tmp_path / "a.csv", content)) == "Influenza, Human=X:1; flu=X:1; grippe=X:1; the flu=X:1"
    assert entries(save(tmp_path / "b.txt", "name\n2,4-D\n1,2-diol\n")) == "1,2-diol=; 2,4-D="
    assert entries(save(tmp_path / "c.txt", "Asthma, Aspirin\nFever, Q\n")) == "Asthma, Aspirin=; Fever, Q="
    workbook = openpyxl.Workbook()
    for row in (["Gene ID", "Symbol"], [7.0, "AB1"]):
        workbook.active.append(row)
    workbook.save(tmp_path / "d.xlsx")
    assert entries(tmp_path / "d.xlsx", "gene") == "AB1=NCBIGene:7"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ((CASES / "mesh-ascii.bin").read_text(), "MeSH's ASCII format"),
        ("C0000005|ENG|P|L0000005|PF|S0007492|Y|\n", "RRF"),
        ("name,id\nflu,X:1\n2,4-D,X:2\n", "line 3 has 3 cells"),
        ('name,id\n"flu,X:1\ncold,X:2\n', "quotes of line 2"),
        ("1\t7\tflu\n2\t8\tcold\n", "any could be the id"),
        ("flu\ncold\n", "names but no ids"),
    ],
)
def test_what_is_not_clear_is_refused(tmp_path, content, cause):
    with pytest.raises(BionerError, match=f"lexicon.txt: .*{cause}"):
        Linker.open(link_sources({"disease": save(tmp_path / "lexicon.txt", content)}))


def test_a_lexicon_alone_gives_its_types_ids(tmp_path):
    lexicon = save(tmp_path / "mine.tsv", "marsh fever\tdemo:1\nbog ague\tdemo:1\nAD\tdemo:2\nliver\tdemo:3\n")
    linker = Linker.open(link_sources([f"Disease={lexicon}", f"organ={lexicon}"], model=BUNDLED))
    text = (
        "[Bog agues|disease], [fever, marsh|disease], [AD|disease], [asthma|disease], [liver|organ], [aspirin|chemical]"
    )
    assert ids(linker, text) == ["demo:1", "demo:1", "demo:2", "", "demo:3", "MESH:D001241"]
    assert linked(linker, "[bog ague|disease]")[0].concept_name == "marsh fever"
    assert linker.notes[0] == f"{lexicon}: 4 names of 3 concepts"


@pytest.mark.parametrize(
    ("entity_type", "rows", "text", "expected"),
    [
        ("gene", "ZORA\tX:1\nZORB\tX:2\nZORA/B\tX:3\n", "[ZORA/B|gene]", ["X:3"]),
        ("gene", "ZORA\tX:1\nZORB\tX:2\n", "[ZORA/B|gene]", ["X:1 X:2"]),
        ("gene", "class I\tX:1\nORF6\tX:2\n", "[class I|gene] and [ORF6|gene]", ["X:1", "X:2"]),
        ("chemical", "Cu2+\tX:1\ncopper\tX:2\n", "[Cu(2+)|chemical]", ["X:1"]),
    ],
)
def test_a_listed_name_is_linked_whatever_its_shape(tmp_path, entity_type, rows, text, expected):
    lexicon = save(tmp_path / "names.tsv", rows)
    assert ids(Linker.open(link_sources([f"{entity_type}={lexicon}"], model=BUNDLED)), text) == expected


def test_the_earliest_file_wins_and_then_the_commonest_id(tmp_path):
    first = save(tmp_path / "first.tsv", "ague\tX:1\nague\tX:2\nague\tX:2\n")
    second = save(tmp_path / "second.tsv", "ague\tX:3\nflu\tX:3\n")
    linker = Linker.open(link_sources([f"disease={first}", f"disease={second}"]))
    assert ids(linker, "[ague|disease] or [flu|disease]") == ["X:2", "X:3"]


def test_a_symbol_outranks_an_alias_with_two_spellings():
    files = [("gene", CASES / "tiny.gene_info")]
    linker = Linker.open(link_sources(dict(files)))
    assert ids(linker, "[ZORP2|gene], [zorpin II|gene] and [zorpin 3|gene]") == ["NCBIGene:1", "NCBIGene:1", ""]
    assert ids(linker, "In mice, [Zorp2|gene] was deleted.") == [""]
    packed = PackedDictionary.read(files)
    assert Tagger(packed.load(), packed.entity_types).tag(["ZORP2"])[0][0].concept_ids == ("NCBIGene:1",)
    assert packed.notes == (f"{files[0][1]}: 5 names of 2 concepts",)


def test_the_human_genes_of_ncbi(real_data):
    linker = Linker.open(link_sources({"gene": real_data / "lexicons/gene/Homo_sapiens.gene_info.gz"}))
    expected = {
        "MET": 4233,
        "NOS2": 4843,
        "SPP1": 6696,
        "BAP1": 8314,
        "PAK1": 5058,
        "hexokinase II": 3099,
        "galectin III": 3958,
    }
    assert [ids(linker, f"We measured [{name}|gene].")[0] for name in expected] == [
        f"NCBIGene:{n}" for n in expected.values()
    ]
    for name, right in {
        "IgM": "",
        "CD3": "",
        "alpha-SMA": "NCBIGene:59",
        "factor VIII": "NCBIGene:2157",
        "Abeta": "NCBIGene:351",
    }.items():
        assert ids(linker, f"We measured [{name}|gene].")[0] in (right, "")


@pytest.mark.parametrize(
    ("link", "cause"), [(["a", "b"], "one folder"), ("=x", "a type and a file"), (CASES / "genes.txt", "which type")]
)
def test_a_wrong_link_option(link, cause):
    with pytest.raises(UsageError, match=cause):
        link_sources(link)


def test_a_lexicon_for_a_type_that_the_model_lacks(bioner):
    outcome = bioner("tag", "Aspirin", "--link", f"diseas={CASES / 'synonyms.tsv'}")
    assert (outcome.status, "has no type diseas" in outcome.err) == (1, True)
