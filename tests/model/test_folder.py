import json
import shutil

import pytest

from bioner import Tagger
from bioner.errors import BionerError
from bioner.model.folder import BUNDLED


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(BUNDLED, tmp_path / "model")


def test_the_bundled_model_is_small_and_holds_no_code():
    assert sum(path.stat().st_size for path in BUNDLED.iterdir()) <= 40_000_000
    assert {path.suffix for path in BUNDLED.iterdir()} <= {".json", ".safetensors", ".parquet", ".txt", ".md", ".csv"}


@pytest.mark.parametrize("name", ["weights.safetensors", "vocabulary.txt", "settings.json"])
def test_a_cut_off_file_is_refused(copy, name):
    (copy / name).write_bytes((copy / name).read_bytes()[:100])
    with pytest.raises(BionerError, match=f"{copy}: the model is damaged"):
        Tagger.load(copy)


def test_a_newer_format_is_refused(copy):
    (copy / "settings.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(BionerError, match="upgrade bioner"):
        Tagger.load(copy)


def test_other_line_ends_change_nothing(copy, tagger):
    (copy / "vocabulary.txt").write_bytes((copy / "vocabulary.txt").read_bytes().replace(b"\n", b"\r\n"))
    texts = ["Aspirin can provoke asthma."]
    assert Tagger.load(copy, precision="fp32").tag(texts) == tagger.tag(texts)
