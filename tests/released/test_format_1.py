"""A store and two small models that release 0.1.0 wrote. The archive is never made anew."""

import tarfile
from pathlib import Path

import pytest

from bioner import Tagger
from tests.support.records import article, pubmed, save
from tests.support.stores import mentions, texts

MODELS = ("lstm-crf", "feature-crf")


@pytest.fixture
def released(tmp_path):
    with tarfile.open(Path(__file__).with_name("format-1.tar.gz")) as archive:
        archive.extractall(tmp_path)
    return tmp_path


@pytest.mark.parametrize("model", MODELS)
def test_a_model_gives_the_mentions_and_confidences_that_it_gave(released, model):
    doc_ids, stored = zip(*texts(released / "store"), strict=True)
    found = Tagger.load(released / model, precision="fp32").tag(stored)
    now = {
        (doc_id, *mention[:4]): mention.confidence
        for doc_id, own in zip(doc_ids, found, strict=True)
        for mention in own
    }
    then = mentions(released / "store", model, "doc_id, start_char, end_char, mention, entity_type, confidence")
    assert len(now) == 6
    assert now == pytest.approx({row[:5]: row[5] for row in then}, abs=1e-5)


def test_the_store_takes_an_update_and_every_set_follows_it(released, bioner):
    store = ("--store", released / "store")
    newer = save(released / "pubmed26n0003.xml", pubmed(article(2, "A knife split one apple.")))
    # This file is older than the store's deletion of record 4.
    late = save(released / "pubmed26n0001.xml", pubmed(article(4, "A knife split one plum.")))
    assert bioner("ingest", newer, late, *store).status == 0
    for method in [*(("--model", released / model) for model in MODELS), ("--lexicon", f"fruit={released}/fruit.tsv")]:
        assert "Tagged     1 document" in bioner("annotate", *store, *method).out
    assert bioner("harmonise", *store, "--from", "lstm-crf,feature-crf,dictionary").status == 0
    assert mentions(released / "store", "silver", "doc_id, mention") == [
        *[("1", "green pear"), ("1", "knife")],
        *[("2", "apple"), ("2", "knife")],
        *[("3", "apple"), ("3", "axe")],
    ]
