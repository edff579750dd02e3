"""The ids that the bundled alias table and ranker give, with no download and no option."""

import random

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pytest

from bioner.annotators.models import pack_model
from bioner.annotators.tagger import mentions_by_text
from bioner.errors import BionerError
from bioner.formats.terminal import for_terminal
from bioner.linking import candidates
from bioner.linking.aliases import AliasTable
from bioner.linking.linker import Linker
from bioner.linking.sources import MODEL_FILES, LinkSources
from bioner.model.folder import BUNDLED
from bioner.schema import CONCEPTS, MENTIONS, Mention
from tests.support.linking import batch_of, bundled_linker, ids, linked

APP, TREM2, MOUSE_TREM2, RAT_TREM2 = "NCBIGene:351", "NCBIGene:54209", "NCBIGene:83433", "NCBIGene:301227"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Amplification of [MET|gene] drove resistance.", ["NCBIGene:4233"]),
        ("Macrophages raised their [NOS2|gene] and [SPP1|gene].", ["NCBIGene:4843", "NCBIGene:6696"]),
        (
            "Germline [BAP1|gene] variants were sought, and [PAK1|gene] was knocked down.",
            ["NCBIGene:8314", "NCBIGene:5058"],
        ),
        ("The tumours overexpressed [hexokinase II|gene] and [galectin III|gene].", ["NCBIGene:3099", "NCBIGene:3958"]),
        (
            "Plasma [factor VIII|gene] was low, and cells stained for [alpha-SMA|gene].",
            ["NCBIGene:2157", "NCBIGene:59"],
        ),
        ("Brain [Abeta|gene], [Aβ|gene] and [Abeta1-42|gene] rose.", [APP] * 3),
        ("The accumulation of [beta-amyloid|gene] ([Abeta|gene]) is toxic. [Abeta|gene] rises.", [APP] * 3),
        (
            "Serum [IgM|gene], [CD3|gene], [gamma-secretase|gene] and [hemoglobin|gene] ([Hb|gene]) were normal.",
            [""] * 5,
        ),
        ("[DUODENAL ULCER|disease] AND [presenilins|gene].", ["MESH:D004381", ""]),
        ("[Aducanumab|chemical] in [mild cognitive impairment|disease].", ["MESH:C000600266", "MESH:D060825"]),
        ("[Statins|chemical] were given.", ["MESH:D019161"]),
        ("They had [renal impairment|disease], and [E. coli|species] grew.", ["MESH:D007674", "NCBITaxon:562"]),
        ("[Haemolytic anaemias|disease] and [oesophageal tumours|disease]", ["MESH:D000743", "MESH:D004938"]),
        ("[HeLa|cell_line] cells took up [aspirin|chemical].", ["CVCL:0030", "MESH:D001241"]),
        ("A risk of [breast and ovarian cancer|disease].", ["MESH:D001943 MESH:D010051"]),
        ("[Ventricular tachycardia and fibrillation|disease] recurred.", ["MESH:D017180 MESH:D014693"]),
        ("[Low back and neck pain|disease] eased.", ["MESH:D017116 MESH:D019547"]),
        ("[Retinitis pigmentosa|disease] and [metabolic syndrome|disease].", ["MESH:D012174", "MESH:D024821"]),
        ("[Brain disorders|disease] and [malignancies|disease].", ["MESH:D001927", "MESH:D009369"]),
        ("[H. pylori infection|disease] persists.", ["MESH:D016481"]),
        ("[Fentanyl citrate|chemical] and [3H-thymidine|chemical].", ["MESH:D005283", "MESH:D013936"]),
        ("[STAT|gene], [HDAC|gene], [mTORC2|gene] and [creatine kinase|gene] rose.", [""] * 4),
        ("[AKT|gene] and [PrP|gene] rose in patients.", ["NCBIGene:207", "NCBIGene:5621"]),
        ("[Head and neck cancer|disease] recurred.", ["MESH:D006258"]),
        ("In patients, [ERK1/2|gene] was active.", ["NCBIGene:5595 NCBIGene:5594"]),
        ("[Atopic dermatitis|disease] ([AD|disease]) is common. [AD|disease] itches.", ["MESH:D003876"] * 3),
        ("[Alzheimer's disease|disease] ([AD|disease]) is common.", ["MESH:D000544"] * 2),
        ("In [Alzheimer's disease|disease] (AD), [sporadic AD|disease] is common.", ["MESH:D000544"] * 2),
        ("Diabetes insipidus (DI) may be [nephrogenic DI|disease].", ["MESH:D018500"]),
        ("We studied aquatic drowsing ([AD|disease]).", [""]),
        ("[Zorpaline|chemical] cured [bog ague|disease], and raised [IL-97|gene].", [""] * 3),
        ("[Hepatitis|disease] is common.", ["MESH:D006505"]),
        ("[Isoniazid|chemical] caused [hepatitis|disease].", ["MESH:D007538", "MESH:D056486"]),
        ("[Isoniazid|chemical] caused [liver damage|disease].", ["MESH:D007538", "MESH:D056486"]),
        ("The virus caused [liver injury|disease] and [liver damage|disease].", ["MESH:D008107"] * 2),
        ("[Drug-induced liver injury|disease] and [hepatotoxicity|disease].", ["MESH:D056486"] * 2),
        ("[Allergic diseases|disease] eased after [aspirin|chemical].", ["MESH:D006967", "MESH:D001241"]),
        ("[Tetanus|disease] and [febrile neutropenia|disease].", ["MESH:D013742", "MESH:D064147"]),
        ("A case of [tetanus|disease], with [mania|disease].", ["MESH:D013742", "MESH:D000087122"]),
        ("They took [escitalopram|chemical]. [Alcohol|chemical] was barred.", ["MESH:D000089983", "MESH:D000431"]),
        (
            "[Listeria monocytogenes|species] needs [actA|gene], not [apoE|gene].",
            ["NCBITaxon:1639", "", "NCBIGene:348"],
        ),
        ("Patients had little [apoJ|gene].", ["NCBIGene:1191"]),
        ("[ORF6|gene] of [SARS-CoV-2|species] binds [NUP98|gene].", ["", "NCBITaxon:2697049", "NCBIGene:4928"]),
        ("[HIV-1|species] sheds [gp120|gene], not [gp130|gene].", ["NCBITaxon:11676", "", "NCBIGene:3572"]),
        ("[MICA/B|gene] rose in patients.", ["NCBIGene:100507436 NCBIGene:4277"]),
        ("Patients lost [HLA-A, -B, and -C|gene].", ["NCBIGene:3105 NCBIGene:3106 NCBIGene:3107"]),
        ("Patients lost [caspase-1/-4|gene].", ["NCBIGene:834 NCBIGene:837"]),
        ("In mice, [F4/80|gene] marks macrophages.", ["NCBIGene:13733"]),
        (
            "[Loss of smell and taste|disease] in [HIV/AIDS|disease].",
            ["MESH:D000086582 MESH:D000370", "MESH:D015658 MESH:D000163"],
        ),
        ("[Type 1 and type 2 diabetes|disease] differ.", ["MESH:D003922 MESH:D003924"]),
        ("[Class I|gene], [type I receptors|gene], [α/β|gene] and [APC/C|gene] bind.", [""] * 4),
        ("The [tuberous sclerosis complex|gene] ([TSC|gene]) is active.", [""] * 2),
        (
            "Patients lost [14-3-3 zeta|gene], [Tip60|gene] and [AT1|gene].",
            ["NCBIGene:7534", "NCBIGene:10524", "NCBIGene:185"],
        ),
        (
            "[Co2+|chemical] and [Cu(II)|chemical] bind [CO2|chemical].",
            ["MESH:D003035", "MESH:D003300", "MESH:D002245"],
        ),
        ("[Fe2+|chemical], [Ca²⁺|chemical] and [Cr(VI)|chemical].", ["MESH:D007501", "MESH:D002118", "MESH:C074702"]),
        ("[Community-acquired pneumonia|disease] ([CAP|disease]) is common.", ["MESH:D011014"] * 2),
        ("[Dengue infection|disease] and [lung inflammation|disease].", ["MESH:D003715", "MESH:D011014"]),
        ("[Acetic and lactic acids|chemical] rose.", ["MESH:D019342 MESH:D019344"]),
        ("[Huntington's|disease] and [immune dysregulation|disease].", ["MESH:D006816", "MESH:D007154"]),
        ("[Left Wilms tumor|disease] and [cholera infection|disease].", ["MESH:D009396", "MESH:D002771"]),
        ("[Non-fatal stroke|disease] and [non-Hodgkin lymphoma|disease].", ["MESH:D020521", "MESH:D008228"]),
        ("[V600E|variant], [Val600Glu|variant] and [rs429358|variant]", ["HGVS:p.V600E"] * 2 + ["dbSNP:rs429358"]),
    ],
)
def test_ids(text, expected):
    assert ids(bundled_linker(), text) == expected


@pytest.mark.parametrize(
    "name", ["alcohol|chemical", "hypopnea|disease", "viral respiratory infections|disease", "renal fibrosis|disease"]
)
def test_a_title_links_as_running_text_does(name):
    words, entity_type = name.split("|")
    plain, *others = (
        ids(bundled_linker(), f"[{own}|{entity_type}]")
        for own in (words, words.capitalize(), words.title(), words.upper())
    )
    assert others == [plain] * 3


@pytest.mark.parametrize(
    ("name", "head"),
    [
        ("viral myocarditis", "myocarditis"),
        ("acute diarrhea", "diarrhea"),
        ("skull base osteomyelitis", "osteomyelitis"),
    ],
)
def test_a_stray_link_of_another_system_does_not_outweigh_the_head_of_a_name(name, head):
    (whole,), (plain,) = (ids(bundled_linker(), f"[{own}|disease]") for own in (name, head))
    assert plain
    assert whole in ("", plain)


@pytest.mark.parametrize(
    ("negation", "name"),
    [
        ("non-", "alcoholic steatohepatitis"),
        ("Non", "alcoholic steatohepatitis"),
        ("non-", "squamous cell carcinoma"),
        ("non-", "Alzheimer dementia"),
        ("non-", "diabetic nephropathy"),
        ("non-", "COVID-19"),
        ("pseudo-", "Bartter syndrome"),
    ],
)
def test_a_negated_name_does_not_get_the_id_of_the_name(negation, name):
    (plain,), (negated,) = (ids(bundled_linker(), f"[{own}|disease]") for own in (name, negation + name))
    assert plain
    assert negated != plain


@pytest.mark.parametrize(
    ("text", "mesh", "expected"),
    [
        ("[TREM2|gene] was sequenced in 40 patients.", None, [TREM2]),
        ("[TREM2|gene] was measured.", None, [TREM2]),
        ("[Trem2|gene] was deleted in mice.", None, [MOUSE_TREM2]),
        ("😀 Rats were fed. Then [TREM2|gene] rose.", None, [RAT_TREM2]),
        ("We compared human [TREM2|gene] with mouse [TREM2|gene].", None, [TREM2, MOUSE_TREM2]),
        ("[TREM2|gene] was measured.", ["Animals", "Mice, Inbred C57BL"], [MOUSE_TREM2]),
    ],
)
def test_a_gene_takes_its_species(text, mesh, expected):
    assert ids(bundled_linker(), text, mesh) == expected


def test_a_taxon_fixes_the_species():
    assert ids(bundled_linker(9606), "[Trem2|gene] was deleted in [mice|species].") == [TREM2, "NCBITaxon:10090"]
    with pytest.raises(BionerError, match="--taxon 424242: no gene of this species"):
        bundled_linker(424242)


def test_a_link_has_a_name_and_a_confidence_and_nothing_else_has():
    known, unknown, other = linked(bundled_linker(), "[aspirin|chemical], [zorpaline|chemical], [liver|organ]")
    assert (known.concept_name, known.confidence) == ("Aspirin", 0.5)
    assert 0.9 < known.concept_confidence <= 1
    assert [(one.concept_ids, one.concept_name, one.concept_confidence) for one in (unknown, other)] == [
        ((), None, None)
    ] * 2


def test_concepts_are_described_as_far_as_they_are_known():
    table = bundled_linker().concepts([MOUSE_TREM2, "HGVS:p.V600E", "X:1"])
    assert table.schema == CONCEPTS
    assert [tuple(row.values())[1:4] for row in table.to_pylist()] == [
        ("Trem2", "gene", "NCBITaxon:10090"),
        ("p.V600E", "variant", None),
        (None, None, None),
    ]


def test_a_name_fits_its_concept():
    # The training text has only "PSEN2" for the mouse's gene, and mostly "Calca" for the human one.
    names = bundled_linker().concepts(["NCBIGene:19165", "NCBIGene:796", "MESH:D030342", "MESH:D000086382"])["name"]
    assert names.to_pylist() == ["Psen2", "CALCA", "genetic disease", "COVID-19"]
    assert bundled_linker().concepts(["NCBIGene:4843", "NCBIGene:18126"])["name"].to_pylist() == ["NOS2", "Nos2"]


@pytest.mark.parametrize(
    "name", ["-", "(", "α", "😀", "a" * 5000, "1/2", "and or", "A, B, and", "x " * 3000 + "cancer"]
)
@pytest.mark.parametrize("entity_type", ["gene", "disease", "species", "variant"])
def test_odd_mentions_do_no_harm(name, entity_type):
    assert ids(bundled_linker(), f"[{name}|{entity_type}] and [aspirin|chemical]")[1] == "MESH:D001241"


def test_a_batch_may_be_empty_or_lack_sentences():
    assert bundled_linker().link(MENTIONS.empty_table(), pa.array(["no names"])).num_rows == 0
    mentions, texts = batch_of("", "[Trem2|gene] was deleted in mice.")
    for name in ("sentence_start", "sentence_end"):
        mentions = mentions.set_column(MENTIONS.get_field_index(name), name, pa.nulls(1, pa.int32()))
    assert bundled_linker().link(mentions, texts)["concept_ids"].to_pylist() == [[MOUSE_TREM2]]


def test_a_document_gets_the_same_links_in_any_batch_and_with_any_cache(abstracts, monkeypatch):
    texts = pa.array(abstracts[:120])
    annotator = pack_model(None).load()
    annotator.chunk_characters = 20_000
    mentions, defined = annotator.annotate_with_abbreviations(texts)
    together = mentions_by_text(Linker.open(LinkSources(BUNDLED)).link(mentions, texts), len(texts))
    assert sum(bool(mention.concept_ids) for found in together for mention in found) > len(mentions) / 2
    monkeypatch.setattr(candidates, "_MOST_STRINGS", 200)
    monkeypatch.setattr("bioner.linking.mentions._MENTIONS_AT_ONCE", 150)
    linker = Linker.open(LinkSources(BUNDLED))
    assert mentions_by_text(linker.link(mentions, texts), len(texts)) == together
    assert mentions_by_text(linker.link(mentions, texts, defined=defined), len(texts)) == together
    for index in random.Random(0).sample(range(len(texts)), len(texts)):
        own = mentions.filter(pc.field("text_index") == index)
        own = own.set_column(0, "text_index", pa.array([0] * len(own), pa.int32()))
        assert mentions_by_text(linker.link(own, texts[index : index + 1]), 1) == [together[index]]


def test_every_concept_is_named_by_a_string_of_the_training_text():
    table = AliasTable.read(BUNDLED)
    assert pc.all(pc.is_in(table.concepts["name"], table.aliases["name"])).as_py()


@pytest.mark.parametrize("name", MODEL_FILES)
@pytest.mark.parametrize("content", [None, b"{}"])
def test_a_damaged_model_is_named(tmp_path, name, content):
    for own in MODEL_FILES:
        if data := content if own == name else (BUNDLED / own).read_bytes():
            (tmp_path / own).write_bytes(data)
    with pytest.raises(BionerError, match="the model is damaged"):
        Linker.open(LinkSources(tmp_path))


TEXTS = ["Aspirin can provoke asthma.", None, "In mice."]


@pytest.mark.parametrize(
    "column",
    [
        pd.Series(TEXTS, index=[7, 5, 3]),
        pd.Series([TEXTS[0], float("nan"), TEXTS[2]]),
        pd.Series(TEXTS, dtype="string"),
        pd.Series(TEXTS, dtype="category"),
        pl.Series(TEXTS),
        pa.array(["skipped", *TEXTS])[1:],
        pa.chunked_array([TEXTS[:1], TEXTS[1:]], pa.large_string()),
        pa.array(TEXTS).dictionary_encode(),
        pa.array(TEXTS, pa.string_view()),
        tuple(TEXTS),
    ],
    ids=lambda column: type(column).__name__,
)
def test_a_tagger_takes_a_column_with_nulls(tagger, column):
    first, last = tagger.tag([TEXTS[0], TEXTS[2]])
    assert tagger.tag(column) == [first, [], last]
    assert [mention.concept_ids for mention in first] == [("MESH:D001241",), ("MESH:D001249",)]


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame, pl.LazyFrame, pa.table, dict])
def test_a_tagger_refuses_a_whole_table(tagger, kind):
    with pytest.raises(TypeError, match="one column"):
        tagger.tag(kind({"abstract": TEXTS}))


def test_a_tagger_refuses_what_is_not_text(tagger):
    for values in ([1, 2], ["Aspirin", 2], [b"Aspirin"], [["Aspirin"]]):
        with pytest.raises(TypeError, match="takes texts"):
            tagger.tag(values)
    assert (tagger.tag([]), tagger.tag([None])) == ([], [[]])
    assert tagger.tag(["\ud83d Aspirin was given."])[0][0][:3] == (2, 9, "Aspirin")


def test_the_terminal_shows_concepts_and_no_control_characters():
    mentions = [
        Mention(0, 5, "V600E", "variant", 0.9, ("HGVS:p.V600E",), concept_name="p.V600E", concept_confidence=0.99),
        Mention(6, 7, "x", "a\x1b[2J", None, ("X:\x1b",), concept_name="one\ntwo"),
    ]
    _, first, second = for_terminal("V600E x", mentions, colour=False).splitlines()
    assert first.split() == ["0-5", "variant", "0.90", "V600E", "0.99", "HGVS:p.V600E", "p.V600E"]
    assert "\x1b" not in second
