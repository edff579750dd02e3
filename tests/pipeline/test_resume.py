"""A command that fails at any write leaves the old store or none, and finishes on the next try with the same rows."""

import errno
import itertools
import json
import shutil
import tarfile
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from bioner import BionerError, Store
from bioner.engine.in_process import InProcessEngine
from bioner.ingest import reading as input_reading
from bioner.io.filesystem import LocalFiles
from bioner.io.folder import Folder
from bioner.store.snapshot import reading
from bioner.tasks import annotate
from tests.support.commands import CHECKOUT, last_summary
from tests.support.library import AFTER, BEFORE
from tests.support.records import article, pubmed, pubtator, save
from tests.support.stores import assert_holds, contents, in_process, mentions, query, run, texts


def fail_from(patch, step):
    steps = itertools.count()

    def failing(method):
        def wrapped(*arguments):
            if next(steps) >= step:
                raise OSError(errno.ENOSPC, "No space left on device")
            return method(*arguments)

        return wrapped

    for name in ("write", "move", "delete", "delete_folder"):
        patch.setattr(LocalFiles, name, failing(getattr(LocalFiles, name)))


def assert_survives_failure_at_every_write(original, command):
    def outcome(store):
        changes = query(
            "select doc_id, change, annotator from $table group by all order by all", store / "changes/*.parquet"
        )
        return contents(store), changes

    unbroken = shutil.copytree(original, original.with_name("unbroken"))
    command(Store(unbroken))
    before, expected = contents(original), outcome(unbroken)
    assert before != expected[0]
    for step in itertools.count():
        store = shutil.copytree(original, original.with_name(f"failed-{step}"))
        with pytest.MonkeyPatch.context() as patch:
            fail_from(patch, step)
            try:
                command(Store(store))
                break
            except OSError:
                pass
        if (store / "_SUCCESS").exists():
            assert contents(store) in (before, expected[0])
        elif any(store.glob("documents/*.parquet")):
            # Even half way, no id has two rows and no mention lacks its text.
            documents = dict(texts(store))
            assert len(documents) == len(texts(store))
            for file in store.glob("annotations/*/*.parquet"):
                rows = query("select doc_id, start_char, end_char, mention from $table", file)
                assert all(documents[doc_id][start:end] == mention for doc_id, start, end, mention in rows)
        command(Store(store, cores=3))
        assert outcome(store) == expected
        assert Store(store).verify().is_whole
    assert step > 10


COMMANDS = {
    "run": lambda library, store: store.run(library.mirror, annotator="caps"),
    "ingest": lambda library, store: store.ingest(library.mirror),
    "annotate --replace": lambda library, store: store.annotate(
        "dictionary", model=library.model("another"), replace=True
    ),
    "annotate --link": lambda library, store: store.annotate("gold", link={"disease": library.folder / "names.tsv"}),
    "import --replace": lambda library, store: store.import_(library.folder / "other.pubtator", "gold", replace=True),
    "harmonise --replace": lambda library, store: store.harmonise("caps,gold", votes=2, replace=True),
}


@pytest.mark.parametrize("name", COMMANDS)
def test_failure_at_every_write(library, name, monkeypatch):
    monkeypatch.setattr("os.fsync", lambda descriptor: None)
    library.add_update()
    save(library.folder / "other.pubtator", pubtator(4, BEFORE["4"], "", ("stays", "Disease")))
    assert_survives_failure_at_every_write(library.store, lambda store: COMMANDS[name](library, store))


def test_failure_at_every_write_of_a_migration(tmp_path, monkeypatch):
    monkeypatch.setattr("os.fsync", lambda descriptor: None)
    with tarfile.open(CHECKOUT / "tests/released/store-0.2.0.tar.gz") as archive:
        archive.extractall(tmp_path)
    update = save(tmp_path / "pubmed26n0003.xml", pubmed(article(9, "One more plum.")))
    with in_process():
        assert_survives_failure_at_every_write(tmp_path / "store", lambda store: store.ingest(update))


def test_failure_at_every_write_of_a_repair(library, monkeypatch):
    monkeypatch.setattr("os.fsync", lambda descriptor: None)
    max(library.store.glob("annotations/annotator=caps/*.parquet")).unlink()
    assert_survives_failure_at_every_write(library.store, lambda store: store.verify(repair=True))


def test_failure_at_every_write_of_a_first_run(tmp_path, monkeypatch):
    monkeypatch.setattr("os.fsync", lambda descriptor: None)
    source = save(tmp_path / "a.xml", pubmed(article(1, "AB")))
    for step in itertools.count():
        with pytest.MonkeyPatch.context() as patch:
            fail_from(patch, step)
            try:
                run(tmp_path / str(step), source)
                break
            except OSError:
                pass
        run(tmp_path / str(step), source)
        assert_holds(tmp_path / str(step), {"1": "AB"})
    assert step > 10


def interrupt_second_call(patch, owner, name):
    """Returns the calls that were let through."""
    function, calls, done = getattr(owner, name), itertools.count(), []

    def wrapped(*arguments):
        if next(calls) == 1:
            raise KeyboardInterrupt
        done.append(arguments)
        return function(*arguments)

    patch.setattr(owner, name, wrapped)
    return done


def test_finished_work_is_not_redone(library, monkeypatch):
    library.add_update()
    read = interrupt_second_call(monkeypatch, input_reading, "read_batch")
    tagged = interrupt_second_call(monkeypatch, annotate._Tagging, "tag_whole")
    for _ in range(2):
        with pytest.raises(KeyboardInterrupt):
            library.run()
        assert_holds(library.store, BEFORE)
        assert last_summary(library.store)["outcome"] == "interrupted"
    assert library.run().annotate.shards_resumed == 1
    assert (len(read), [tagging.name for tagging, _ in tagged]) == (2, ["caps", "caps", "dictionary", "dictionary"])
    assert_holds(library.store, AFTER)
    assert not (library.store / "_staging").exists()


def test_an_interrupted_replacement_leaves_the_old_set_and_resumes(library, monkeypatch, tmp_path):
    store, before = Store(library.store), contents(library.store)
    interrupt_second_call(monkeypatch, annotate._Tagging, "tag_whole")
    with pytest.raises(KeyboardInterrupt):
        store.annotate("dictionary", model=library.model("another"), replace=True)
    store.ingest(library.mirror)
    assert contents(library.store) == before
    assert store.export("dictionary", format="jsonl", out=tmp_path / "out").documents == len(BEFORE)

    resumed = store.annotate("dictionary", model=library.model("another"), replace=True).annotate
    assert (resumed.shards_resumed, resumed.documents) == (1, 2)
    assert mentions(library.store, "dictionary") == mentions(library.store, "caps")
    assert store.annotate("dictionary", replace=True).annotate.documents == len(BEFORE)


def test_every_task_may_run_twice(library, monkeypatch):
    once = InProcessEngine.map
    monkeypatch.setattr(InProcessEngine, "map", lambda *arguments: [once(*arguments), once(*arguments)][0])
    library.add_update().run()
    assert_holds(library.store, AFTER)


@pytest.mark.parametrize("step", ["reading", "tagging", "harmonising"])
def test_a_copy_of_a_task_that_wakes_up_late_changes_nothing(library, monkeypatch, step):
    woken, copies, once = threading.Event(), [], InProcessEngine.map
    write = LocalFiles.write

    def stalling(*arguments):
        if threading.current_thread().name.startswith("late"):
            stalled.set()
            woken.wait()
        write(*arguments)

    def with_a_slow_copy(engine, label, task, items):
        if label == step and not copies:
            copies.append(pool.submit(once, engine, label, task, items[:1]))
            assert stalled.wait(30)
        return once(engine, label, task, items)

    stalled = threading.Event()
    monkeypatch.setattr(LocalFiles, "write", stalling)
    monkeypatch.setattr(InProcessEngine, "map", with_a_slow_copy)
    with ThreadPoolExecutor(thread_name_prefix="late") as pool:
        try:
            library.add_update().run()
            save(library.mirror / "pubmed26n0004.xml", pubmed(*(article(pmid, "MN last") for pmid in AFTER)))
            library.run()
            expected = contents(library.store)
        finally:
            woken.set()
    library.run()
    assert contents(library.store) == expected
    assert_holds(library.store, dict.fromkeys(AFTER, "MN last"))


def test_a_second_writer_is_refused(library):
    with LocalFiles().lock(str(library.store / "_lock")), pytest.raises(BionerError, match="another bioner"):
        library.run()


def test_a_reader_notices_a_writer(library):
    with (
        pytest.raises(BionerError, match="changed while it was being read"),
        reading(Folder(str(library.store))) as old,
    ):
        library.add_update().run()
        [shard.read_documents() for shard in old.shards()]


def test_success_is_absent_only_while_files_are_moved(library, monkeypatch):
    write, written = LocalFiles.write, []

    def watched(files, path, content):
        written.extend([path] * (not (library.store / "_SUCCESS").exists()))
        write(files, path, content)

    monkeypatch.setattr(LocalFiles, "write", watched)
    library.add_update().run()
    assert written == [str(library.store / "_SUCCESS")]


def test_folders_are_synced_before_a_step_relies_on_them(library, monkeypatch):
    unsynced, seen = set(), []
    write, move = LocalFiles.write, LocalFiles.move

    def watched_write(files, path, content):
        if path.endswith(("_journal.json.gz", "_SUCCESS")):
            seen.append(
                {
                    folder
                    for folder in unsynced
                    if folder.endswith("/files") or ("/_staging/" not in folder and "/runs/" not in folder)
                }
            )
        write(files, path, content)
        unsynced.add(path.rpartition("/")[0])

    monkeypatch.setattr(LocalFiles, "write", watched_write)
    monkeypatch.setattr(
        LocalFiles, "move", lambda files, old, new: (move(files, old, new), unsynced.add(new.rpartition("/")[0]))
    )
    monkeypatch.setattr(LocalFiles, "sync", lambda files, folder: unsynced.discard(folder))
    save(library.mirror / "pubmed26n0002.xml", pubmed(article(2, "new XY")))
    library.run()
    # Parts for the feed and the ledger have been used up by then, and need not last.
    assert seen[1] - seen[0] == set()
    assert not any("/_staging/" not in folder or "/set-caps/" in folder for folder in seen[0])
    assert str(library.store) not in unsynced


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["annotate", "--annotator", "caps", "--replace", "--device", "gpu"], 2),
        (["import", "broken.gz", "--annotator", "gold", "--replace"], 1),
        (["import", "gold.pubtator", "broken.gz", "--annotator", "gold", "--replace"], 1),
        (["import", "foreign.pubtator", "--annotator", "gold", "--replace"], 1),
        (["harmonise", "--method", "auto", "--gold", "foreign.pubtator", "--replace"], 1),
        (["annotate", "--annotator", "gold", "--replace"], 1),
    ],
)
def test_a_slip_with_replace_changes_nothing_and_leaves_a_summary(library, bioner, monkeypatch, arguments, status):
    monkeypatch.chdir(library.folder)
    save(library.folder / "broken.gz", pubtator(1, BEFORE["1"], "")).write_bytes(b"\x1f\x8b\x08 cut")
    save(library.folder / "foreign.pubtator", pubtator(99, "Fever.", "", ("Fever", "Disease")))
    before, outcome = contents(library.store), bioner(*arguments, "--store", library.store)
    assert (outcome.status, contents(library.store), (library.store / "_SUCCESS").exists()) == (status, before, True)
    summary = last_summary(library.store)
    assert (summary["outcome"], f"bioner: {summary['error']}\n") == ("failed", outcome.err)


def test_run_ids_sort_by_time_even_if_a_clock_ran_ahead(library):
    save(library.store / "runs/29990101T000000.000000Z-ffff/summary.json", json.dumps({}))
    (store := Store(library.store)).ingest(library.mirror)
    assert store.last_run > "29990101T000000.000000Z-ffff"
