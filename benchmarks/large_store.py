"""Make a store with as many records as MEDLINE in minutes, by copying one shard that was really ingested and tagged."""

from concurrent.futures import ProcessPoolExecutor
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from bioner import Store
from bioner.engine.in_process import InProcessEngine
from bioner.ingest.shard_writer import stage_shard
from bioner.io.folder import Folder
from bioner.store.files import read_table
from bioner.store.keys import bucket_of
from bioner.store.shards import Shard
from bioner.store.staging import Outcome, Staging
from bioner.store.transaction import transaction
from bioner.tables import with_columns


class InProcessStore(Store):
    def _engine(self, command: str, cores: int | None) -> nullcontext[InProcessEngine]:
        return nullcontext(InProcessEngine())


def pubtator_of(pmid: int) -> str:
    mention = f"{pmid}\t0\t7\tAspirin\tChemical\n" if pmid % 100 == 1 else ""
    return f"{pmid}|t|{title_of(pmid)}\n{mention}\n"


def title_of(pmid: int) -> str:
    """One record in a hundred has a mention."""
    return "It works." if pmid % 100 != 1 else "Aspirin works."


def write_pubmed(path: Path, titles: dict[int, str]) -> Path:
    record = "<MedlineCitation><PMID>{}</PMID><Article><ArticleTitle>{}</ArticleTitle></Article></MedlineCitation>"
    path.parent.mkdir(exist_ok=True)
    path.write_text(
        f"<MedlineCitationSet>{''.join(record.format(*entry) for entry in titles.items())}</MedlineCitationSet>"
    )
    return path


def multiply(store: Path, shards: int) -> None:
    """From the store's one shard, whose PMIDs count from 1, to so many with the PMIDs that follow."""
    with transaction(Folder(str(store)), "ingest", partial(nullcontext, InProcessEngine())) as change:
        (model,) = change.store.shards()
        with ProcessPoolExecutor(2) as pool:
            change.take(pool.map(partial(_copy, change.staging(), model), range(1, shards), chunksize=20))


def _copy(staging: Staging, model: Shard, number: int) -> Outcome:
    name, ids = f"000001-copy{number:04}", pa.array(np.arange(model.rows) + number * model.rows + 1).cast(pa.string())
    buckets = pa.array(map(bucket_of, ids.to_pylist()), pa.int32())
    keys = with_columns(read_table(model.folder, model.keys), doc_id=ids, bucket=buckets)
    files = stage_shard(staging, name, keys, with_columns(model.read_documents(), doc_id=ids, pmid=ids))
    for annotator, file in model.read_sets(list(model.sets)).items():
        table = with_columns(file.table, doc_id=ids.take(file.table["doc_id"].cast(pa.int64()).to_numpy() - 1))
        files.append(staging.write_set(annotator, name, replace(file, table=table), model.rows))
    return Outcome(files)
