import pytest

from benchmarks.abbreviations import score_on_ab3p
from bioner.text.abbreviations import find_abbreviations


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
        ("A cell grew. Then (ACG) was seen.", []),
    ],
)
def test_pairs(text, expected):
    assert [(text[a:b], text[c:d]) for a, b, c, d in find_abbreviations(text)] == expected


def test_precision_and_recall_on_ab3p(real_data):
    score = score_on_ab3p(real_data / "abbreviations/MED1250_labeled")
    assert score.precision >= 0.94
    assert score.recall >= 0.80
