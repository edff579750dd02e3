"""The store remembers its inputs and its sets, so that a command without options continues it."""

import shutil

import pytest

from bioner import BionerError, Store
from bioner.ingest import reading
from bioner.tasks import tagged_sets
from tests.support.library import AFTER, BEFORE, SETS
from tests.support.records import article, pubmed, pubtator, save
from tests.support.stores import Capitals, assert_holds, contents, feed, mentions, model_of, quarantine, query, run

IDS = "doc_id, mention, concept_ids"


def test_a_plain_run_keeps_every_set_current_after_the_originals_have_gone(library):
    for name in ("names.tsv", "genes.tsv", "gold.pubtator"):
        (library.folder / name).unlink()
    shutil.rmtree(library.model())
    assert library.add_update().run().other_sets.left_behind == {}
    assert_holds(library.store, AFTER)
    assert ("2", "XY", ["G:2"]) in mentions(library.store, "caps", IDS)
    assert mentions(library.store, "dictionary", IDS) == [("1", "fever", ["D:1"]), ("5", "fever", ["D:1"])]
    assert mentions(library.store, "gold", "doc_id, mention") == [("1", "AB"), ("1", "fever")]
    silver = [("1", "AB"), ("1", "fever"), ("2", "XY"), ("4", "GH"), ("5", "IJ"), ("5", "fever")]
    assert mentions(library.store, "silver", "doc_id, mention") == silver
    in_use = query(
        "select distinct unnest(concept_ids) from $table order by 1", library.store / "annotations/*/*.parquet"
    )
    assert query("select concept_id from $table order by 1", library.store / "concepts/*.parquet") == in_use


def test_a_plain_run_continues_the_model_that_the_store_was_set_up_with(library):
    assert Store(library.store).run(library.add_update().mirror).annotator == "caps"
    assert sorted(folder.name.partition("=")[2] for folder in library.store.glob("annotations/*")) == sorted(SETS)
    assert_holds(library.store, AFTER)


def test_a_typo_in_the_types_of_an_import_does_not_empty_the_set(library):
    store, before, gold = Store(library.store), mentions(library.store, "gold"), library.folder / "gold.pubtator"
    with pytest.raises(BionerError, match="no type gnee, but they have gene"):
        store.import_(gold, "gold", types="gnee,disease", replace=True)
    store.import_(gold, "gold", types="genes,Disease,species", replace=True)
    assert mentions(library.store, "gold") == before


def test_an_upgrade_goes_on_with_the_stores_own_model_and_says_so(library, monkeypatch):
    for module in ("bioner.model.folder", "bioner.tasks.tagged_sets"):
        monkeypatch.setattr(f"{module}.BUNDLED", library.model("shipped"))
    store = Store(library.store)
    store.annotate()
    assert store.notes == ()
    model_of(Capitals("newer"), tagged_sets.BUNDLED)
    tagged = store.run(library.add_update().mirror).annotate
    assert (tagged.fingerprint, tagged.documents, "newer model" in store.notes[0]) == ("shipped", 2, True)
    assert (store.annotate(replace=True).annotate.fingerprint, store.notes) == ("newer", ())
    assert len(list(library.store.glob("_resources/*/folder"))) == 2


@pytest.mark.parametrize("name", ["caps", "silver"])
def test_a_set_that_is_behind_is_refused_with_the_command_that_completes_it(library, name, tmp_path):
    store = Store(library.store)
    store.ingest(library.add_update().mirror)
    for command in (
        lambda: store.export(name, format="jsonl", out=tmp_path / "out"),
        lambda: store.evaluate(name, against="gold"),
        lambda: store.harmonise([name, "gold"], annotator="again"),
        lambda: store.mentions(name),
    ):
        with pytest.raises(BionerError, match=f"`bioner annotate --store {library.store} --annotator caps`"):
            command()
    store.annotate("caps"), store.annotate("dictionary")
    with pytest.raises(BionerError, match=r"`bioner harmonise --store .* --annotator silver`"):
        store.mentions("silver")
    store.harmonise()
    assert store.export(name, format="jsonl", out=tmp_path / "out").documents == len(AFTER)


def test_a_revision_that_keeps_the_text_leaves_every_set_current(library):
    store, before = Store(library.store), contents(library.store)
    store.ingest(save(library.mirror / "pubmed26n0002.xml", pubmed(article(1, BEFORE["1"]), article(4, BEFORE["4"]))))
    assert [own.behind for own in store.status().annotators] == [None] * len(SETS)
    assert {
        name: rows for name, rows in contents(library.store).items() if name != "documents"
    }.items() <= before.items()
    assert feed(library.store, store.last_run) == [("1", "revised", None), ("4", "revised", None)]


def test_linking_keeps_curated_ids_unless_asked(library):
    store = Store(library.store)
    for number in (1, 2):
        store.annotate("gold", link={"gene": save(library.folder / "other.tsv", f"AB\tG:9\nCD\tG:{number}\n")})
        assert mentions(library.store, "gold", IDS)[::2] == [
            ("1", "AB", ["NCBIGene:7124"]),
            ("2", "CD", [f"G:{number}"]),
        ]
    store.annotate("gold", replace_ids=True)
    assert mentions(library.store, "gold", IDS)[0] == ("1", "AB", ["G:9"])


def test_another_lexicon_relinks_without_tagging_and_what_is_new_is_tagged_too(library):
    store = Store(library.store)
    store.ingest(library.add_update().mirror)
    result = store.annotate("caps", link={"gene": save(library.folder / "other.tsv", "GH\tG:7\nIJ\tG:8\n")})
    assert result.annotate.documents == 2
    assert [row for row in mentions(library.store, "caps", IDS) if row[2]] == [
        ("4", "GH", ["G:7"]),
        ("5", "IJ", ["G:8"]),
    ]
    store.annotate("caps", forget="link")
    assert not any(row[2] for row in mentions(library.store, "caps", IDS))


def test_a_dictionary_says_what_its_file_gave(library):
    store, lexicon = Store(library.store), save(library.folder / "other.tsv", "aspirin\tC:1\nASA acid\tC:1\n")
    store.annotate("drugs", lexicon={"chemical": lexicon})
    assert f"{lexicon}: 2 names of 1 concept" in store.notes


def test_deleting_its_folder_drops_a_set(library):
    shutil.rmtree(library.store / "annotations/annotator=dictionary")
    assert [own.name for own in Store(library.store).status().annotators] == ["caps", "gold", "silver"]
    left_behind = library.add_update().run().other_sets.left_behind
    assert "its source dictionary is gone" in left_behind["silver"]
    assert Store(library.store).verify().is_whole


def test_a_corrected_column_reads_the_file_again_and_is_remembered(tmp_path):
    store, folder = tmp_path / "store", tmp_path / "in"
    save(folder / "a.csv", "id,key,text,body\n1,x,WRONG,AB\n2,y,WRONG,CD\n")
    run(store, folder)
    save(folder / "0-corrections.csv", "id,key,text,body\n2,y,WRONG,EF\n")
    run(store, folder)
    run(store, folder, text_column="body")
    assert_holds(store, {"1": "AB", "2": "EF"})
    run(store, folder, id_column="key")
    save(folder / "b.csv", "id,key,text,body\n3,z,WRONG,GH\n")
    assert run(store, folder)["ingest"]["files"]["read"] == 1
    assert_holds(store, {"x": "AB", "y": "EF", "z": "GH"})
    failures = run(store, folder, text_column="bdoy")["ingest"]["failures"]
    assert ["only ['id', 'key', 'text', 'body']" in failure["reason"] for failure in failures] == [True] * 3
    assert run(store, folder)["ingest"]["files"]["already_in"] == 3
    assert quarantine(store) == []


def test_a_skipped_file_is_tried_when_it_is_named_or_other_options_fit_it(tmp_path):
    store, odd = tmp_path / "store", save(tmp_path / "in/odd.dat", "key,body\nx,AB\n")
    save(tmp_path / "in/a.xml", pubmed(article(1, "CD")))
    assert run(store, tmp_path / "in")["ingest"]["files"]["skipped"] == 1
    assert run(store, odd)["ingest"]["files"]["failed"] == 1
    assert run(store, tmp_path / "in", id_column="key", text_column="body")["ingest"]["files"]["read"] == 1
    assert_holds(store, {"1": "CD", "x": "AB"})


def test_moved_inputs_are_known_by_their_content(tmp_path, monkeypatch):
    store = tmp_path / "store"
    save(tmp_path / "in/z.csv", "id,text\nx,OLD\n")
    save(tmp_path / "in/pubmed26n0001.xml", pubmed(article(1, "AB")))
    run(store, tmp_path / "in")
    save(tmp_path / "in/a.csv", "id,text\nx,NEW\n")
    run(store, tmp_path / "in")
    with monkeypatch.context() as patch:
        patch.setattr(reading, "read_batch", None)
        assert run(store, (tmp_path / "in").rename(tmp_path / "moved"))["ingest"]["files"]["already_in"] == 3
    assert_holds(store, {"x": "NEW", "1": "AB"})
    # Overwriting a file with older content is an edit.
    shutil.copy(tmp_path / "moved/z.csv", tmp_path / "moved/a.csv")
    run(store, tmp_path / "moved")
    assert_holds(store, {"x": "OLD", "1": "AB"})


def test_a_moved_folder_keeps_its_options_for_new_files(tmp_path):
    run(tmp_path / "store", save(tmp_path / "in/a.csv", "id,text,body\n1,WRONG,AB\n").parent, text_column="body")
    moved = (tmp_path / "in").rename(tmp_path / "moved")
    for doc_id in (2, 3):
        run(tmp_path / "store", save(moved / f"{doc_id}.csv", f"id,text,body\n{doc_id},WRONG,CD\n").parent)
    assert_holds(tmp_path / "store", {"1": "AB", "2": "CD", "3": "CD"})


def test_packing_an_old_file_does_not_bring_its_rows_back(tmp_path):
    store, old = tmp_path / "store", save(tmp_path / "in/z.csv", "id,text\nx,OLD\n")
    run(store, old.parent)
    run(store, save(tmp_path / "in/a.csv", "id,text\nx,NEW\n").parent)
    save(old.with_suffix(".csv.gz"), old.read_text())
    old.unlink()
    run(store, old.parent)
    run(store, moved := old.parent.rename(tmp_path / "moved"))
    assert_holds(store, {"x": "NEW"})
    run(store, save(moved / "a.csv.gz", "id,text\nx,EDITED\n").parent)
    assert_holds(store, {"x": "EDITED"})


def test_equal_text_files_under_other_names_are_other_documents(tmp_path):
    run(tmp_path / "store", save(tmp_path / "in/1.txt", "AB").parent, text_files=True)
    run(tmp_path / "store", save(tmp_path / "in/2.txt", "AB").parent)
    assert_holds(tmp_path / "store", {"1": "AB", "2": "AB"})


@pytest.mark.parametrize(("first", "then"), [(None, "in"), ("in", "in"), ("in/a", "in/b")])
@pytest.mark.parametrize("name", ["1.txt", "1.TXT.gz"])
def test_two_text_files_with_one_name_are_refused_while_both_are_there(tmp_path, first, then, name):
    store, rival = tmp_path / "store", save(tmp_path / "in/a/1.txt", "AB")
    if first:
        run(store, tmp_path / first, text_files=True)
    save(tmp_path / "in/b" / name, "CD")
    with pytest.raises(BionerError, match=rf"a/1\.txt and .*b/{name} are different texts"):
        run(store, tmp_path / then, text_files=True)
    rival.unlink()
    run(store, tmp_path / then, text_files=True)
    assert_holds(store, {"1": "CD"})


@pytest.mark.parametrize("given", ["in", "in/**/*.jsonl"])
def test_an_export_among_the_inputs_is_passed_over(tmp_path, given):
    store = tmp_path / "own"
    run(store, save(tmp_path / "in/a.jsonl", '{"id": "x", "text": "OLD"}').parent)
    Store(store).export("caps", format="jsonl", out=tmp_path / "in/out")
    save(tmp_path / "in/a.jsonl", '{"id": "x", "text": "MENDED"}')
    run(store, tmp_path / given)
    assert_holds(store, {"x": "MENDED"})
    # What a shell makes of in/* and of in/*/*.jsonl.
    for named in (tmp_path / "in/out", *tmp_path.glob("in/out/*.jsonl")):
        with pytest.raises(BionerError, match="an export of this store"):
            run(store, named)
    run(tmp_path / "other", tmp_path / "in/out")
    assert_holds(tmp_path / "other", {"x": "OLD"})


def test_the_quarantine_holds_only_what_is_wrong_now(library):
    def reasons():
        return sorted(reason.split(" changed")[0].split(":")[0] for *_, reason in quarantine(library.store))

    store, no_pmid = Store(library.store), "the record has no valid PMID and Version"
    page = save(library.mirror / "page.xml", "<html/>")
    library.add_update().run()
    assert reasons() == [
        "it is an HTML page, probably an error from the server; fetch it again",
        no_pmid,
        "the text of 2",
    ]
    page.unlink()
    store.import_(save(library.folder / "again", pubtator(2, "new XY QQ", "", ("XY", "Gene"), ("QQ", "Gene"))), "gold")
    assert reasons() == ["document 2", no_pmid]
    save(library.mirror / "pubmed26n0004.xml", pubmed("<DeleteCitation><PMID>2</PMID></DeleteCitation>"))
    save(library.mirror / "pubmed26n0001.xml", pubmed(article(4, BEFORE["4"])))
    library.run()
    assert reasons() == []
    assert [file.name for file in (library.store / "quarantine").iterdir()] == ["empty.parquet"]


def test_corrections_are_remembered_and_another_table_takes_their_place(library):
    store, table = Store(library.store), library.folder / "corrections.csv"
    store.annotate(
        "caps", corrections=save(table, "text,type,id\nadded,chemical,MESH:C000001\nstays,chemical,MESH:C000002\n")
    )
    table.unlink()
    library.add_update().run()
    added = [("4", "stays", ["MESH:C000002"]), ("5", "added", ["MESH:C000001"])]
    assert set(map(repr, added)) <= set(map(repr, mentions(library.store, "caps", IDS)))
    store.annotate("caps", forget="corrections")
    assert_holds(library.store, AFTER)
