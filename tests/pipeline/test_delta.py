"""Delta tables that follow a store."""

import threading

import pytest
from deltalake import DeltaTable

from bioner import BionerError, Store
from bioner.tasks import delta_export
from tests.support.records import article, deletion, pubmed, save
from tests.support.stores import run


def rows(table):
    return sorted(table.to_pylist(), key=repr)


def in_lake(lake, name, version=None):
    return rows(DeltaTable(lake / name, version=version).to_pyarrow_dataset().to_table())


def in_store(store):
    return {
        "documents": rows(store.documents().to_table()),
        "mentions": rows(store.mentions("caps").to_table()),
        "concepts": rows(store.concepts().to_table()),
    }


@pytest.mark.parametrize("most_merged", [100, 0])
def test_each_table_follows_by_one_commit_and_keeps_its_history(library, monkeypatch, most_merged):
    monkeypatch.setattr(delta_export, "MOST_MERGED_DOCUMENTS", most_merged)
    store, lake = Store(library.store), library.folder / "lake"
    store.export("caps", format="delta", out=lake)
    before = in_store(store)
    library.add_update().run()
    store.run(save(library.mirror / "pubmed26n0004.xml", pubmed(deletion(4))), annotator="caps")
    assert store.export("caps", format="delta", out=lake).documents == 3
    assert store.export("caps", format="delta", out=lake).documents == 0
    for name, expected in in_store(store).items():
        assert (DeltaTable(lake / name).version(), in_lake(lake, name), in_lake(lake, name, 0)) == (
            1,
            expected,
            before[name],
        )
    assert next(iter(DeltaTable(lake / "mentions").history()))["operation"] == ("MERGE" if most_merged else "WRITE")


def test_a_reader_during_an_update_sees_the_old_rows_or_the_new(library):
    store, lake, seen, done = Store(library.store), library.folder / "lake", [], threading.Event()
    store.export("caps", format="delta", out=lake)
    old = in_store(store)["mentions"]
    library.add_update().run()

    def read():
        while not done.is_set():
            seen.append(in_lake(lake, "mentions"))
        seen.append(in_lake(lake, "mentions"))

    seen.append(in_lake(lake, "mentions"))
    (reader := threading.Thread(target=read)).start()
    try:
        store.export("caps", format="delta", out=lake)
    finally:
        done.set()
        reader.join()
    # The thread may miss a brief state, but each state that a reader can meet is a version.
    seen += [in_lake(lake, "mentions", version) for version in range(DeltaTable(lake / "mentions").version() + 1)]
    assert set(map(repr, seen)) == {repr(old), repr(in_store(store)["mentions"])}


def test_the_tables_of_another_store_are_left_alone(library):
    Store(library.store).export("caps", format="delta", out=library.folder / "lake")
    run(library.folder / "other", save(library.folder / "a.xml", pubmed(article(1, "ZZ"))))
    with pytest.raises(BionerError, match="another store"):
        Store(library.folder / "other").export("caps", format="delta", out=library.folder / "lake")


def test_a_damaged_shard_is_named_with_its_remedy_and_commits_nothing(library):
    shard, lake = max(library.store.glob("documents/*.parquet")), library.folder / "lake"
    shard.write_bytes(shard.read_bytes()[::-1])
    with pytest.raises(BionerError, match="--repair") as failure:
        Store(library.store).export("caps", format="delta", out=lake)
    assert str(failure.value).startswith(f"{shard}: ")
    assert not list(lake.glob("*/_delta_log/*.json"))


def test_a_table_that_was_restored_is_brought_up_to_date(library):
    store, lake = Store(library.store), library.folder / "lake"
    store.export("caps", format="delta", out=lake)
    library.add_update().run()
    store.export("caps", format="delta", out=lake)
    DeltaTable(lake / "mentions").restore(0)
    assert in_lake(lake, "mentions") != in_store(store)["mentions"]
    for _ in range(2):
        store.export("caps", format="delta", out=lake)
        assert (in_lake(lake, "mentions"), DeltaTable(lake / "mentions").version()) == (in_store(store)["mentions"], 3)
