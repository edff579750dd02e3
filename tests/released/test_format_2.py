"""A small model that release 0.2.0 trained, with what it found there. The archive is never made anew."""

import json
import tarfile
from pathlib import Path

import pytest

from bioner import Tagger
from bioner.annotators.models import pack_model


def test_a_model_keeps_its_fingerprint_mentions_and_confidences(tmp_path):
    with tarfile.open(Path(__file__).with_name("format-2.tar.gz")) as archive:
        archive.extractall(tmp_path)
    then = json.loads((tmp_path / "expected.json").read_text())
    assert pack_model(tmp_path / "model").fingerprint == then["fingerprint"]
    tagger = Tagger.load(tmp_path / "model", precision="fp32")
    for text, expected in then["texts"]:
        now = {
            (found.start_char, found.end_char, found.entity_type): found.confidence for found in tagger.tag([text])[0]
        }
        assert now == pytest.approx({(start, end, name): sure for start, end, name, sure in expected}, abs=1e-5)
        assert now
