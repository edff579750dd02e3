"""The page's figures are those of the store's rows, and depend on nothing else."""

import json
import pickle
import random
from pathlib import Path

import pytest

from bioner import Store
from bioner.report.counting import count_mentions
from bioner.store.snapshot import Snapshot
from tests.support.pages import definitions, page_of, rows, words
from tests.support.records import article, pubmed, pubtator, save
from tests.support.stores import InProcess, query


def dated(pmid, title, year):
    date = f"<Journal><JournalIssue><PubDate><Year>{year}</Year></PubDate></JournalIssue></Journal>"
    return article(pmid, title, inside=date if year else "")


def build(store, folder, order, shard_records):
    """Sixty documents, with many ties among their strings and concepts. Returns the gold."""
    chance, records, sets = random.Random(0), [], {"ours": [], "gold": []}
    for pmid in range(1, 61):
        numbers = [chance.randrange(80) for _ in range(6)]
        text = " ".join(f"w{number:02}" for number in numbers)
        records.append(dated(pmid, text, chance.choice([None, 1990, 2001, 2002])))
        mentions = [
            {"start_char": 4 * place, "end_char": 4 * place + 3, "entity_type": ["gene", "own"][number % 2]}
            | {"confidence": chance.random(), "concept_ids": [f"X:{number // 3}", "X:99"][: number % 3]}
            for place, number in enumerate(numbers)
        ]
        for lines in sets.values():
            lines.append(json.dumps({"id": str(pmid), "text": text, "mentions": chance.sample(mentions, 5)}))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("bioner.ingest.shard_writer.SHARD_RECORDS", shard_records)
        store.ingest(save(folder / "records.xml", pubmed(*records[::order])))
    for name, lines in sets.items():
        store.import_(save(folder / "set.jsonl", "\n".join(lines[::order])), name, replace=True)
    return save(folder / "gold.jsonl", "\n".join(sets["gold"]))


class Backwards(InProcess):
    """Many tasks, which answer in the opposite order."""

    cores = 32

    def map(self, label, task, items):
        return super().map(label, task, items[::-1])[::-1]

    def exchange(self, label, send, items, *stages, width):
        return super().exchange(label, send, items[::-1], *stages, width=width)[::-1]


def test_the_same_rows_give_the_same_bytes(store, tmp_path, monkeypatch):
    def contents(store, order, shard_records):
        page = Path(store.report(tmp_path / "report.html", gold=build(store, tmp_path, order, shard_records)))
        return page.read_text().partition('<div id="contents-of-store">')[2]

    from_one_shard = contents(store, 1, 1000)
    monkeypatch.setattr("bioner.spark.engine.SparkEngine", Backwards)
    monkeypatch.setattr("bioner.report.counting._MENTIONS_A_BUCKET", 100)
    sharded = Store(tmp_path / "sharded")
    assert contents(sharded, -1, 2) == from_one_shard
    assert (store.status().shards, sharded.status().shards, from_one_shard.count("<picture>")) == (1, 30, 2)


@pytest.mark.parametrize("engine", [Backwards, InProcess])
def test_the_counts_are_those_of_a_query(store, tmp_path, monkeypatch, engine):
    monkeypatch.setattr("bioner.spark.engine.SparkEngine", engine)
    monkeypatch.setattr("bioner.report.counting._MENTIONS_A_BUCKET", 100)
    monkeypatch.setattr("bioner.report.counting._MOST_ROWS_HELD", 100)
    build(store, tmp_path, 1, 3)
    genes = page_of(store, tmp_path, annotator="ours").get_element_by_id("set-1-1")

    def ask(sql):
        tables = "with genes as (select * from $table m join $table d using (doc_id) where entity_type = 'gene'), "
        tables += "linked as (select *, unnest(concept_ids) as id from genes) "
        return query(tables + sql, *(f"{store.path}/{own}/*.parquet" for own in ("annotations/*=ours", "documents")))

    commonest = "count(distinct doc_id), count(*) from {} group by 1 order by 2 desc, 3 desc, 1 limit 10"
    unlinked = ask("select mention, " + commonest.format("genes where concept_ids = []"))
    assert rows(genes.find_class("unlinked")[0]) == [list(map(str, row)) for row in unlinked]

    concepts = ask("select id, " + commonest.format("linked"))
    for row, (concept_id, documents, mentions) in zip(rows(genes.find_class("concepts")[0]), concepts, strict=True):
        own = f"from linked where id = '{concept_id}'"
        strings = ask(f"select mention, count(*) {own} group by 1 order by 2 desc, 1 limit 4")
        listed = "".join(f" {string} ×{count}" for string, count in strings)
        assert row[:3] == [concept_id + listed, str(documents), str(mentions)]
        [(year, peak)] = ask(f"select year, count(distinct doc_id) {own} and year > 0 group by 1 order by 2 desc, 1")[
            :1
        ]
        assert row[3].startswith(f"peak {peak} in {year}")

    by_year = dict(ask("select year, count(*) from genes group by 1"))
    undated = by_year.pop(None)
    assert f"Left out: {undated} mentions in documents without a year." in words(genes.find(".//figure"))
    heights = {year - 1990: round(100 * count / max(by_year.values())) for year, count in sorted(by_year.items())}
    bars = "".join(f"M{place}.1 100v-{height}h.8V100z" for place, height in heights.items())
    assert genes.find(".//figure//path").get("d") == bars


def test_concepts_have_names_and_links(store, tmp_path):
    store.run(save(tmp_path / "1.xml", pubmed(article(1, "Aspirin provoked asthma in patients with BRCA1 mutations."))))
    page = page_of(store, tmp_path)
    links = {link.text: link.get("href") for table in page.find_class("concepts") for link in table.iter("a")}
    assert links["Aspirin"] == "https://bioregistry.io/mesh:D001241"
    assert links["BRCA1 (Homo sapiens)"] == "https://bioregistry.io/ncbigene:672"


def test_scores_and_errors(store, tmp_path):
    text = (
        "Notwithstanding considerable pharmacological uncertainties, hereditary breast cancer and V600E caused fever."
    )
    ours = [("breast cancer", "Disease"), ("V600E", "Disease"), ("fever", "Disease")]
    theirs = [("hereditary breast cancer", "Disease"), ("V600E", "Variant"), ("caused", "Disease"), ours[2]]
    gold = save(tmp_path / "gold.pubtator", pubtator(7, text, "", *theirs) + pubtator(8, "Not ingested.", ""))
    store.ingest(save(tmp_path / "1.xml", pubmed(article(7, text))))
    store.import_(save(tmp_path / "ours.pubtator", pubtator(7, text, "", *ours)), "ours")
    store.import_(gold, "theirs")
    page = page_of(store, tmp_path, gold=gold)
    assert rows(page.get_element_by_id("agreement")) == [["ours and theirs", "33.3"]]
    part = page.get_element_by_id("gold")
    facts = dict(definitions(part.find("dl")))
    assert (facts["Gold"], facts["Match"][:6]) == (str(gold), "exact:")
    assert "ours is scored on 1 of 2 gold documents. Left out: 1 not in the store." in words(part)
    assert rows(part.find_class("scores")[0])[0][:4] == ["disease", "33.3", "33.3", "33.3"]

    examples = part.find_class("errors")[0].find_class("example")
    assert [[list(map(words, side.find_class("mention"))) for side in own.iter("dd")] for own in examples] == [
        [["V600E"], ["V600E"]],
        [["breast cancer"], ["hereditary breast cancer"]],
        [["caused"], []],
        [["hereditary breast cancer"], ["breast cancer"]],
    ]
    assert words(examples[1].find("p")) == "breast cancer disease, 1 time, as in document 7"
    assert definitions(examples[1])[0] == ("ours", f"… {text.removeprefix('Notwithstanding ')}")


def test_a_store_without_mentions(store, tmp_path):
    store.ingest(save(tmp_path / "1.xml", pubmed(article(1))))
    assert [words(title) for title in page_of(store, tmp_path).iter("h2")] == ["Contents", "Recent runs"]
    store.annotate(lexicon={"disease": save(tmp_path / "names.tsv", "fever\tMESH:D005334\n")})
    assert "covers 1 of 1 document, and has 0 mentions" in words(page_of(store, tmp_path))


def test_the_page_does_not_grow_with_the_store(store, tmp_path):
    lexicon = save(tmp_path / "names.tsv", "".join(f"fever {number}\tD:{number}\n" for number in range(3000)))
    sizes = []
    for count in (30, 3000):
        own = Store(tmp_path / str(count))
        records = (article(number, f"On fever {number}.") for number in range(count))
        own.run(save(tmp_path / f"{count}.xml", pubmed(*records)), lexicon={"disease": lexicon})
        sizes.append(Path(own.report(tmp_path / "report.html")).stat().st_size)
    assert sizes[1] < 1.05 * sizes[0]


def test_what_tasks_send_does_not_grow_with_the_documents(store, tmp_path, monkeypatch):
    monkeypatch.setattr("bioner.ingest.shard_writer.SHARD_RECORDS", 30)
    monkeypatch.setattr("bioner.engine.interface._SHARDS_PER_TASK", 1)
    monkeypatch.setattr("bioner.engine.interface._MOST_COUNTING_TASKS", 2)
    lexicon = save(tmp_path / "names.tsv", "".join(f"fever {number}\tD:{number}\n" for number in range(30)))

    class Measuring(InProcess):
        def exchange(self, label, send, items, *stages, width):
            sent = [message for item in items for message in send(item)]
            results = super().exchange(label, send, items, *stages, width=width)
            sizes.append((len(pickle.dumps(sent)), len(pickle.dumps(results))))
            return results

    sizes = []
    for count in (60, 600):
        records = (dated(1000 + number, f"On fever {number % 30}.", 2000) for number in range(count))
        store.run(save(tmp_path / f"{count}.xml", pubmed(*records)), lexicon={"disease": lexicon})
        count_mentions(Measuring(), Snapshot.open(store._folder), ["dictionary"])
    assert all(large < 1.05 * small for small, large in zip(*sizes, strict=True))
