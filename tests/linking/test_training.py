"""Learning an alias table and a ranker into a model's folder."""

import shutil

import pytest

from bioner.formats.lexicons.concept import Concept
from bioner.linking.aliases import ALIASES, AliasTable
from bioner.linking.linker import Linker
from bioner.linking.sources import MODEL_FILES, LinkSources
from bioner.linking.terminologies import write_terminologies
from bioner.linking.vocabulary import Vocabulary
from bioner.model.folder import BUNDLED
from bioner.schema import AnnotatedDocument, Document, Mention
from bioner.tables import table_of
from bioner.training import ranker
from bioner.training.alias_counts import alias_table
from bioner.training.linker import train_linker
from bioner.training.vetting import vetted, without_families
from tests.support.linking import ids
from tests.support.records import save

RECIPE = """[linker]
terminologies = "terminologies"
gold = "gold.pubtator"
machine = "machine.pubtator"
text = "text.txt"
fixes = "fixes.csv"
held_out = "test.pubtator"
"""


def record(pmid, name, concept_id, label="Disease"):
    return f"{pmid}|t|{name} was seen.\n{pmid}|a|\n{pmid}\t0\t{len(name)}\t{name}\t{label}\t{concept_id}\n\n"


def test_a_linker_is_trained_into_an_existing_folder(bioner, tmp_path, monkeypatch):
    monkeypatch.setattr(ranker, "_STEPS", dict.fromkeys(ranker._STEPS, 150))
    model = shutil.copytree(BUNDLED, tmp_path / "model", ignore=shutil.ignore_patterns(*MODEL_FILES))
    names = ["asthma", "gout", "acne", "mumps", "rabies", "scurvy", "never met"]
    concepts = [Concept(f"MESH:D00000{number}", name, "disease") for number, name in enumerate(names)]
    write_terminologies(
        [*concepts, Concept("NCBIGene:1", "ZORP2", "gene", taxon=9606, orthologue=1)], [], tmp_path / "terminologies"
    )
    gold = [record(pmid, names[pmid % 4], f"D00000{pmid % 4}") for pmid in range(100)]
    gold += [record(pmid, "ZORP2", 1, "Gene") for pmid in range(100, 130)]
    secret = record(500, "secret ague", "D000001")
    save(
        tmp_path / "gold.pubtator",
        "".join([*gold, record(200, "podagra", "D000001"), record(201, "itch", "D000001"), secret]),
    )
    save(tmp_path / "test.pubtator", secret)
    machine = {"severe rabies": 4, "brain atrophy": 4, "mumps": 4}
    save(
        tmp_path / "machine.pubtator",
        "".join(record(600 + at, name, f"D00000{to}") for at, (name, to) in enumerate(machine.items())),
    )
    save(tmp_path / "text.txt", "1000\tThe patient had scurvy and asthma.\n500\tThe patient had rabies.\n")
    save(tmp_path / "fixes.csv", "text,type,id\nitch,disease,D000002\nunseen name,disease,D000002\n")

    outcome = bioner("train", save(tmp_path / "linker.toml", RECIPE), "--out", model)
    assert outcome.status == 0, outcome.err
    rows = {
        (row["name"], row["concept_id"][-1]): tuple(row.values())[3:6]
        for row in AliasTable.read(model).aliases.to_pylist()
    }
    assert rows == {
        ("asthma", "0"): (25, 0, 1),
        **{(names[number], str(number)): (25, 0, 0) for number in (1, 2, 3)},
        ("podagra", "1"): (1, 0, 0),
        ("itch", "2"): (20, 0, 0),
        ("severe rabies", "4"): (0, 1, 0),
        ("scurvy", "5"): (0, 0, 1),
        ("ZORP2", "1"): (30, 0, 0),
    }
    assert ids(Linker.open(LinkSources(model)), "[Gout|disease], [ZORP2|gene]") == ["MESH:D000001", "NCBIGene:1"]


def counts_of(entity_type, *rows):
    rows = [(entity_type, name, concept_id, 0, 5, 0) for name, concept_id in rows]
    return table_of(rows, ALIASES)


def test_an_official_symbol_is_no_family_and_names_its_gene():
    names = {
        1: ("NOX2", ["NOX2A"]),
        2: ("QUX", ["NOX2B", "NOX2", "Rho 2"]),
        3: ("RHO", ["Rho 1"]),
        4: ("ZORP", ["RHO"]),
    }
    genes = [Concept(f"NCBIGene:{at}", name, "gene", own, taxon=9606) for at, (name, own) in names.items()]
    terminologies = Vocabulary.of(genes)
    counts = counts_of(
        "gene", ("NOX2", "NCBIGene:1"), ("Nox2", "NCBIGene:1"), ("RHO", "NCBIGene:3"), ("Rho", "NCBIGene:3")
    )
    assert without_families(counts, terminologies)["concept_id"].to_pylist() == [
        *["NCBIGene:1"] * 2,
        "NCBIGene:3",
        None,
    ]
    counts = counts_of("gene", ("2nox", "NCBIGene:1"), *[("iNOX", "NCBIGene:1")] * 2)
    assert alias_table([counts], terminologies).concepts["name"].to_pylist() == ["iNOX"]


def test_only_a_class_may_be_the_answer_for_a_name_that_shares_no_word_with_it():
    broad = [Concept("MESH:D1", "Kidney Diseases", "disease"), Concept("MESH:D2", "Adenocarcinoma", "disease")]
    kinds = [Concept(f"MESH:C{at}", f"ague {at}", "disease", parents=["MESH:D1", "MESH:D2"]) for at in range(50)]
    others = [Concept("MESH:D3", "Pneumonia", "disease"), Concept("MESH:D4", "Injury", "disease")]
    right = [("tubular injury", "MESH:D1"), ("severe ague 7", "MESH:D1")]
    counts = counts_of("disease", *right, ("tubular injury", "MESH:D2"), ("lobar pneumonia", "MESH:D1"))
    kept = vetted(counts, Vocabulary.of([*broad, *kinds, *others]))
    assert [(row["name"], row["concept_id"]) for row in kept.to_pylist()] == right


@pytest.mark.parametrize(("start_from", "aspirin"), [(BUNDLED, "MESH:D001241"), (None, "")])
def test_any_training_adds_its_corpora_to_the_alias_table(tmp_path, start_from, aspirin):
    mention = Mention(0, 9, "zorpaline", "chemical", concept_ids=("DB:7",))
    train_linker(
        None,
        tmp_path,
        [[AnnotatedDocument(Document(str(number), "zorpaline"), [mention]) for number in range(2)]],
        None,
        start_from,
    )
    assert ids(Linker.open(LinkSources(tmp_path)), "[Zorpaline|chemical], [aspirin|chemical]") == ["DB:7", aspirin]


def test_corpora_without_ids_give_no_linker(tmp_path):
    train_linker(None, tmp_path, [[AnnotatedDocument(Document("1", "flu"), [Mention(0, 3, "flu", "disease")])]])
    assert Linker.open(LinkSources(tmp_path)).entity_types == ()
