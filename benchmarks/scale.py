"""`make bench-scale`: each command on a store as large as MEDLINE, and other things that must not grow with it."""

import argparse
import os
import random
import sys
import tempfile
from contextlib import nullcontext
from functools import partial
from pathlib import Path

from benchmarks.large_inventory import inventory
from benchmarks.large_store import InProcessStore, multiply, pubtator_of, title_of, write_pubmed
from benchmarks.processes import Measured, bioner, last_summary, measure
from benchmarks.tables import print_table
from bioner.engine.in_process import InProcessEngine
from bioner.io.folder import Folder
from bioner.store import layout
from bioner.store.transaction import transaction

FILES, RECORDS_PER_FILE, UPDATED = int(os.environ.get("SCALE_FILES", 1334)), 30_000, 30_000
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
LOAD_SILVER = """
import sys
from pathlib import Path
from bioner.training.recipe import Recipe, SilverRecipe
from bioner.training.silver_corpus import load_silver
from bioner.training.splits import HeldOut
silver = SilverRecipe(Path(sys.argv[1]))
print(len(load_silver(silver, Recipe(silver=(silver,), start_from=Path("bundled")), HeldOut()).train))
"""


def commands(work: Path) -> None:
    """A dictionary stands in for the model, whose time the other benchmarks measure."""
    store, mirror, records = work / "medline", work / "mirror", FILES * RECORDS_PER_FILE
    (work / "names.tsv").write_text("aspirin\tMESH:D001241\n")
    write_pubmed(mirror / "pubmed99n0001.xml", {pmid: title_of(pmid) for pmid in range(1, RECORDS_PER_FILE + 1)})
    bioner("run", mirror, "--store", store, "--annotator", "bioner", "--lexicon", f"chemical={work / 'names.tsv'}")
    multiply(store, FILES)
    (work / "theirs").mkdir()
    for start in range(1, records, 10 * RECORDS_PER_FILE):
        pmids = range(start, min(start + 10 * RECORDS_PER_FILE, records + 1))
        (work / f"theirs/{start:09}.pubtator").write_text("".join(pubtator_of(pmid) for pmid in pmids if pmid % 100))
    draw = random.Random(0)
    (work / "gold.pubtator").write_text(
        "".join(pubtator_of(100 * one + 1) for one in draw.sample(range(records // 100), 250))
    )
    # Half of the revised records have a new text.
    titles = {
        pmid: title_of(pmid) if pmid % 4 < 2 else "No aspirin." for pmid in draw.sample(range(1, records), UPDATED)
    }
    update = write_pubmed(work / f"pubmed99n{FILES + 1:04}.xml", titles)

    print(f"| {records:,} tiny records, two cores | Seconds | Peak MB: driver | JVM | Largest worker |")
    print("| --- | --- | --- | --- | --- |")

    def show(label: str, run: Measured) -> None:
        cells = (run.seconds, run.driver_mb, run.java_mb, run.worker_mb)
        print(f"| {label} |", *(f"{cell:,.0f} |" for cell in cells), flush=True)

    def row(label: str, *arguments: object) -> None:
        show(label, bioner(*arguments, "--store", store))

    row("`import` of 99% of them", "import", work / "theirs", "--annotator", "theirs")
    assert last_summary(store)["import"]["documents"]["in_store"] == records - records // 100
    row("`harmonise`", "harmonise", "--from", "bioner,theirs")
    row("`harmonise` with nothing to do", "harmonise")
    since = last_summary(store)["run"]
    row(f"`run` with {UPDATED:,} scattered revisions, three sets", "run", update)
    summary = last_summary(store)["ingest"]
    assert (summary["records"]["replaced"], summary["documents_in_store"]) == (UPDATED, records)
    row("`run` with nothing new", "run", update)
    show("`status`", measure(sys.executable, "-m", "bioner", "status", "--store", store))
    show("Reading the silver set for `train`", sample := measure(sys.executable, "-c", LOAD_SILVER, store))
    assert sample.answer() == min(records, 50_000)
    row("`verify`", "verify")
    row("`evaluate --gold`", "evaluate", "--annotator", "silver", "--gold", work / "gold.pubtator")
    row("`evaluate --gold --match cos98`", "evaluate", "--gold", work / "gold.pubtator", "--match", "cos98")
    row(
        "`export --since`",
        "export",
        "--annotator",
        "silver",
        "--format",
        "jsonl",
        "--since",
        since,
        "--out",
        work / "changes",
    )
    row("`export --format parquet`", "export", "--annotator", "theirs", "--format", "parquet", "--out", work / "all")
    row("`annotate --link`", "annotate", "--annotator", "theirs", "--link", f"chemical={work / 'names.tsv'}")
    row("`report`", "report", "--out", work / "report.html")
    row("`evaluate --against`", "evaluate", "--annotator", "theirs", "--against", "bioner")
    print()


def publishing(work: Path, shards: int = 8000) -> None:
    """A scattered update replaces five files of every shard: its keys, its documents and three sets."""
    folders = [layout.KEYS, layout.DOCUMENTS, *map(layout.set_folder, "abc")]
    paths = [layout.table_file(folder, f"{shard:06}") for shard in range(shards) for folder in folders]
    for content in (b"old", b"new"):
        with transaction(
            Folder(str(work / "store")), "run", partial(nullcontext, InProcessEngine()), create=True
        ) as change:
            change.put(*(change.staging().write(path, content * 3000) for path in paths))
    seconds = last_summary(work / "store")["seconds_without_success"]
    print_table(
        [f"Replacing {len(paths):,} files of 9 kB in {shards:,} shards", "Seconds"],
        [["`_SUCCESS` is absent", f"{seconds:.1f}"]],
    )


def year(work: Path, records: int = 6000) -> None:
    """Each day changes texts in every shard, under an import that covered them all."""
    store, draw, rows = InProcessStore(work / "store"), random.Random(0), []
    (work / "names.tsv").write_text("aspirin\tMESH:D001241\n")
    write_pubmed(work / "mirror/pubmed99n0001.xml", dict.fromkeys(range(1, 100 * records, 100), title_of(1)))
    store.run(work / "mirror", annotator="bioner", lexicon={"chemical": work / "names.tsv"})
    (work / "theirs.pubtator").write_text("".join(map(pubtator_of, range(1, 100 * records, 100))))
    store.import_(work / "theirs.pubtator", "theirs")
    store.harmonise("bioner,theirs")
    for day in range(1, 366):
        pmids = [*draw.sample(range(1, 100 * records, 100), 5), 100 * records + day]
        store.run(
            write_pubmed(work / f"mirror/pubmed99n{day + 1:04}.xml", dict.fromkeys(pmids, f"Aspirin on day {day}."))
        )
    for part in sorted(path for path in Path(store.path).iterdir() if path.is_dir()):
        rows.append([f"`{part.name}`", f"{sum(path.is_file() for path in part.rglob('*')):,}"])
    print_table(["After 365 daily updates of a store with three sets", "Files"], rows)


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
        write_pubmed(work / "titles.xml", {pmid: " ".join(generator.choices(words, k=50)) for pmid in range(1, 5000)}),
        "--store",
        work / "named",
        "--lexicon",
        f"gene={work / 'names.tsv'}",
    )
    rows = [[f"{run.seconds:.0f}", f"{run.worker_mb:,.0f}", f"{run.driver_mb:,.0f}"]]
    print_table([f"Seconds for a run with {names:,} names", "Peak MB of a worker", "Peak MB of the driver"], rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (commands, inventory, publishing, year, small_files, large_lexicon)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=list(parts), default=list(parts))
    Path("build").mkdir(exist_ok=True)
    for name in parser.parse_args().only:
        with tempfile.TemporaryDirectory(dir="build") as folder:
            parts[name](Path(folder).resolve())
