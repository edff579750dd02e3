"""`make bench`: bioner beside its peers, in one run. Run nothing else meanwhile."""

import argparse
import gzip
import itertools
import json
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.harmonisation import LEXICONS
from benchmarks.precisions import native_precisions
from benchmarks.processes import ONE_THREAD, Measured, bioner, last_summary, measure
from benchmarks.tables import print_table
from bioner.formats.documents import pubmed

WORK = Path("build/bench")
RECORDS, FILES = 120_000, 4
TAGGED_ABSTRACTS = 10_000
# A shared processor's speed drifts by a fifth within minutes, so rivals take turns and each keeps its best round.
ROUNDS = 3
MEDLINE_RECORDS = 40_000_000


def baseline(data: Path, name: str, files: int, records: int) -> list[Path]:
    if not (WORK / name).exists():
        tool = data.parent / "tools/make_baseline.py"
        measure(sys.executable, tool, WORK / "unfinished", "--files", files, "--records", records)
        (WORK / "unfinished").rename(WORK / name)
    return sorted((WORK / name).iterdir())


def plain(*arguments: object) -> Measured:
    return measure(sys.executable, "-m", "benchmarks.plain", *arguments, env=ONE_THREAD)


def peer_rates(python: str, peer: str, source: Path, processes: int = 1) -> dict[str, float]:
    """For each setting, the summed rate of so many processes that run at once."""
    with ThreadPoolExecutor(processes) as pool:
        runs = [
            pool.submit(measure, python, "benchmarks/peers/rates.py", peer, source, env=ONE_THREAD)
            for _ in range(processes)
        ]
    answers = [run.result().answer() for run in runs]
    return {setting: sum(answer[setting] for answer in answers) for setting in answers[0]}


def texts_file(files: list[Path]) -> Path:
    with gzip.open(files[0]) as stream:
        texts = [document.text for document in itertools.islice(pubmed.read(stream), TAGGED_ABSTRACTS)]
    (WORK / "texts.json").write_text(json.dumps(texts))
    return WORK / "texts.json"


def tagging_rates(peers: str, texts: Path) -> dict[str, dict[str, float]]:
    """For each tagger, the rate of each of its settings."""
    ours = {precision: plain("tag", texts, precision).answer()["rate"] for precision in native_precisions()}
    return {"bioner": ours} | {peer: peer_rates(peers, peer, texts) for peer in ("flair", "spacy", "bert")}


def tagging(data: Path, peers: str) -> None:
    texts = texts_file(baseline(data, "large", FILES, RECORDS // FILES))
    rounds = [tagging_rates(peers, texts) for _ in range(ROUNDS)]
    best = {
        tagger: {setting: max(one[tagger][setting] for one in rounds) for setting in settings}
        for tagger, settings in rounds[0].items()
    }
    ours = best.pop("bioner")
    rows = [[f"bioner, {precision}", f"{rate:,.0f}", *[""] * len(ours)] for precision, rate in ours.items()]
    for peer, rates in best.items():
        for setting in rates if peer == "bert" else [max(rates, key=rates.get)]:
            rows.append(
                [
                    f"{peer}, {setting}",
                    f"{rates[setting]:,.1f}",
                    *(f"{rate / rates[setting]:.1f}" for rate in ours.values()),
                ]
            )
    print_table(
        ["Tagging on one core", "Abstracts a second", *(f"bioner in {name} is so many times as fast" for name in ours)],
        rows,
    )


def ingesting(data: Path, peers: str) -> None:
    large, small = baseline(data, "large", FILES, RECORDS // FILES), baseline(data, "small", 1, RECORDS // 10)
    rounds = [(plain("ingest", *small), peer_rates(peers, "pubmed_parser", small[0])) for _ in range(ROUNDS)]
    ours = max((run for run, _ in rounds), key=lambda run: run.answer()["rate"])
    theirs = max(rates["defaults"] for _, rates in rounds)
    runs = {RECORDS // 10: ours, RECORDS: plain("ingest", *large)}
    rows = [
        [
            f"bioner, XML to Parquet, {records:,} records",
            f"{rate:,.0f}",
            f"{rate / theirs:.2f}",
            f"{seconds:.1f}",
            f"{run.driver_mb:,.0f}",
        ]
        for records, run in runs.items()
        for rate, seconds in [run.answer().values()]
    ]
    rows.append([f"pubmed_parser, parsing alone, {RECORDS // 10:,} records", f"{theirs:,.0f}", "", "", ""])
    print_table(["Ingest on one core", "Records a second", "Times pubmed_parser", "Seconds", "Peak MB"], rows)


def main_job_round(files: list[Path], texts: Path, store: Path, peers: str) -> tuple[Measured, float, float]:
    """`bioner run`, the seconds of two plain processes, and the rate of Flair in two."""
    shutil.rmtree(store, ignore_errors=True)
    run = bioner("run", *files, "--store", store)
    with ThreadPoolExecutor(2) as pool:
        plain_seconds = max(
            one.seconds for one in pool.map(lambda half: plain("parse_and_tag", *half), (files[::2], files[1::2]))
        )
    return run, plain_seconds, max(peer_rates(peers, "flair", texts, processes=2).values())


def main_job(data: Path, peers: str) -> None:
    files, store = baseline(data, "large", FILES, RECORDS // FILES), WORK / "store"
    texts = texts_file(files)
    rounds = [main_job_round(files, texts, store, peers) for _ in range(ROUNDS)]
    runs, plain_times, flair_rates = zip(*rounds, strict=True)
    run, plain_seconds, flair = min(runs, key=lambda one: one.seconds), min(plain_times), max(flair_rates)
    rate = RECORDS / run.seconds
    shares = ", ".join(f"{seconds / one.seconds:.0%}" for one, seconds in zip(runs, plain_times, strict=True))
    sizes = [
        sum(path.stat().st_size for path in store.glob(f"{table}/**/*.parquet"))
        for table in ("documents", "annotations", "_keys")
    ]
    rows = [
        ["Seconds, start-up included", f"{run.seconds:.0f}"],
        ["Records a second", f"{rate:,.0f}"],
        ["Share of the rate of two plain processes", f"{plain_seconds / run.seconds:.0%}"],
        ["That share in each round", shares],
        [f"Times Flair's tagging alone in two processes ({flair:.0f} a second)", f"{rate / flair:.1f}"],
        ["Peak MB: largest worker, driver, JVM", f"{run.worker_mb:,.0f}, {run.driver_mb:,.0f}, {run.java_mb:,.0f}"],
        ["Bytes a record: documents, annotations, keys", ", ".join(f"{size / RECORDS:.0f}" for size in sizes)],
        [f"Core-hours for {MEDLINE_RECORDS:,} such records (a projection)", f"{2 * MEDLINE_RECORDS / rate / 3600:.0f}"],
    ]
    print_table([f"`bioner run` on two cores, {RECORDS:,} records", ""], rows)


def silver(data: Path, peers: str) -> None:
    store, out = WORK / "silver", WORK / "iexml"
    for folder in (store, out):
        shutil.rmtree(folder, ignore_errors=True)
    bioner("ingest", baseline(data, "large", FILES, RECORDS // FILES)[0], "--store", store)
    lexicons = [f"{name}=build/lexicons/{file}" for name, file in LEXICONS.items()]
    runs = {
        "Tagging with the neural model": bioner("annotate", "--store", store),
        "Tagging with five lexicons": bioner("annotate", "--store", store, "--lexicon", *lexicons),
    }
    bioner("annotate", "--store", store, "--heads", "craft", "--annotator", "second")
    runs["Harmonising three sets"] = bioner("harmonise", "--store", store, "--from", "bioner,dictionary,second")
    documents = last_summary(store)["harmonise"]["documents"]
    runs["Exporting IeXML"] = bioner(
        "export", "--store", store, "--annotator", "silver", "--format", "iexml", "--out", out
    )
    rows = [[step, f"{run.seconds:.0f}", f"{run.worker_mb:,.0f}"] for step, run in runs.items()]
    print_table([f"On two cores, {documents:,} abstracts", "Seconds, start-up included", "Peak MB of a worker"], rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (tagging, ingesting, main_job, silver)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--peers", required=True, help="the Python of the peers' environment")
    parser.add_argument("--only", nargs="+", choices=list(parts), default=list(parts))
    arguments = parser.parse_args()
    WORK.mkdir(parents=True, exist_ok=True)
    for name in arguments.only:
        parts[name](arguments.data, arguments.peers)
