"""Labels, concept ids and file names, in the forms that real corpora and browsers give them."""

import pytest

from bioner.formats.concept_ids import curies_of, is_understood
from bioner.formats.labels import entity_type_of
from bioner.formats.names import nlm_release


@pytest.mark.parametrize("label", ["SequenceVariant", "DNAMutation", "ProteinAllele", "AcidChange", "SNP", "Variant"])
def test_labels_of_variants(label):
    assert entity_type_of(label, {}) == "variant"


@pytest.mark.parametrize(
    ("entity_type", "raw", "expected"),
    [
        ("gene", "230787(Species:10090),12(Tax:9606)", ["NCBIGene:230787", "NCBIGene:12"]),
        ("gene", "NCBI Gene:351;GeneID:352", ["NCBIGene:351", "NCBIGene:352"]),
        ("species", "Species:9606", ["NCBITaxon:9606"]),
        ("species", "http://purl.obolibrary.org/obo/NCBITaxon_562", ["NCBITaxon:562"]),
        ("disease", "OMIM_306000|mesh:D001249+C0004096", ["OMIM:306000", "MESH:D001249", "UMLS:C0004096"]),
        ("cell_line", " CVCL_0030", ["CVCL:0030"]),
        ("cell_line", "cellosaurus:CVCL_0030", ["CVCL:0030"]),
        ("chemical", "-", []),
        ("chemical", "D001241|-1", ["MESH:D001241"]),
        ("variant", "rs123", ["dbSNP:rs123"]),
        ("variant", "123", ["dbSNP:rs123"]),
        ("variant", "Rs123,rs45", ["dbSNP:rs123", "dbSNP:rs45"]),
        ("variant", "p|SUB|S|276|T;Gene:3577;RS#:223|224;VariantGroup:0", ["dbSNP:rs223", "dbSNP:rs224"]),
        ("variant", "tmVar:rs69;VariantGroup:0;CorrespondingGene:706;RS#:69", ["dbSNP:rs69"]),
        ("variant", "tmVar:c|SUB|G|683|A;HGVS:c.683G>A;VariantGroup:0", ["HGVS:c.683G>A"]),
        ("variant", "c.93+1G>A;CorrespondingGene:6647", ["HGVS:c.93+1G>A"]),
        ("variant", "p|SUB|D|48|A", ["HGVS:p.D48A"]),
        ("variant", "c|SUB|C|-107|T", ["HGVS:c.-107C>T"]),
        ("variant", "c|INS||96;Gene:6559", ["tmVar:c|INS||96"]),
        ("variant", "-", []),
    ],
)
def test_ids_become_curies_and_stay_so(entity_type, raw, expected):
    assert list(curies_of(raw, entity_type)) == expected
    assert [curies_of(curie, entity_type) for curie in expected] == [(curie,) for curie in expected]
    assert all(map(is_understood, expected))


def test_an_id_of_unknown_form_is_kept_whole():
    raw = "@CHEMICAL_1,2_dichloroethane"
    assert curies_of(raw, "chemical") == (raw,) and not is_understood(raw)


@pytest.mark.parametrize(
    "name",
    [
        "pubmed26n0002.xml.gz",
        "pubmed26n0002 (1).xml",
        "pubmed26n0002.xml (1).gz",
        "pubmed26n0002.xml(2).gz",
        "pubmed26n0002 copy.xml.gz",
        "pubmed26n0002 copy 2.xml.gz",
        "pubmed26n0002.xml - Copy (2).gz",
        "pubmed26n0002-1.xml",
        "pubmed26n0002.xml.gz.1",
        "Copy of pubmed26n0002.xml",
        "PUBMED26N0002.XML",
    ],
)
def test_copies_of_nlm_files_are_known(name):
    assert nlm_release(f"mirror/{name}") == (2026, 2)


@pytest.mark.parametrize("name", ["pubmed26n0002.xml.gz.md5", "pubmed26n0002_stats.html", "pubmed26n0002/a.xml"])
def test_other_files_are_not_taken_for_nlm_files(name):
    assert nlm_release(name) is None
