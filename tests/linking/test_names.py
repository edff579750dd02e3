"""Which names count as the same, how composite mentions split, and the normal forms of variants."""

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bioner.linking.composites import may_have_parts, parts_of
from bioner.linking.keys import Keys, Names
from bioner.linking.rewording import rewordings
from bioner.linking.salts import plain_names
from bioner.linking.variants import variant_of
from bioner.schema import ENTITY_TYPES


def names_of(entity_type, *names):
    return Names(pa.array(names, pa.string()), np.full(len(names), ENTITY_TYPES.index(entity_type)))


@pytest.mark.parametrize(
    ("entity_type", "first", "second", "strictest"),
    [
        ("gene", "TNF-α", "TNF-alpha", "exact"),
        ("gene", "MET", "Met", "folded"),
        ("gene", "IL-1β", "IL1B", "folded"),
        ("gene", "NFkappaB", "NF-kappa B", "folded"),
        ("gene", "hexokinase II", "Hexokinase-2", "folded"),
        ("disease", "Alzheimer's disease", "Alzheimer Disease", "folded"),
        ("disease", "Tumours, Oesophageal", "esophageal tumor", "bag"),
        ("chemical", "NSAIDs", "NSAID", "bag"),
        ("chemical", "sulphonylureas", "sulfonylurea", "bag"),
        ("disease", "renal impairment", "Kidney Diseases", "loose"),
        ("disease", "hypertensive", "hypertension", "loose"),
        ("gene", "human TREM2 protein", "TREM2", "loose"),
        ("gene", "IL-1-2", "IL-12", None),
        ("gene", "Bcl-x", "Bcl-10", None),
        ("gene", "Ras", "RA", None),
        ("disease", "hypertension", "hypotension", None),
        ("disease", "renal impairment", "hearing impairment", None),
    ],
)
def test_the_strictest_key_that_two_names_share(entity_type, first, second, strictest):
    keys = names_of(entity_type, first, second).keys
    assert next((name for name, key in zip(Keys._fields, keys, strict=True) if key[0] == key[1]), None) == strictest


def test_no_key_is_shared_between_types():
    names = [first + second + "C" for first in "ABP" for second in "ABCDEFGHIJKLMNOPQRSTUVW"]
    keys = np.concatenate([names_of(entity_type, *names).keys.folded for entity_type in ENTITY_TYPES])
    assert len(set(keys.tolist())) == len(keys)


@given(st.lists(st.text("abAB12 -'αI", max_size=12), min_size=1, max_size=6))
def test_a_key_does_not_depend_on_the_other_names(names):
    together = np.stack(names_of("gene", *names).keys, axis=1)
    assert together.tolist() == [[key[0] for key in names_of("gene", name).keys] for name in names]


@pytest.mark.parametrize(
    ("entity_type", "name", "part", "is_part"),
    [
        ("disease", "severe acute asthma", "asthma", True),
        ("disease", "asthma clinic", "asthma", False),
        ("disease", "type 2 diabetes", "diabetes", False),
        ("disease", "carcinoma of the lung", "lung", False),
        ("disease", "fumarase deficiency", "deficiency", False),
        ("gene", "hTERT", "TERT", True),
        ("gene", "alpha-SMA", "SMA", False),
        ("gene", "NMDA receptor 2A", "receptor 2A", False),
        ("gene", "MHC class I", "class I", False),
        ("gene", "plasma Abeta42", "Abeta42", True),
        ("chemical", "otilonium bromide", "bromide", False),
        ("species", "Escherichia coli K-12", "Escherichia coli", True),
    ],
)
def test_a_part_keeps_the_head_and_the_numbers(entity_type, name, part, is_part):
    parts = names_of(entity_type, name).parts(np.array([True]))
    assert (names_of(entity_type, part).keys.loose[0] in parts.loose) == is_part


@pytest.mark.parametrize(
    ("mention", "is_disease", "parts"),
    [
        ("renal and hepatic failure", True, "renal failure|hepatic failure"),
        ("low back and right leg pain", True, "low back|right leg pain"),
        ("lung, liver or brain tumours", True, "lung tumours|liver tumours|brain tumours"),
        ("type 1 and 2 diabetes", True, "type 1 diabetes|type 2 diabetes"),
        ("nausea and vomiting", True, "nausea|vomiting"),
        ("factor V (FV) deficiency", True, "factor V deficiency"),
        ("Smad1/5/8", False, "Smad1|Smad5|Smad8"),
        ("IL-4 and -13", False, "IL-4|IL-13"),
        ("cyclin D1, D2 and D3", False, "cyclin D1|cyclin D2|cyclin D3"),
        ("IKKalpha/beta", False, "IKKalpha|IKKbeta"),
        ("Bcl-2/Bax", False, "Bcl-2|Bax"),
        ("beta- and gamma-secretase", False, "beta-secretase|gamma-secretase"),
        ("TGF-beta1 and -beta2", False, "TGF-beta1|TGF-beta2"),
        ("acetic, lactic or formic acid", False, "acetic acid|lactic acid|formic acid"),
        ("type I and type III collagen", False, "type I collagen|type III collagen"),
        ("collagen type I and type III", False, "collagen type I|collagen type III"),
        ("APC/C", False, ""),
        ("Ca(2+)/calmodulin kinase", False, ""),
        ("laminin, beta 2", False, ""),
        ("beta/A4", False, ""),
        ("Trem2-/-", False, ""),
        ("2,4-D", False, ""),
    ],
)
def test_how_a_composite_mention_reads_when_no_reading_is_known(mention, is_disease, parts):
    assert "|".join(readings[-1] for readings in parts_of(mention, is_disease)) == parts


@given(st.lists(st.lists(st.sampled_from(["a", "and", "or", " ", ",", "/", "(", "β"]), max_size=6).map("".join)))
def test_the_signs_of_parts_are_found(mentions):
    expected = [any(sign in mention for sign in ("/", ", ", " and ", " or ", " (")) for mention in mentions]
    assert may_have_parts(pa.array(mentions, pa.string())).tolist() == expected


@pytest.mark.parametrize(
    ("name", "plain"),
    [
        ("disodium edetate", ["edetate", "edetic acid"]),
        ("[(3)H]saxitoxin", ["saxitoxin"]),
        ("14C-fosinopril sodium", ["fosinopril sodium", "fosinopril"]),
        ("Fentanyl Citrate", ["Fentanyl"]),
        ("hexamethonium chloride", ["hexamethonium"]),
        ("codeine phosphate", ["codeine"]),
        *((name, []) for name in ("glycerol phosphate", "isopropyl acetate", "gadolinium chloride", "sodium selenite")),
    ],
)
def test_a_chemical_without_its_salt_and_label(name, plain):
    assert plain_names(name) == plain


@pytest.mark.parametrize(
    ("spellings", "concept_id"),
    [
        ("V600E|Val600Glu|p.V600E|p.(Val600Glu)|p. Val600Glu|Val600→Glu|valine 600 to glutamic acid", "HGVS:p.V600E"),
        ("rs429358|RS 429358|R112C (rs429358)", "dbSNP:rs429358"),
        ("p.Phe508del|F508del|ΔF508|deltaF508", "HGVS:p.F508del"),
        ("W1282X|p.Trp1282Ter|p.W1282*", "HGVS:p.W1282*"),
        ("p.Gly705ArgfsX16|G705fs", "HGVS:p.G705fs"),
        ("p.Leu10=|L10L", "HGVS:p.L10="),
        ("c.1521_1523delCTT|1521_1523del", "HGVS:c.1521_1523del"),
        ("c.5266dupC|NM_007294.3:c.5266dup", "HGVS:c.5266dup"),
        ("c.677C>T|677 C > T|677C→T|C677T|677C/T|C to T at position 677", "HGVS:c.677C>T"),
        ("c.855+1G>C|c.855 +1G>C", "HGVS:c.855+1G>C"),
        ("-308G/A|G-308A", "HGVS:c.-308G>A"),
        ("m.3243A>G", "HGVS:m.3243A>G"),
        ("G93A|Gly93Ala", "HGVS:p.G93A"),
        ("A53T", "HGVS:p.A53T"),
        ("19-base pair deletion|G>C|302H", None),
    ],
)
def test_variants(spellings, concept_id):
    found = {spelling: variant_of(spelling) for spelling in spellings.split("|")}
    assert {spelling: own and own.concept_id for spelling, own in found.items()} == dict.fromkeys(found, concept_id)


def test_letters_that_may_be_bases_or_amino_acids_are_less_sure():
    assert variant_of("G93A").confidence < variant_of("Gly93Ala").confidence


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Severe decline in renal function", ["decline in renal function", "in renal disorder"]),
        ("ocular involvement", ["ocular disorder"]),
        ("syncopal attacks", ["syncopal"]),
        ("monkeypox infection", ["monkeypox"]),
        ("Addison's", ["addison's disease"]),
        ("edematous", ["edema"]),
        ("fracture-related infection", []),
        ("inflammatory airway disease", []),
        ("weight loss", []),
        ("severe", []),
        ("decline", []),
        ("", []),
    ],
)
def test_how_an_unknown_disease_is_reworded(name, expected):
    assert rewordings(name) == expected
