"""`make bench`: bioner beside its last release and its peers. Run nothing else meanwhile.

A shared processor's speed drifts by a fifth within minutes, so rivals take turns and each keeps its best round.
"""

import argparse
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from benchmarks.inputs import CHECKOUT, RECORDS, RELEASE, WORK, baseline, large_baseline, release, texts_file
from benchmarks.processes import ONE_THREAD, Measured, bioner, measure
from benchmarks.tables import print_table

MEDLINE_RECORDS = 40_000_000


@dataclass(frozen=True)
class Bench:
    data: Path
    peers: str
    rounds: int

    def peer_rates(self, peer: str, source: Path) -> dict[str, float]:
        """For each of its settings."""
        return measure(self.peers, CHECKOUT / "benchmarks/peers/rates.py", peer, source, env=ONE_THREAD).answer()


def plain(*arguments: object, source: Path = CHECKOUT, stdin: object = None) -> Measured:
    return measure(
        sys.executable,
        CHECKOUT / "benchmarks/plain.py",
        *arguments,
        env=ONE_THREAD | {"PYTHONPATH": str(source)},
        stdin=stdin,
    )


def compile_loops() -> None:
    """So that no round pays for it."""
    program = "from benchmarks.plain import WARM_UP; from bioner import Tagger; Tagger.load().tag([WARM_UP])"
    measure(sys.executable, "-c", program, cwd=CHECKOUT)


def tagging(bench: Bench) -> None:
    texts = texts_file(bench.data)

    def both_sides(precision: str) -> list[dict[str, float]]:
        return [plain("tag", texts, precision, source=source).answer() for source in (CHECKOUT, release())]

    rounds = [(both_sides("auto"), bench.peer_rates("flair", texts), both_sides("fp32")) for _ in range(bench.rounds)]
    auto, flair_rounds, fp32 = zip(*rounds, strict=True)
    flair = max(rate for rates in flair_rounds for rate in rates.values())

    def row(label: str, name: str, best: type, form: str, unit: float = 1, runs: tuple = auto) -> list[str]:
        ours, theirs = (best(one[name] for one in side) / unit for side in zip(*runs, strict=True))
        return [label, format(ours, form), format(theirs, form), f"{ours / theirs:.2f}"]

    rows = [
        row("Abstracts a second, 10,000 a call", "rate", max, ",.0f"),
        row(f"… times Flair in batches ({flair:.1f} a second)", "rate", max, ".1f", flair),
        row("Abstracts a second, one a call", "single_rate", max, ",.0f"),
        row("… times Flair in batches", "single_rate", max, ".1f", flair),
        row("Microseconds a token outside the network", "outside", min, ".2f"),
        row("Seconds from a new process to the first result", "ready", min, ".1f"),
        # What a processor without instructions for int8 or bf16 runs.
        row("Abstracts a second in fp32, 10,000 a call", "rate", max, ",.0f", runs=fp32),
        row("Abstracts a second in fp32, one a call", "single_rate", max, ",.0f", runs=fp32),
    ]
    print_table(["Tagging on one core", "bioner", RELEASE, "Ratio"], rows)


def other_taggers(bench: Bench) -> None:
    texts, best = texts_file(bench.data), {}
    for _ in range(bench.rounds):
        rates = {f"bioner, {name}": plain("tag", texts, name).answer()["rate"] for name in ("auto", "fp32")}
        rates["spaCy"] = max(bench.peer_rates("spacy", texts).values())
        rates |= {f"BERT-base, {setting}": rate for setting, rate in bench.peer_rates("bert", texts).items()}
        best = {name: max(rate, best.get(name, 0)) for name, rate in rates.items()}
    rows = [[name, f"{rate:,.1f}", f"{best['bioner, auto'] / rate:,.1f}"] for name, rate in best.items()]
    print_table(["Other taggers on one core", "Abstracts a second", "bioner is so many times as fast"], rows)


def ingesting(bench: Bench) -> None:
    (small,) = baseline(bench.data, "small", 1, RECORDS // 10)
    rounds = [(plain("ingest", small), bench.peer_rates("pubmed_parser", small)) for _ in range(bench.rounds)]
    ours, theirs = max(run.answer()["rate"] for run, _ in rounds), max(rates["defaults"] for _, rates in rounds)
    rows = [["bioner, XML to a finished store", f"{ours:,.0f}"], ["pubmed_parser, parsing alone", f"{theirs:,.0f}"]]
    print_table(["Ingest on one core", "Records a second"], rows)


def main_job(bench: Bench) -> None:
    files = large_baseline(bench.data)
    sources = {WORK / "store": CHECKOUT, WORK / "released-store": release()}
    runs: dict[Path, list[Measured]] = {store: [] for store in sources}
    for _ in range(bench.rounds):
        for store, source in sources.items():
            shutil.rmtree(store, ignore_errors=True)
            runs[store].append(bioner("run", *files, "--store", store, source=source))
    reruns = [
        {store: bioner("run", *files, "--store", store, source=source).seconds for store, source in sources.items()}
        for _ in range(3)
    ]
    best = [min(own, key=lambda run: run.seconds) for own in runs.values()]

    def row(label: str, values: list[float], form: str) -> list[str]:
        return [label, *(format(value, form) for value in values), f"{values[0] / values[1]:.2f}"]

    sizes = [sum(path.stat().st_size for path in store.rglob("*.parquet")) / RECORDS for store in sources]
    rows = [
        row("Seconds, start-up included", [run.seconds for run in best], ".1f"),
        row("Records a second", [RECORDS / run.seconds for run in best], ",.0f"),
        row("Processor seconds", [run.processor_seconds for run in best], ".0f"),
        row("Seconds for a run with nothing new", [min(one[store] for one in reruns) for store in sources], ".2f"),
        row("Peak MB of the largest worker", [run.worker_mb for run in best], ",.0f"),
        row("Peak MB of the driver and the JVM", [run.driver_mb + run.java_mb for run in best], ",.0f"),
        row("Bytes of Parquet a record", sizes, ",.0f"),
        row(
            f"Core-hours for {MEDLINE_RECORDS:,} such records (a projection)",
            [2 * run.seconds * MEDLINE_RECORDS / RECORDS / 3600 for run in best],
            ".1f",
        ),
    ]
    print_table([f"`bioner run` on two cores, {RECORDS:,} records", "bioner", RELEASE, "Ratio"], rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (tagging, main_job, ingesting, other_taggers)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--peers", default="build/peers/bin/python", help="the Python of the peers' environment")
    parser.add_argument("--only", nargs="+", choices=list(parts), default=list(parts))
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    compile_loops()
    for name in arguments.only:
        parts[name](Bench(arguments.data, arguments.peers, arguments.rounds))
