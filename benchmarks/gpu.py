"""Check CUDA against the CPU, and measure abstracts a second from Parquet. It needs no Spark and no Java.

    python benchmarks/gpu.py FILE.parquet [--device cuda] [--processes 1,4,16]

The file needs a `text` column; any shard of a store's documents will do. The exit status is 1 if the spans differ.
"""

import argparse
import multiprocessing
import sys
import time
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from bioner.annotators.models import pack_model
from bioner.errors import BionerError

LEAST_AGREEMENT = {"fp32": 0.999, "bf16": 0.995, "fp16": 0.995}


def spans(texts: list[str], device: str, precision: str) -> set[tuple[Any, ...]]:
    found = pack_model(None, precision=precision).load(device).annotate(texts)
    return set(
        zip(*(found[name].to_pylist() for name in ("text_index", "start_char", "end_char", "entity_type")), strict=True)
    )


def feed(file: Path, device: str, seconds: float, ready: Any, rates: Any) -> None:
    annotator = pack_model(None).load(device, threads=1)

    def tag() -> int:
        texts = pq.read_table(file, columns=["text"], use_threads=False)["text"].to_pylist()
        annotator.annotate(texts)
        return len(texts)

    tag()
    ready.wait()
    started, done = time.perf_counter(), 0
    while time.perf_counter() - started < seconds:
        done += tag()
    rates.put(done / (time.perf_counter() - started))


def rate(file: Path, device: str, processes: int, seconds: float) -> float:
    """With warm caches, as the same file is read again and again."""
    context = multiprocessing.get_context("spawn")
    with context.Manager() as manager, context.Pool(processes) as pool:
        ready, rates = manager.Barrier(processes, timeout=600), manager.Queue()
        pool.starmap(feed, [(file, device, seconds, ready, rates)] * processes, chunksize=1)
        return sum(rates.get() for _ in range(processes))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--precisions", default="fp32,fp16")
    parser.add_argument("--processes", default="1,4,16")
    parser.add_argument("--abstracts", type=int, default=2000, help="to compare")
    parser.add_argument("--seconds", type=float, default=15)
    arguments = parser.parse_args()
    texts = pq.read_table(arguments.file, columns=["text"])["text"].to_pylist()[: arguments.abstracts]
    found = {precision: spans(texts, arguments.device, precision) for precision in arguments.precisions.split(",")}
    expected, agree = spans(texts, "cpu", "fp32"), True
    for precision, own in found.items():
        share = len(own & expected) / max(len(own), len(expected), 1)
        agree &= share >= LEAST_AGREEMENT[precision]
        print(f"{arguments.device} in {precision}: {share:.2%} of {len(expected):,} spans are as on the CPU in fp32")
    for processes in map(int, filter(None, arguments.processes.split(","))):
        measured = rate(arguments.file, arguments.device, processes, arguments.seconds)
        print(f"{processes} feeding: {measured:,.0f} abstracts a second")
    return 0 if agree else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except BionerError as error:
        sys.exit(str(error))
