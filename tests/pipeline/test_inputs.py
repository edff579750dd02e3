"""Folders, archives and bad files."""

import gzip
import hashlib
import io
import tarfile
import zipfile
from xml.etree import ElementTree

import pytest

from bioner.errors import BionerError
from bioner.ingest import shard_writer
from bioner.io import limits
from tests.support.records import article, jats, pubmed, save
from tests.support.stores import assert_holds, quarantine, run, texts

MANY = pubmed(*(article(pmid, f"AB {pmid}", "filler " * 2000) for pmid in range(10, 30)))


def tar_of(members, mode="w:gz"):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=mode) as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def zip_of(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def test_a_folder_may_mix_formats_and_hold_its_own_store(tmp_path):
    folder = tmp_path / "my files"
    save(folder / "a b.XML.GZ", pubmed(article(1, "AB")))
    save(folder / "deep/no-suffix", jats("<p>CD</p>"))
    save(folder / "rows.csv", "id;text\nx;EF\n")
    for name in ("README", "paper.PDF", "notes.txt", "a.md5", ".DS_Store", "settings.json"):
        save(folder / name, "not input")
    for _ in range(2):
        files = run(folder / "store", folder)["ingest"]["files"]
        assert_holds(folder / "store", {"1": "AB", "PMC123": "Title CD", "x": "EF"})
    assert files == {"found": 9, "read": 0, "already_in": 4, "skipped": 5, "failed": 0}


def test_globs_and_repeats(tmp_path):
    first = save(tmp_path / "in/a.xml", pubmed(article(1, "AB")))
    save(tmp_path / "in/b.csv", "id,text\nx,EF\n")
    assert run(tmp_path / "store", tmp_path / "in/*.xml", first)["ingest"]["records"]["read"] == 1


@pytest.mark.parametrize("pack", [tar_of, zip_of])
def test_archives(tmp_path, pack, monkeypatch):
    monkeypatch.setattr(shard_writer, "SHARD_RECORDS", 4)
    members = {
        "../../escaped.nxml": jats("<p>AB</p>").encode(),
        "broken.xml": MANY[:-40].encode(),
        "figure.jpg": b"\xff\xd8",
        "inner.tar.gz": tar_of({"b.xml.gz": gzip.compress(pubmed(article(1, "CD")).encode())}),
    }
    archive = save(tmp_path / "a/b/package", pack(members))
    assert run(tmp_path / "a/b/store", archive)["ingest"]["members_skipped"] == 1
    assert_holds(tmp_path / "a/b/store", {"PMC123": "Title AB", "1": "CD"})
    assert [source for source, *_ in quarantine(tmp_path / "a/b/store")] == [f"{archive}!/broken.xml"]
    assert not list(tmp_path.rglob("escaped.nxml"))


TWO_MEMBERS = {"a.xml": jats().encode(), "b.xml": MANY.encode()}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (gzip.compress(MANY.encode())[:-200], "truncated"),
        (MANY[:-40].encode(), "cut-off"),
        (b"<html><body>Try later</body></html>", "HTML page"),
        (pubmed().encode(), "no records"),
        (tar_of(TWO_MEMBERS)[:-4], "truncated"),
        (tar_of(TWO_MEMBERS, "w")[:100_000], "truncated"),
        (tar_of(TWO_MEMBERS, "w")[:1024], "truncated"),
        (zip_of(TWO_MEMBERS)[:-30], "truncated"),
    ],
    ids=range(8),
)
def test_a_bad_file_commits_nothing_and_is_tried_again(tmp_path, monkeypatch, content, cause):
    monkeypatch.setattr(shard_writer, "SHARD_RECORDS", 4)
    store, folder = tmp_path / "store", tmp_path / "in"
    save(folder / "a.xml", pubmed(article(1, "AB")))
    bad = save(folder / "b.xml", content)
    save(folder / "c.xml", pubmed(article(2, "CD")))
    for _ in range(2):
        assert run(store, folder)["ingest"]["files"]["failed"] == 1
        assert_holds(store, {"1": "AB", "2": "CD"})
        assert [(source, cause in reason) for source, _, reason in quarantine(store)] == [(str(bad), True)]
    save(bad, pubmed(article(3, "EF")))
    run(store, folder)
    assert_holds(store, {"1": "AB", "2": "CD", "3": "EF"})
    assert quarantine(store) == []


@pytest.mark.parametrize("given", ["in", "in/a.xml.gz", "in/*.gz"])
def test_checksums(tmp_path, given):
    source = save(tmp_path / "in/a.xml.gz", pubmed(article(1, "AB")))
    save(tmp_path / "in/a.xml.gz.md5", f"MD5(a.xml.gz)= {'0' * 32}\n")
    assert "MD5" in run(tmp_path / "store", tmp_path / given)["ingest"]["failures"][0]["reason"]
    assert_holds(tmp_path / "store", {})
    save(tmp_path / "in/a.xml.gz.md5", f"{hashlib.md5(source.read_bytes()).hexdigest().upper()}  a.xml.gz\r\n")
    run(tmp_path / "store", tmp_path / given)
    assert_holds(tmp_path / "store", {"1": "AB"})


def test_an_unusable_record_is_quarantined_and_its_file_goes_on(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "DOCUMENT_CHARACTERS", 20)
    source = save(tmp_path / "a.xml", pubmed(article(""), article(1, "long " * 10), article(2, "AB")))
    summary = run(tmp_path / "store", source)["ingest"]
    assert (summary["files"]["failed"], summary["records"]["quarantined"], len(quarantine(tmp_path / "store"))) == (
        0,
        2,
        2,
    )
    assert_holds(tmp_path / "store", {"2": "AB"})


def test_a_folder_of_other_things_is_not_made_a_store(tmp_path):
    source = save(tmp_path / "a.xml", pubmed(article(1)))
    with pytest.raises(BionerError, match="is not a store"):
        run(tmp_path, source)
    assert list(tmp_path.iterdir()) == [source]


def test_every_real_form(real_data, tmp_path):
    summary = run(tmp_path / "store", real_data / "pubmed/edge", real_data / "pmc", annotator=None)["ingest"]
    assert [failure["source"] for failure in summary["failures"]] == [str(real_data / "pmc/package/PMC10802347.tar.gz")]
    assert (summary["records"]["read"], summary["records"]["quarantined"]) == (677 + 236, 1)
    documents = dict(texts(tmp_path / "store"))
    book = ElementTree.parse(gzip.open(real_data / "pubmed/edge/book-20301577.xml.gz"))  # noqa: SIM115
    for section in book.iter("AbstractText"):
        assert "".join("".join(section.itertext()).split()) in "".join(documents["20301577"].split())
