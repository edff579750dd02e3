"""`make bench-scale`: an update on a store with as many records as MEDLINE, and a rerun over a million small files."""

import argparse
import random
import shutil
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
from bioner.store.annotation_sets import AnnotationFile, AnnotationSet

from benchmarks.processes import bioner, last_summary, measure
from benchmarks.tables import print_table
from bioner.engine.interface import SerialEngine
from bioner.ingest import journal
from bioner.store import layout
from bioner.store.keys import bucket_of
from bioner.store.layout import State, Store, shard_file

FILES, RECORDS_PER_FILE, UPDATED = 1334, 30_000, 30_000
# Counts the inputs that Python opens. With nothing to read, Spark does not start, so there is no other process.
COUNTING_RERUN = """
import sys
from bioner.cli.main import main
opened = []
def note(event, arguments):
    if event == "open" and str(arguments[0]).startswith(sys.argv[2]):
        opened.append(arguments[0])
sys.addaudithook(note)
main(sys.argv[1:])
print(len(opened))
"""


def write_pubmed(path: Path, titles: dict[int, str]) -> Path:
    record = "<MedlineCitation><PMID>{}</PMID><Article><ArticleTitle>{}</ArticleTitle></Article></MedlineCitation>"
    path.write_text(
        f"<MedlineCitationSet>{''.join(record.format(*entry) for entry in titles.items())}</MedlineCitationSet>"
    )
    return path


def copy_shard(store: Store, model: str, number: int) -> None:
    """The one shard that was really ingested and tagged, under the PMIDs of file `number`."""
    ids = pa.array(np.arange(RECORDS_PER_FILE) + (number - 1) * RECORDS_PER_FILE + 1).cast(pa.string())
    buckets = pa.array(map(bucket_of, ids.to_pylist()), pa.int32())

    def renumbered(table: pa.Table, **columns: pa.Array) -> pa.Table:
        return pa.table({name: columns.get(name, table[name]) for name in table.column_names}, schema=table.schema)

    shard, annotations = f"000001-copy{number:04}", AnnotationSet(store, "bioner")
    for folder in (layout.DOCUMENTS, layout.KEYS):
        table = store.read_table(shard_file(folder, model))
        store.write_table(shard_file(folder, shard), renumbered(table, doc_id=ids, pmid=ids, bucket=buckets))
    file = annotations.read(model)
    owners = ids.take(file.table["doc_id"].cast(pa.int64()).to_numpy() - 1)
    annotations.write(shard, AnnotationFile(renumbered(file.table, doc_id=owners), file.provenance))


def update(work: Path) -> None:
    store = Store(str(work / "medline"))
    first = write_pubmed(work / "pubmed99n0001.xml", dict.fromkeys(range(1, RECORDS_PER_FILE + 1), "Aspirin works."))
    bioner("run", first, "--store", store.root)
    with ProcessPoolExecutor(2) as pool:
        list(pool.map(partial(copy_shard, store, store.shards()[0]), range(2, FILES + 1)))
    scattered = random.Random(0).sample(range(1, FILES * RECORDS_PER_FILE + 1), UPDATED)
    titles = {pmid: "Aspirin works." if pmid % 2 else "Asthma does not." for pmid in scattered}
    run = bioner("run", write_pubmed(work / f"pubmed99n{FILES + 1:04}.xml", titles), "--store", store.root)
    summary = last_summary(Path(store.root))
    assert (summary["ingest"]["records"]["replaced"], summary["ingest"]["documents_in_store"]) == (
        UPDATED,
        FILES * RECORDS_PER_FILE,
    )
    rows = [
        ["Seconds, start-up included", f"{run.seconds:.0f}"],
        ["Documents tagged again (the others' text is unchanged)", f"{summary['annotate']['documents']:,}"],
        ["Peak MB: driver, JVM, largest worker", f"{run.driver_mb:,.0f}, {run.java_mb:,.0f}, {run.worker_mb:,.0f}"],
    ]
    print_table([f"{UPDATED:,} scattered PMIDs into {FILES * RECORDS_PER_FILE:,} tiny records, two cores", ""], rows)


def rewriting(work: Path) -> None:
    """The cost of taking one document out of every shard of the store that `make bench` left, scaled up."""
    store = Store(str(shutil.copytree("build/bench/store", work / "real")))
    draft, shards, documents = journal.Journal(store), store.shards(), store.document_count()
    for shard in shards:
        doc_id = store.read_table(shard_file(layout.DOCUMENTS, shard), ["doc_id"])["doc_id"][:1]
        draft.write_drops(shard, pa.table({"row": [0], "doc_id": doc_id, "keeps_key": [False]}))
    draft.write_file(layout.LEDGER, store.read_table(layout.LEDGER))
    draft.commit(State(generation=2), [], shards)
    started = time.perf_counter()
    draft.apply(SerialEngine())
    factor = FILES * RECORDS_PER_FILE / documents
    seconds, size = (
        time.perf_counter() - started,
        sum(path.stat().st_size for path in Path(store.root).rglob("*.parquet")),
    )
    rows = [
        [f"{len(shards)} shards, measured", f"{size / 1e9:.2f}", f"{seconds / 60:.2f}"],
        [
            f"{len(shards) * factor:,.0f} shards, projected",
            f"{size * factor / 1e9:.0f}",
            f"{seconds * factor / 60:.0f}",
        ],
    ]
    print_table(["Rewriting shards of real size", "GB", "Core-minutes"], rows)


def small_files(work: Path, count: int = 1_000_000) -> None:
    inputs, store = work / "small", work / "small-store"
    for number in range(count):
        if number % 1000 == 0:
            (folder := inputs / str(number // 1000)).mkdir(parents=True)
        (folder / f"PMC{number}.xml").write_text(
            f'<article><front><article-meta><article-id pub-id-type="pmc">{number}</article-id></article-meta></front>'
            "<body><p>Aspirin works.</p></body></article>"
        )
    first = bioner("ingest", inputs, "--store", store)
    again = measure(sys.executable, "-c", COUNTING_RERUN, "ingest", f"{inputs}/", "--store", store)
    assert last_summary(store)["ingest"]["files"]["already_in"] == count
    rows = [
        ["First ingest", f"{first.seconds:.0f}", f"{first.driver_mb:,.0f}", "all"],
        ["Again, with nothing new", f"{again.seconds:.0f}", f"{again.driver_mb:,.0f}", again.answer()],
    ]
    print_table([f"{count:,} small files, two cores", "Seconds", "Peak MB of the driver", "Inputs opened"], rows)


def large_lexicon(work: Path, names: int = 2_000_000) -> None:
    """Invented names, each two to four words drawn from 300,000."""
    generator = random.Random(0)
    words = ["".join(generator.choices("abcdefghiklmnoprstuv", k=generator.randint(5, 12))) for _ in range(300_000)]
    lines = (
        f"{' '.join(generator.choices(words, k=generator.randint(2, 4)))}\tX:{number}\n" for number in range(names)
    )
    with (work / "names.tsv").open("w") as file:
        file.writelines(lines)
    run = bioner(
        "run",
        *Path("build/bench/small").iterdir(),
        "--store",
        work / "named",
        "--lexicon",
        f"gene={work / 'names.tsv'}",
    )
    rows = [[f"{run.seconds:.0f}", f"{run.worker_mb:,.0f}", f"{run.driver_mb:,.0f}"]]
    print_table([f"Seconds for a run with {names:,} names", "Peak MB of a worker", "Peak MB of the driver"], rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (update, rewriting, small_files, large_lexicon)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=list(parts), default=list(parts))
    for name in parser.parse_args().only:
        with tempfile.TemporaryDirectory(dir="build") as folder:
            parts[name](Path(folder).resolve())
