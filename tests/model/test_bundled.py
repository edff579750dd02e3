"""What the bundled model must find, in invented sentences. test_neural.py holds its floors on the gold corpora."""

import re

import pytest

MARKED = re.compile(r"\{([^:]*):(\w+)\}")


@pytest.mark.parametrize(
    "marked",
    [
        "Forty adults admitted with {COVID-19:disease} received {dexamethasone:chemical}.",
        "Two nurses stayed at home with {influenza:disease}, and one had {pneumonia:disease}.",
        "Antibodies against {SARS-CoV-2:species} waned within a year.",
        "{Patients:species} with {mild cognitive impairment:disease} received {aducanumab:chemical}, "
        "{lecanemab:chemical} or {donepezil:chemical}.",
        "{Nivolumab:chemical}, {pembrolizumab:chemical} and {trastuzumab:chemical} were stopped, and "
        "{nirmatrelvir:chemical} was begun.",
        "{Verubecestat:chemical} lowered {Aβ42:gene}, as {florbetapir:chemical} scans confirmed (Figures S1 and S2).",
        "The {BRAF:gene} {V600E:variant} mutation and {APOE:gene} {rs429358:variant} were typed in every sample.",
        "We found {c.1521_1523delCTT:variant} ({p.Phe508del:variant}) in {CFTR:gene}, and {R47H:variant} in "
        "{TREM2:gene}.",
        "{SOD1:gene} {G93A:variant} {mice:species} were compared with their littermates.",
        "The change puts {threonine for lysine:variant} in the active site.",
        "Neurons were exposed to {1-methyl-4-phenylpyridinium:chemical} ({MPP+:chemical}). {MPP+:chemical} lowered "
        "their survival.",
        "{MAP kinases:gene}, {Toll-like receptors:gene} and {caspases:gene} were measured in {HeLa:cell_line} cells.",
        "{Quaxelizumab:chemical} and {zorpatinib:chemical} were given together.",
    ],
)
def test_it_finds_the_marked_mentions_and_no_others(tagger, marked):
    found = tagger.tag([MARKED.sub(r"\1", marked)])[0]
    assert [(mention.mention, mention.entity_type) for mention in found] == MARKED.findall(marked)
