"""What linking adds to tagging, in processor time on one core, and a process's peak memory.

    python -m benchmarks.linking_speed DATA [--terminologies DIR]

Both start with empty caches, on abstracts that do not repeat, and take turns batch by batch.
"""

import argparse
import gc
import lzma
import resource
import time
from pathlib import Path

import pyarrow as pa

from benchmarks.tables import percent, print_table
from bioner.annotators.models import pack_model
from bioner.linking.linker import Linker
from bioner.linking.sources import LinkSources
from bioner.model.folder import BUNDLED

BATCH = 2000

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--terminologies", type=Path, default=Path("build/terminologies"))
    arguments = parser.parse_args()
    texts = []
    for path in [arguments.data / "text/abstracts-pubmed-xml.txt.xz", *sorted(arguments.data.glob("recent-text/abs*"))]:
        with lzma.open(path, "rt", encoding="utf-8") as lines:
            texts += [line.partition("\t")[2].strip() for line in lines]
    annotator = pack_model(None).load(threads=1)
    linkers = {
        "The model alone": Linker.open(LinkSources(BUNDLED)),
        "With terminologies": Linker.open(LinkSources(BUNDLED, arguments.terminologies)),
    }
    # The first call loads the compiled loops.
    first = pa.array(["Aspirin (ASA) lowers TNF-alpha in mice."])
    for linker in linkers.values():
        linker.link(annotator.annotate(first), first)
    gc.collect()  # or the one full collection that loading leaves due would be charged to whichever part meets it

    tagging, linking = 0.0, dict.fromkeys(linkers, 0.0)
    for start in range(0, len(texts), BATCH):
        batch = pa.array(texts[start : start + BATCH])
        started = time.process_time()
        mentions, defined = annotator.annotate_with_abbreviations(batch)
        tagging += time.process_time() - started
        for name, linker in linkers.items():
            started = time.process_time()
            linker.link(mentions, batch, defined=defined)
            linking[name] += time.process_time() - started
    rows = [[name, round(1e6 * seconds / len(texts)), percent(seconds / tagging)] for name, seconds in linking.items()]
    print(f"{len(texts):,} abstracts; tagging takes {1e6 * tagging / len(texts):.0f} µs each")
    print_table(["Linking", "µs an abstract", "Share of tagging time, %"], rows)
    print(f"Peak memory with both linkers: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.2f} GiB")
