"""A run that fails at any write finishes on the next try, with the same rows."""

import errno
import itertools
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from bioner.engine.interface import SerialEngine
from bioner.errors import BionerError
from bioner.ingest import input_files as opening
from bioner.ingest import shard_writer, staging
from bioner.io.filesystem import LocalFiles
from bioner.store.annotation_sets import AnnotationSet
from bioner.store.layout import Store
from bioner.store.writer import reading, writing
from tests.support.records import article, deletion, pubmed, save
from tests.support.stores import Capitals, assert_holds, mentions, run, texts

BEFORE = {"1": "AB same", "2": "CD old", "3": "EF gone", "4": "GH stays"}
AFTER = {"1": "AB same", "2": "new XY", "4": "GH stays", "5": "IJ added"}


@pytest.fixture
def update(tmp_path, monkeypatch):
    monkeypatch.setattr(shard_writer, "SHARD_RECORDS", 2)
    monkeypatch.setattr(opening, "BYTES_PER_TASK", 1)
    mirror = tmp_path / "mirror"
    save(mirror / "pubmed26n0001.xml", pubmed(*itertools.starmap(article, BEFORE.items())))
    run(tmp_path / "before", mirror)
    save(mirror / "pubmed26n0002.xml", pubmed(article(1, "AB same"), article(2, "new XY"), article(5, "first KL")))
    save(mirror / "pubmed26n0003.xml", pubmed(article(5, "IJ added"), deletion(3)))
    return mirror


def fail_from(patch, step):
    steps = itertools.count()

    def failing(method):
        def wrapped(*arguments):
            if next(steps) >= step:
                raise OSError(errno.ENOSPC, "No space left on device")
            return method(*arguments)

        return wrapped

    for name in ("write", "copy", "delete", "delete_folder"):
        patch.setattr(LocalFiles, name, failing(getattr(LocalFiles, name)))


def test_failure_at_every_write(tmp_path, update):
    for step in itertools.count():
        store = shutil.copytree(tmp_path / "before", tmp_path / f"store{step}")
        with pytest.MonkeyPatch.context() as patch:
            fail_from(patch, step)
            try:
                run(store, update)
                break
            except OSError:
                pass
        if (store / "_SUCCESS").exists():
            assert_holds(store, BEFORE)
        elif any(store.glob("documents/*.parquet")) and any(store.glob("annotations/*/*.parquet")):
            # Even half way, no id has two rows and no mention lacks its text.
            documents = dict(texts(store))
            assert len(documents) == len(texts(store))
            assert all(documents[doc_id][start:end] == mention for doc_id, start, end, mention in mentions(store))
        run(store, update, cores=3)
        assert_holds(store, AFTER)
    assert step > 30


def test_finished_work_is_not_redone(tmp_path, update, monkeypatch):
    def once_then_interrupted(function):
        calls = itertools.count()

        def wrapped(*arguments):
            if next(calls) == 1:
                raise KeyboardInterrupt
            done.append(arguments)
            return function(*arguments)

        return wrapped

    done = []
    monkeypatch.setattr("bioner.ingest.ingest.stage", once_then_interrupted(staging.stage))
    with pytest.raises(KeyboardInterrupt):
        run(tmp_path / "store", update)
    run(tmp_path / "store", update, annotator=None)
    assert len(done) == 3

    monkeypatch.setattr(AnnotationSet, "write", once_then_interrupted(AnnotationSet.write))
    with pytest.raises(KeyboardInterrupt):
        run(tmp_path / "store", update)
    monkeypatch.undo()
    assert run(tmp_path / "store", update)["annotate"]["shards"]["already_done"] == 1
    assert_holds(tmp_path / "store", AFTER)


def test_an_interrupted_replacement_resumes(tmp_path, update):
    store, other = tmp_path / "before", Capitals("another")
    run(store, update, annotator=other, replace=True)
    (store / "_SUCCESS").unlink()
    assert run(store, update, annotator=other, replace=True)["annotate"]["documents"] == 0
    assert run(store, update, annotator=other, replace=True)["annotate"]["documents"] == len(AFTER)


def test_every_task_may_run_twice(tmp_path, update, monkeypatch):
    once = SerialEngine.map
    monkeypatch.setattr(SerialEngine, "map", lambda *arguments: [once(*arguments), once(*arguments)][0])
    run(tmp_path / "before", update)
    assert_holds(tmp_path / "before", AFTER)


@pytest.mark.parametrize("step", ["removing", "publishing", "tagging"])
def test_a_copy_of_a_task_that_wakes_up_late_changes_nothing(tmp_path, update, monkeypatch, step):
    stalled, woken, copies = threading.Event(), threading.Event(), []
    once, write = SerialEngine.map, LocalFiles.write

    def stall_on_the_first_write(*arguments):
        if threading.current_thread() is not threading.main_thread() and copies and not stalled.is_set():
            stalled.set()
            woken.wait()
        write(*arguments)

    def with_a_slow_copy(engine, label, task, items):
        if label == step and not copies:
            copies.append(True)
            pool.submit(once, engine, label, task, items)
            assert stalled.wait(30)
        return once(engine, label, task, items)

    monkeypatch.setattr(LocalFiles, "write", stall_on_the_first_write)
    monkeypatch.setattr(SerialEngine, "map", with_a_slow_copy)
    store = tmp_path / "before"
    with ThreadPoolExecutor() as pool:
        try:
            run(store, update)
            save(update / "pubmed26n0004.xml", pubmed(*(article(pmid, "MN last") for pmid in AFTER)))
            run(store, update)
            files = set(store.rglob("*.parquet"))
        finally:
            woken.set()
    assert set(store.rglob("*.parquet")) == files
    assert_holds(store, dict.fromkeys(AFTER, "MN last"))


def test_a_second_writer_is_refused(tmp_path, update):
    with (
        writing(Store(str(tmp_path / "before")), SerialEngine(), "run"),
        pytest.raises(BionerError, match="another bioner"),
    ):
        run(tmp_path / "before", update)


def test_a_reader_notices_a_writer(tmp_path, update):
    with pytest.raises(BionerError, match="changed while it was being read"), reading(Store(str(tmp_path / "before"))):
        run(tmp_path / "before", update)
