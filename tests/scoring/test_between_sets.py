"""Sets that cover different documents, types and stretches of one store, scored against each other."""

import itertools
import json
import random

import pytest

from bioner import Store
from bioner.errors import UsageError
from tests.support.records import article, pubmed, pubtator, save
from tests.support.stores import in_process


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setattr("bioner.ingest.shard_writer.SHARD_RECORDS", 2)
    with in_process():
        yield Store(tmp_path / "store")


def test_agreement_is_the_f1_of_scoring_each_pair_by_itself(store, tmp_path):
    chance, words = random.Random(0), [f"word{number:02}" for number in range(24)]
    title, abstract = " ".join(words[:10]), " ".join(words[10:])
    store.ingest(save(tmp_path / "in.xml", pubmed(*(article(pmid, title, abstract) for pmid in range(1, 31)))))
    for name, entity_type in [*itertools.product("abc", ["gene", "disease"]), ("a", "chemical"), ("d", "gene")]:
        rows = []
        for pmid in chance.sample(range(1, 31), 25):
            seen = chance.choice([10, 24])
            spans = [(7 * place, 7 * place + 6) for place in chance.sample(range(seen), 6)]
            mentions = [{"start_char": start, "end_char": end, "entity_type": entity_type} for start, end in spans]
            rows.append(json.dumps({"id": pmid, "text": " ".join(words[:seen]), "mentions": mentions}))
        store.import_(save(tmp_path / "set.jsonl", "\n".join(rows)), name)
    for types in ((), "gene"):
        # With so many cores, the tallies are added up in two steps.
        agreement = store.evaluate("a,b,c", against="d", types=types, cores=15).agreement
        for one, other in itertools.combinations("abcd", 2):
            f1 = store.evaluate(one, against=other, types=types).annotators[one].micro.f1
            assert 0 < agreement[one][other] == agreement[other][one] == f1 < 1
    with pytest.raises(UsageError, match="unknown match 'Exact'"):
        store.evaluate("a", against="b", match="Exact")


def test_a_table_of_mentions_answers_for_the_documents_that_the_store_had(store, tmp_path):
    texts = dict.fromkeys(range(1, 6), "Fever rose.")
    store.ingest(save(tmp_path / "pubmed26n0001.xml", pubmed(*map(article, texts, texts.values()))))
    rows = "".join(f"{pmid},0,5,Fever,disease\n" for pmid in (1, 2, 6))
    store.import_(save(tmp_path / "table.csv", f"doc_id,start_char,end_char,mention,entity_type\n{rows}"), "table")
    later = {2: "Fever fell.", 6: "Fever rose."}
    store.ingest(save(tmp_path / "pubmed26n0002.xml", pubmed(*map(article, later, later.values()))))
    gold = "".join(pubtator(pmid, text, "", ("Fever", "Disease")) for pmid, text in (texts | later).items())
    store.import_(save(tmp_path / "gold.pubtator", gold), "gold")

    # It has a row for 1 and none for 3, 4 and 5. What it said of 2 and 6 is not in the store.
    results = store.evaluate("table", gold=tmp_path / "gold.pubtator").annotators["table"]
    assert (results.micro.recall, results.left_out.never_seen) == (1 / 4, 2)
    assert store.evaluate("table", against="gold").annotators["table"].micro.recall == 1 / 4
