"""A curator's corrections overrule the model where they speak, and nowhere else."""

import json

import duckdb
import openpyxl
import pytest

from bioner import Tagger
from bioner.errors import BionerError
from bioner.formats.lexicons.corrections import read_corrections
from bioner.linking.linker import Linker
from bioner.linking.sources import LinkSources
from bioner.model.folder import BUNDLED
from tests.support.commands import blocks
from tests.support.linking import ids, linked
from tests.support.records import save

TABLE = """text,type,id,action
zorpaline,chemical,DB:7,
lecanemab-x,Drug,,
ZORP2,gene,7,
diabetes,disease,D003924,
patients,-,,
pain,disease,-,
CAT,gene,,never tag
ague,disease,X:1,link
"""


@pytest.fixture(scope="module")
def linker(tmp_path_factory):
    return Linker.open(
        LinkSources(BUNDLED, corrections=save(tmp_path_factory.mktemp("corrections") / "mine.csv", TABLE))
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "İ😀 ZORPALINE, zorpalines and [aspirin|chemical]",
            [("ZORPALINE", "chemical", 1, "DB:7"), ("aspirin", "chemical", 0.5, "MESH:D001241")],
        ),
        ("ZORP2, but not zorp2 or ZORP22", [("ZORP2", "gene", 1, "NCBIGene:7")]),
        (
            "[zorpaline|gene] and [lecanemab|chemical]‐x",
            [("zorpaline", "chemical", 1, "DB:7"), ("lecanemab‐x", "chemical", 1, "")],
        ),
        (
            "[diabetes insipidus|disease] or [diabetes|disease]",
            [("diabetes insipidus", "disease", 0.5, "MESH:D003919"), ("diabetes", "disease", 1, "MESH:D003924")],
        ),
        ("[Patients|species] had [pain|disease], and more pain", [("pain", "disease", 0.5, "")]),
        ("[CAT|gene] in a [CAT|species]", [("CAT", "species", 0.5, "NCBITaxon:9685")]),
        ("[Ague|disease] or ague", [("Ague", "disease", 0.5, "X:1")]),
    ],
)
def test_corrections(linker, text, expected):
    found = linked(linker, text)
    assert [(one.mention, one.entity_type, one.confidence, " ".join(one.concept_ids)) for one in found] == expected


def test_an_added_mention_has_its_sentence_and_its_concepts_name(linker):
    text = "Nothing here. We gave zorpaline. It helped diabetes."
    first, second = linked(linker, text)
    assert text[first.sentence_start : first.sentence_end] == "We gave zorpaline."
    assert (first.concept_name, first.concept_confidence) == ("zorpaline", 1)
    assert second.concept_name == linked(linker, "[type 2 diabetes mellitus|disease]")[0].concept_name
    assert linker.added_types == ("chemical", "gene", "disease")


def test_corrections_need_no_model(tmp_path):
    linker = Linker.open(LinkSources(corrections=save(tmp_path / "mine.csv", TABLE)))
    assert ids(linker, "zorpaline and [aspirin|chemical]") == ["DB:7", ""]


def test_any_spreadsheet_gives_the_same(tmp_path):
    def rules(path):
        return [rule._replace(line=0) for rule in read_corrections(path)]

    expected = rules(save(tmp_path / "a.csv", TABLE))
    for content in (
        TABLE.replace(",", "\t"),
        "\ufeffOur list;;\r\n;;\r\n" + TABLE.replace(",", ";").replace("text;type", "Text ;TYPE"),
    ):
        assert rules(save(tmp_path / "b.csv", content)) == expected
    workbook = openpyxl.Workbook()
    for line in TABLE.splitlines():
        workbook.active.append([int(cell) if cell.isdecimal() else cell or None for cell in line.split(",")])
    workbook.save(tmp_path / "c.xlsx")
    assert rules(tmp_path / "c.xlsx") == expected


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("flu,disease,X:1\n", "no header"),
        ("text,type,id\nflu,,X:1\n", "line 2 has no type"),
        ("text,type,id\nflu,diseas,\n", "did you mean disease"),
        ("text,type,id\n,disease,X:1\n", "line 2 has no text"),
        ("text,type,id\nflu,chemical,influenza\n", "line 2 has the id 'influenza'"),
        ("text,type,id\n2,4-D,chemical,X:1\n", "line 2 has 4 cells"),
        ("text,type,id,action\nflu,disease,,ignore\n", "line 2 has the action"),
        ("text,type,id\nflu,disease,X:1\nFlu,disease,X:2\n", "lines 2 and 3 disagree"),
        ("text,type,id\ncold,disease,\ncold,-,\n", "lines 2 and 3 disagree"),
    ],
)
def test_a_bad_row_is_named(tmp_path, content, cause):
    with pytest.raises(BionerError, match=f"mine.csv: .*{cause}"):
        Linker.open(
            LinkSources(
                corrections=save(
                    tmp_path / "mine.csv", content.replace("flu,disease,X:1\nFlu", "cold,disease,X:1\nCold")
                )
            )
        )


def test_the_command_line_python_and_a_store_agree(bioner, tmp_path):
    corrections = save(tmp_path / "mine.csv", blocks("docs/linking.md", "csv")[0])
    text = "Patients took zorpaline and aspirin for asthma. Trem2 rose in mice."
    options = ["--corrections", corrections, "--taxon", "9606"]
    (found,) = Tagger.load(corrections=corrections, taxon=9606).tag([text])
    expected = [
        (one.mention, list(one.concept_ids), one.concept_name, pytest.approx(one.concept_confidence)) for one in found
    ]
    assert [one.mention for one in found] == ["zorpaline", "aspirin", "asthma", "Trem2", "mice"]

    columns = ("mention", "concept_ids", "concept_name", "concept_confidence")
    printed = json.loads(bioner("tag", text, *options).out)["mentions"]
    assert [tuple(one[name] for name in columns) for one in printed] == expected
    documents = save(tmp_path / "documents.jsonl", json.dumps({"id": "1", "text": text}))
    assert bioner("run", documents, "--store", tmp_path / "store", *options).status == 0
    query = f"SELECT {', '.join(columns)} FROM '{tmp_path}/store/annotations/*/*.parquet' ORDER BY start_char"
    assert duckdb.sql(query).fetchall() == expected
