"""Damage is noticed by every command, and repaired where the inputs allow."""

import shutil

import pyarrow.parquet as pq
import pytest

from bioner import BionerError, Store
from bioner.io.folder import Folder
from bioner.store.snapshot import Snapshot
from tests.support.library import AFTER
from tests.support.records import article, pubmed, save
from tests.support.stores import assert_holds, contents


def flip(path, at=0.5):
    content = bytearray(path.read_bytes())
    content[int(len(content) * at)] ^= 1
    path.write_bytes(content)


@pytest.fixture
def updated(library):
    save(library.mirror / "pubmed26n0004.xml", pubmed(article(4, "GH stays", version=2)))
    library.add_update().run()
    return library


def test_every_command_notices_a_missing_resized_or_foreign_file(library, bioner):
    documents = max(library.store.glob("documents/*.parquet"))
    for name, damage in {
        "missing": lambda store: (store / "documents" / documents.name).unlink(),
        "resized": lambda store: (store / "_keys" / documents.name).write_bytes(b"PAR1"),
        "foreign": lambda store: shutil.copy(documents, store / "documents/copy.parquet"),
    }.items():
        damage(store := shutil.copytree(library.store, library.folder / name))
        for arguments in (
            ["ingest", library.mirror],
            ["annotate", "--annotator", "caps"],
            ["harmonise"],
            ["import", library.folder / "gold.pubtator", "--annotator", "gold"],
            ["export", "--annotator", "caps", "--format", "jsonl", "--out", library.folder / "out"],
            ["evaluate", "--annotator", "caps", "--against", "gold"],
            ["report", "--out", library.folder / "page.html"],
            ["status"],
            ["show", "--annotator", "caps"],
            ["verify"],
        ):
            outcome = bioner(*arguments, "--store", store)
            assert (outcome.status, ".parquet: the " in outcome.err, "--repair" in outcome.err) == (1, True, True)
        assert bioner("verify", "--repair", "--store", store).status == 0
        assert contents(store) == contents(library.store)
    assert len(list(library.folder.glob("foreign/_strays/*/documents/copy.parquet"))) == 1


@pytest.mark.parametrize("damage", [flip, lambda path: path.unlink()], ids=["flipped", "deleted"])
def test_each_file_in_turn_is_found_and_repaired(updated, damage, monkeypatch):
    monkeypatch.setattr("os.fsync", lambda descriptor: None)
    expected, manifest = contents(updated.store), Snapshot.open(Folder(str(updated.store))).manifest
    paths = [*manifest.files, "_store.json", "_manifest.json.gz", "_manifest.copy.json.gz"]
    assert {path.partition("/")[0] for path in paths} >= {
        "_versions",
        "_resources",
        "_quarantine",
        "concepts",
        "_ledger",
    }
    for number, path in enumerate(paths):
        store = Store(folder := shutil.copytree(updated.store, updated.folder / f"copy-{number}"))
        damage(folder / path)
        assert list(store.verify().faults) == [path]
        result = store.verify(repair=True)
        if path.startswith("changes/"):
            assert (list(result.faults), list(store.verify().faults)) == ([path], [path])
            result = store.verify(repair=True, allow_removals=True)
        assert (result.faults, store.verify().faults, contents(folder)) == ({}, {}, expected), path
        updated.run(folder)
        assert contents(folder) == expected, path


def test_a_shard_that_has_lost_every_file_is_rebuilt_with_its_imported_mentions(library):
    expected = contents(library.store)
    for file in library.store.rglob(min(library.store.glob("annotations/annotator=gold/*.parquet")).name):
        file.unlink()
    assert Store(library.store).verify(repair=True).is_whole
    assert contents(library.store) == expected


def test_repaired_keys_remember_their_deletions(updated):
    for file in updated.store.glob("_keys/*"):
        file.unlink()
    assert Store(updated.store).verify(repair=True).is_whole
    save(updated.mirror / "pubmed25n0001.xml", pubmed(article(3, "LATE")))
    updated.run()
    assert_holds(updated.store, AFTER)


def test_what_cannot_be_rebuilt_is_listed_and_given_up_only_if_asked(library):
    store, lost = Store(library.store), min(library.store.glob("documents/*"))
    kept = contents(library.store)["documents"]
    lost_ids = pq.read_table(lost)["doc_id"].to_pylist()
    lost.unlink()
    shutil.rmtree(library.mirror)
    ((path, cause),) = store.verify(repair=True).faults.items()
    assert (path, "pubmed26n0001.xml is no longer there" in cause) == (f"documents/{lost.name}", True)
    assert list(store.verify(repair=True, allow_removals=True).given_up) == [path]
    assert store.verify().is_whole
    assert contents(library.store)["documents"] == [row for row in kept if row[0] not in lost_ids]


def test_without_any_manifest_a_repair_says_that_it_cannot_help(library):
    for file in library.store.glob("_manifest*"):
        file.unlink()
    with pytest.raises(BionerError, match="restore them from a backup"):
        Store(library.store).verify(repair=True)


def test_a_flipped_bit_is_never_read_as_other_data(library):
    path = max(library.store.glob("documents/*.parquet"))
    text = pq.read_metadata(path).row_group(0).column(1)
    flip(path, (text.data_page_offset - 2) / path.stat().st_size)
    with pytest.raises(OSError, match="CRC"):
        Store(library.store).documents().to_table()
    with pytest.raises(BionerError, match="checksum"):
        Store(library.store).export("caps", format="jsonl", out=library.folder / "out")
