"""bioner's own work in one plain process. Each task prints its result as JSON. `tag` also runs on the last release."""

import gc
import json
import os
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path

BATCH, SINGLES = 10_000, 1000
WARM_UP = "Aspirin can provoke asthma in humans. Nitric oxide (NO) binds BRCA1 V600E in HeLa cells of mice."

spent: Counter[str] = Counter()


def time_calls(stage: str, owner: object, name: str) -> None:
    """From now on, add the processor time of this function or method to `spent[stage]`."""
    function = getattr(owner, name)

    def timed(*arguments: object, **keywords: object) -> object:
        started, before = time.process_time(), spent[stage]
        result = function(*arguments, **keywords)
        # This overwrites what any calls within this one have added, so that no time counts twice.
        spent[stage] = before + time.process_time() - started
        return result

    setattr(owner, name, timed)


def seconds_for(work: Callable[[], object]) -> float:
    gc.collect()  # or the garbage of earlier work would be charged to whichever stage happens to meet it
    started = time.process_time()
    work()
    return time.process_time() - started


def tag(texts_file: str, precision: str = "auto") -> dict[str, float]:
    """Raw text to Python objects, from an empty cache: in one call, and then other texts one a call."""
    from bioner import Tagger

    texts, tagger = json.loads(Path(texts_file).read_text()), Tagger.load(precision=precision)
    tagger.tag([WARM_UP])
    ready = time.process_time()
    alone, started, tagged = iter(texts[BATCH:][:SINGLES]), time.process_time(), 0
    while time.process_time() - started < 3 and (text := next(alone, None)):
        tagged += len(tagger.tag([text]))
    single_rate = tagged / (time.process_time() - started)

    import torch

    from bioner.text.tokens import tokenise

    tagger = Tagger.load(precision=precision)
    tagger.tag([WARM_UP])
    # What a GPU would take over: the modules, and writing the types' tables.
    time_calls("network", torch.nn.Module, "__call__")
    time_calls("network", torch.Tensor, "index_copy_")
    # What a task of a job runs. The last release gave no ids by default.
    if hasattr(tagger, "_linker"):
        time_calls("task", tagger._annotator, "annotate_with_abbreviations")
        time_calls("task", tagger._linker, "link")
    else:
        time_calls("task", tagger._annotator, "annotate")
    seconds = seconds_for(lambda: tagger.tag(texts[:BATCH]))
    outside = 1e6 * (spent["task"] - spent["network"]) / len(tokenise(texts[:BATCH]))
    return {"rate": BATCH / seconds, "single_rate": single_rate, "outside": outside, "ready": ready}


def use_no_spark() -> None:
    """From now on, a store's tasks run in this process."""
    from bioner import Store
    from bioner.engine.in_process import InProcessEngine

    Store._engine = lambda *_: nullcontext(InProcessEngine())


def ingest(*files: str) -> dict[str, float]:
    """XML to a finished store."""
    from bioner import Store

    use_no_spark()
    with tempfile.TemporaryDirectory() as folder:
        store = Store(folder)
        seconds = seconds_for(lambda: store.ingest(files))
        return {"rate": store.documents().count_rows() / seconds}


def command(*arguments: str) -> None:
    from bioner.cli.main import main

    use_no_spark()
    sys.argv[1:] = arguments
    sys.exit(main())


def tagger(texts_file: str) -> dict[str, int]:
    from bioner import Tagger

    return {"mentions": sum(map(len, Tagger.load().tag(Path(texts_file).read_text().split("\n"))))}


def read_store(path: str) -> dict[str, int]:
    from bioner import Store

    return {"documents": len(Store(path).documents().to_table()), "mentions": len(Store(path).mentions().to_table())}


def dataframe(path: str) -> dict[str, int]:
    from pyspark.sql import SparkSession, functions

    from bioner.spark import tag_dataframe

    os.environ["PYSPARK_PYTHON"] = sys.executable  # or the workers would take the first Python on PATH
    builder = SparkSession.builder.master("local[2]").config("spark.ui.enabled", "false")
    with (
        builder.config("spark.driver.host", "127.0.0.1")
        .config("spark.driver.bindAddress", "127.0.0.1")
        .getOrCreate() as spark
    ):
        tagged = tag_dataframe(spark.read.parquet(f"{path}/documents").select("doc_id", "text"))
        return {"mentions": tagged.agg(functions.sum(functions.size("mentions"))).first()[0]}


if __name__ == "__main__":
    task = {task.__name__: task for task in (tag, ingest, command, tagger, read_store, dataframe)}[sys.argv[1]]
    print(json.dumps(task(*sys.argv[2:])))
