import pyarrow as pa
import pytest

from benchmarks.abbreviations import score_on_ab3p
from bioner.text.abbreviations import defined_forms, find_abbreviations


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("We saw the heat shock transcription factor (HSF) rise.", [("HSF", "heat shock transcription factor")]),
        (
            "Nitric oxide (NO; n = 4) and reactive oxygen species [ROS].",
            [("NO", "Nitric oxide"), ("ROS", "reactive oxygen species")],
        ),
        ("Levels of TNF (tumour necrosis factor) fell.", [("TNF", "tumour necrosis factor")]),
        ("It rose in patients (p < 0.05) and in rats (n = 3).", []),
        (
            "Both α-smooth muscle actin (ASMA) and T cells (TCs) rose.",
            [("ASMA", "α-smooth muscle actin"), ("TCs", "T cells")],
        ),
        ("A calcium pump (Ca(2+)-P, 3 mg) and hepatitis A ( HA ).", [("HA", "hepatitis A")]),
        ("Given intravenously (iv) in 5 mice given (5 mg), it is active (IA).", []),
        ("The common bile duct (CBD: 60.4) and TNF (tumour necrosis factor: 3).", [("CBD", "common bile duct")]),
        ("A cell grew. Then (ACG) was seen.", []),
        ("Tnf (tumour necrosis factor) and TNF (tumour necrosis factor, a cytokine) fell.", []),
    ],
)
def test_pairs(text, expected):
    assert [(text[a:b], text[c:d]) for a, b, c, d in find_abbreviations(text)] == expected


def test_a_batch_counts_characters_and_keeps_its_texts_apart():
    texts = ["unread", "😀 nitric oxide (NO)", None, "nitric oxide", "(NO) nitric oxide (", "NO) β cell (BC)"]
    for batch in (pa.array(texts)[1:], pa.chunked_array([texts[1:3], texts[3:]], pa.large_string())):
        found = [column.tolist() for column in defined_forms(batch)]
        assert found == [[0, 4], [14, 10], ["NO", "BC"], ["nitric oxide", "β cell"]]
    assert list(map(len, defined_forms(pa.array([], pa.string())))) == [0] * 4


def test_precision_and_recall_on_ab3p(real_data):
    score = score_on_ab3p(real_data / "abbreviations/MED1250_labeled")
    assert score.precision >= 0.94
    assert score.recall >= 0.80
