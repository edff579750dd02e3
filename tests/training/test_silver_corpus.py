"""A store of any size gives a silver corpus of a bounded size."""

import pytest

from bioner import Store
from bioner.store.shards import Shard
from bioner.training.recipe import SilverRecipe
from bioner.training.silver_corpus import load_silver
from bioner.training.splits import HeldOut
from tests.support.records import article, pubmed, pubtator, save
from tests.support.stores import in_process

MICE = "<MeshHeadingList><MeshHeading><DescriptorName>Mice</DescriptorName></MeshHeading></MeshHeadingList>"


@pytest.fixture
def build(tmp_path, monkeypatch):
    """Of 60 documents, every tenth is on mice. The set has not seen number 60, and only the title of number 59."""

    def build(shard_records):
        monkeypatch.setattr("bioner.ingest.shard_writer.SHARD_RECORDS", shard_records)
        texts = {pmid: (f"Fever {pmid}.", "It rose all night in most of the patients.") for pmid in range(1, 61)}
        records = (article(pmid, *text, beside=MICE * (pmid % 10 == 0)) for pmid, text in texts.items())
        texts_seen = {pmid: texts[pmid] for pmid in range(1, 59)} | {59: (texts[59][0], "")}
        silver = "".join(pubtator(pmid, *text, ("Fever", "Disease")) for pmid, text in texts_seen.items())
        with in_process():
            store = Store(tmp_path / f"store-{shard_records}")
            store.ingest(save(tmp_path / "records.xml", pubmed(*records)))
            store.import_(save(tmp_path / "silver.pubtator", silver), "silver")
        return tmp_path / f"store-{shard_records}"

    return build


def drawn(store, **options):
    corpus = load_silver(SilverRecipe(store, **options), None, HeldOut())
    for annotated in corpus.train:
        assert annotated.document.text.startswith(f"Fever {annotated.document.doc_id}.")
        assert [mention.mention for mention in annotated.mentions] == ["Fever"]
    return {int(annotated.document.doc_id) for annotated in corpus.train}


def test_the_sample_has_the_size_asked_for_however_the_store_is_sharded(build):
    whole, sharded = build(1000), build(3)
    assert drawn(sharded) == set(range(1, 59))
    assert drawn(sharded, mesh=("MICE",)) == {10, 20, 30, 40, 50}
    sample = drawn(whole, max_documents=7)
    assert (len(sample), drawn(sharded, max_documents=7)) == (7, sample)


def test_few_shards_have_their_texts_decoded_unless_the_sample_needs_more(build, monkeypatch):
    store, decoded, read_documents = build(3), [], Shard.read_documents

    def noting(shard, columns):
        decoded.extend([shard.name] * ("text" in columns))
        return read_documents(shard, columns)

    monkeypatch.setattr(Shard, "read_documents", noting)
    monkeypatch.setattr("bioner.training.silver_corpus.SAMPLED_SHARDS", 4)
    assert (len(drawn(store, max_documents=8)), len(decoded) <= 4) == (8, True)
    assert len(drawn(store, max_documents=40)) == 40
    assert len(drawn(store, max_documents=5, mesh=("Mice",))) == 5
