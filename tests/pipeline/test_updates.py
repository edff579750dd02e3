"""Which record is current, however the files arrive."""

import itertools
import json
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bioner.errors import BionerError
from bioner.ingest import ranking, shard_writer
from tests.support.records import article, deletion, pubmed, save
from tests.support.stores import Capitals, assert_holds, quarantine, run, texts

# An id, a version, and a text or None for a deletion.
entries = st.tuples(st.integers(1, 5), st.integers(1, 2), st.sampled_from(["AB one", "two CD", "none", None]))
releases = st.dictionaries(
    st.tuples(st.integers(25, 26), st.integers(1, 4)), st.lists(entries, min_size=1, max_size=5), min_size=1, max_size=4
)


def nlm_file(folder, year, number, listed):
    records = [
        deletion(pmid, version=version) if text is None else article(pmid, text, version=version)
        for pmid, version, text in listed
    ]
    return save(folder / f"pubmed{year}n{number:04}.xml.gz", pubmed(*records))


def current(files):
    """Each version has its last word, and the best of those that is no deletion is current."""
    last = {}
    for (year, number), listed in files.items():
        for position, (pmid, version, text) in enumerate(listed):
            last[pmid, version] = max(last.get((pmid, version), ()), (year, version, number, position, text))
    return {
        str(pmid): rank[-1]
        for rank, (pmid, _) in sorted(zip(last.values(), last, strict=True), key=lambda pair: pair[0][:4])
        if rank[-1]
    }


@settings(max_examples=30)
@given(releases, st.randoms(use_true_random=False), st.booleans())
def test_steps_in_any_order_equal_one_build(files, random, shuffle_everything):
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        patch.setattr(shard_writer, "SHARD_RECORDS", 3)
        patch.setattr(ranking, "KEYS_PER_TASK", 4)
        patch.setattr(ranking, "MOST_SHARED_IDS", 0 if shuffle_everything else 100)
        root, arrived = Path(folder).resolve(), {}
        for release in random.sample(sorted(files), len(files)):
            before = len(current(arrived))
            arrived[release] = files[release]
            summary = run(root / "steps", nlm_file(root / "in", *release, files[release]), cores=random.choice([1, 3]))[
                "ingest"
            ]
            assert_holds(root / "steps", current(arrived))
            read, *fates = summary["records"].values()
            assert read == sum(fates)
            assert before + summary["records"]["added"] - summary["removed"] == summary["documents_in_store"]
        run(root / "once", root / "in")
        assert_holds(root / "once", current(files))


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_deleting_version_2_brings_version_1_back(tmp_path, order):
    files = [
        nlm_file(tmp_path, 26, number, [entry])
        for number, entry in enumerate([(1, 1, "AB"), (1, 2, "CD"), (1, 2, None)], 1)
    ]
    for index in order:
        run(tmp_path / "store", files[index])
    assert_holds(tmp_path / "store", {"1": "AB"})


def test_a_copy_of_an_nlm_file_ranks_as_that_file(tmp_path):
    run(tmp_path / "store", nlm_file(tmp_path, 26, 1, [(1, 1, "AB"), (2, 1, "CD")]))
    run(tmp_path / "store", save(tmp_path / "pubmed26n0002 (1).xml", pubmed(article(1, "EF"), deletion(2))))
    assert_holds(tmp_path / "store", {"1": "EF"})


def test_only_what_is_new_is_read_and_tagged(tmp_path):
    store, mirror = tmp_path / "store", tmp_path / "mirror"
    nlm_file(mirror, 26, 1, [(1, 1, "AB"), (2, 1, "CD"), (3, 1, "EF"), (4, 1, "GH")])
    run(store, mirror)
    nlm_file(mirror, 26, 2, [(1, 1, "AB"), (2, 1, "XY changed"), (5, 1, "IJ"), (3, 1, None)])
    summary = run(store, mirror)
    assert summary["ingest"]["files"] == {"found": 2, "read": 1, "already_in": 1, "skipped": 0, "failed": 0}
    assert summary["ingest"]["records"] == {"read": 3, "added": 1, "replaced": 2, "superseded": 0, "quarantined": 0}
    assert summary["annotate"]["documents"] == 2
    assert_holds(store, {"1": "AB", "2": "XY changed", "4": "GH", "5": "IJ"})

    def snapshot():
        return {path: path.stat().st_mtime_ns for path in store.rglob("*.parquet")}

    before, summary = snapshot(), run(store, mirror)
    assert (summary["ingest"]["files"]["read"], summary["annotate"]["documents"], snapshot()) == (0, 0, before)


def test_a_file_that_is_gone_removes_nothing_and_a_changed_one_is_read_again(tmp_path):
    store, gone = tmp_path / "store", save(tmp_path / "in/a.csv", "id,text\nx,AB\n")
    save(tmp_path / "in/b.csv", "id,text\nfirst,CD\ny,CD\n")
    run(store, tmp_path / "in")
    gone.unlink()
    save(tmp_path / "in/b.csv", "id,text\ny,EF mended\n")
    run(store, tmp_path / "in")
    assert_holds(store, {"x": "AB", "first": "CD", "y": "EF mended"})


def test_other_files_rank_below_nlm_by_run_then_path(tmp_path):
    store = tmp_path / "store"
    nlm = nlm_file(tmp_path, 20, 1, [(1, 1, "NLM"), (4, 1, None)])
    first = [
        save(tmp_path / f"{name}.xml", pubmed(*(article(pmid, name) for pmid in (1, 2, 3, 4)))) for name in ("ZZ", "MM")
    ]
    run(store, nlm, *first)
    run(store, save(tmp_path / "AA.xml", pubmed(article(1, "AA"), article(2, "AA"))))
    assert_holds(store, {"1": "NLM", "2": "AA", "3": "ZZ"})


@pytest.mark.parametrize("own_first", [True, False])
def test_own_text_never_replaces_a_pubmed_record(tmp_path, own_first):
    own, published = (
        save(tmp_path / "own.csv", "id,text\n1,MINE\n"),
        save(tmp_path / "efetch.xml", pubmed(article(1, "AB"))),
    )
    for path in (own, published) if own_first else (published, own):
        run(tmp_path / "store", path)
    assert_holds(tmp_path / "store", {"1": "AB"})
    assert [
        (source, "belongs to a published record" in reason) for source, _, reason in quarantine(tmp_path / "store")
    ] == [(str(own), True)]


def test_a_whole_new_baseline_retires_the_old_one(tmp_path):
    store, mirror = tmp_path / "store", tmp_path / "mirror"
    nlm_file(mirror / "baseline", 26, 1, [(1, 1, "AB"), (2, 1, "CD"), (3, 1, "EF leftover")])
    run(store, mirror, save(tmp_path / "own.csv", "id,text\nmine,GH\n"))
    save(
        mirror / "baseline-manifest.json",
        json.dumps({"baseline": [f"baseline/pubmed27n000{number}.xml.gz" for number in (1, 2)]}),
    )
    nlm_file(mirror / "baseline", 27, 1, [(1, 1, "AB")])
    assert run(store, mirror)["annotate"]["documents"] == 0
    assert_holds(store, {"1": "AB", "2": "CD", "3": "EF leftover", "mine": "GH"})

    nlm_file(mirror / "baseline", 27, 2, [(2, 1, "CD")])
    assert run(store, mirror)["annotate"]["documents"] == 0
    nlm_file(mirror / "updatefiles", 26, 9, [(3, 1, "EF late"), (4, 1, "IJ late")])
    run(store, mirror)
    assert_holds(store, {"1": "AB", "2": "CD", "mine": "GH"})


def test_a_link_ranks_by_its_own_name(tmp_path):
    (link := tmp_path / "pubmed26n0002.xml").symlink_to(save(tmp_path / "blob", pubmed(article(1, "NEW"))))
    run(tmp_path / "store", link, nlm_file(tmp_path, 26, 1, [(1, 1, "OLD")]))
    assert_holds(tmp_path / "store", {"1": "NEW"})


def test_a_name_never_mixes_two_models(tmp_path):
    store, source = tmp_path / "store", nlm_file(tmp_path, 26, 1, [(1, 1, "AB")])
    run(store, source)
    with pytest.raises(BionerError, match="--replace"):
        run(store, source, annotator=Capitals("another"))
    assert run(store, source, annotator=Capitals("another"), replace=True)["annotate"]["documents"] == 1
    assert_holds(store, {"1": "AB"})


def test_real_updates_equal_a_rebuild(real_data, tmp_path):
    top, edge = real_data / "pubmed", real_data / "pubmed/edge"
    files = [
        edge / "2020/updatefiles/pubmed20n1016.xml.gz",
        top / "pubmed20n1015.xml.gz",
        edge / "pubmedsample18n0001.xml.gz",
    ]
    for path in files:
        run(tmp_path / "steps", path)
    run(tmp_path / "once", *files)
    documents = dict(texts(tmp_path / "once"))
    assert_holds(tmp_path / "steps", documents)
    assert documents.keys().isdisjoint({"31840186", "31840298"})
