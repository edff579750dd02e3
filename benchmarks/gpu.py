"""Check CUDA against the CPU, and measure abstracts a second on both. It needs no Spark and no Java.

    python benchmarks/gpu.py STORE/documents [--device cuda] [--processes 1,4,16]

It takes a Parquet file or folder with a `text` column. Each process tags and links each distinct text once, so its
caches meet new words as they would in a job. The exit status is 1 if the spans differ.
"""

import argparse
import multiprocessing
import os
import platform
import sys
import time
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
import torch

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from bioner.annotators.models import pack_model
from bioner.errors import BionerError
from bioner.linking.linker import Linker
from bioner.linking.sources import link_sources
from bioner.model.folder import BUNDLED
from bioner.model.runner import find_precision

LEAST_AGREEMENT = {"fp32": 0.999, "bf16": 0.995, "fp16": 0.995, "int8": 0.995}
WARM_UP_TEXTS, TEXTS_A_CALL = 200, 5500


def spans(texts: list[str], device: str, precision: str) -> set[tuple[Any, ...]]:
    found = pack_model(None, precision=precision).load(device).annotate(texts)
    return set(
        zip(*(found[name].to_pylist() for name in ("text_index", "start_char", "end_char", "entity_type")), strict=True)
    )


def feed(texts: pa.Array, device: str, seconds: float, ready: Any) -> float:
    """Abstracts a second, until the texts or the seconds run out."""
    annotator = pack_model(None).load(device, threads=1)
    linker = Linker.open(link_sources(None, None, None, BUNDLED))

    def tag(batch: pa.Array) -> int:
        mentions, defined = annotator.annotate_with_abbreviations(batch)
        linker.link(mentions, batch, defined=defined)
        return len(batch)

    tag(texts[:WARM_UP_TEXTS])
    ready.wait()
    started, done = time.perf_counter(), 0
    for start in range(WARM_UP_TEXTS, len(texts), TEXTS_A_CALL):
        done += tag(texts[start : start + TEXTS_A_CALL])
        if time.perf_counter() - started > seconds:
            break
    return done / (time.perf_counter() - started)


def rate(texts: pa.Array, device: str, processes: int, seconds: float) -> float:
    context = multiprocessing.get_context("spawn")
    with context.Manager() as manager, context.Pool(processes) as pool:
        ready = manager.Barrier(processes, timeout=600)
        return sum(pool.starmap(feed, [(texts, device, seconds, ready)] * processes, chunksize=1))


def hardware(device: str) -> str:
    name = torch.cpu.get_capabilities().get("cpu_name") or platform.machine()
    host = f"{len(os.sched_getaffinity(0))} cores of {name}, tagging in {find_precision('auto', torch.device('cpu'))}"
    return f"{torch.cuda.get_device_name(device)} beside {host}" if device != "cpu" else host


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--precisions", default="fp32,fp16")
    parser.add_argument("--processes", default="1,4,16")
    parser.add_argument("--abstracts", type=int, default=2000, help="to compare")
    parser.add_argument("--most-texts", type=int, default=200_000, help="to time")
    parser.add_argument("--seconds", type=float, default=15)
    arguments = parser.parse_args()
    distinct = pq.read_table(arguments.file, columns=["text"])["text"].cast(pa.large_string()).drop_null().unique()
    if len(distinct) <= WARM_UP_TEXTS:
        raise BionerError(f"{arguments.file}: only {len(distinct)} distinct texts; give tens of thousands")
    distinct = pa.concat_arrays([distinct[: arguments.most_texts]])  # a copy, as a slice would travel with the rest
    texts = distinct[: arguments.abstracts].to_pylist()
    found = {precision: spans(texts, arguments.device, precision) for precision in arguments.precisions.split(",")}
    print(f"{hardware(arguments.device)}; {len(distinct):,} distinct texts")
    expected, agree = spans(texts, "cpu", "fp32"), True
    for precision, own in found.items():
        share = len(own & expected) / max(len(own), len(expected), 1)
        agree &= share >= LEAST_AGREEMENT[precision]
        print(f"{arguments.device} in {precision}: {share:.2%} of {len(expected):,} spans are as on the CPU in fp32")
    for processes in map(int, filter(None, arguments.processes.split(","))):
        rates = (
            f"{rate(distinct, device, processes, arguments.seconds):,.0f} on {device}"
            for device in dict.fromkeys([arguments.device, "cpu"])
        )
        print(f"{processes} processes, abstracts a second: {', '.join(rates)}")
    return 0 if agree else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except BionerError as error:
        sys.exit(str(error))
