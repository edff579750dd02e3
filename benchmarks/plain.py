"""bioner's own work in one plain process, with no Spark. Each task prints its result as JSON."""

import itertools
import json
import sys
import tempfile
import time
from pathlib import Path


def tag(texts_file: str, precision: str) -> dict[str, float]:
    """Raw text to mentions with confidences, starting from an empty cache."""
    from bioner import Tagger

    texts, tagger = json.loads(Path(texts_file).read_text()), Tagger.load(precision=precision)
    started = time.perf_counter()
    mentions = sum(map(len, tagger.tag(texts)))
    return {"rate": len(texts) / (time.perf_counter() - started), "mentions": mentions}


def ingest(*files: str) -> dict[str, float]:
    """XML to a finished store."""
    from bioner.engine.interface import SerialEngine
    from bioner.ingest import ingest
    from bioner.ingest import listing as inputs
    from bioner.store import writer
    from bioner.store.layout import Store

    with tempfile.TemporaryDirectory() as folder:
        started, store, options = time.perf_counter(), Store(folder), inputs.InputOptions()
        with writer.writing(store, SerialEngine(), "ingest", create=True) as opened:
            records = ingest.ingest(opened, inputs.list_inputs(files, options, store), options)["records"]["read"]
        seconds = time.perf_counter() - started
    return {"rate": records / seconds, "seconds": seconds}


def parse_and_tag(*files: str) -> dict[str, float]:
    """The least that `bioner run` must do. Nothing is ranked or written."""
    import gzip

    from bioner.annotators.models import pack_model
    from bioner.formats.documents import pubmed

    annotator, mentions = pack_model(None).load(threads=1), 0
    for file in files:
        with gzip.open(file) as stream:
            records = pubmed.read(stream)
            while batch := list(itertools.islice(records, 1400)):
                mentions += len(annotator.annotate([one.text for one in batch], [one.passage_starts for one in batch]))
    return {"mentions": mentions}


if __name__ == "__main__":
    task = {"tag": tag, "ingest": ingest, "parse_and_tag": parse_and_tag}[sys.argv[1]]
    print(json.dumps(task(*sys.argv[2:])))
