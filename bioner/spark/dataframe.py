"""Tag a column of a DataFrame, on a Spark that the caller created."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import types as sql
from pyspark.sql.pandas.types import from_arrow_type

from bioner.annotators.models import pack_model
from bioner.engine.worker_cache import load_once
from bioner.errors import BionerError
from bioner.linking.linker import Linker
from bioner.linking.sources import LinkOption, link_sources
from bioner.model.folder import find_model
from bioner.schema import MENTION_FIELDS
from bioner.spark.engine import task_resources
from bioner.spark.link_files import SentSources

COLUMN = "mentions"
_MENTION = pa.struct(MENTION_FIELDS)


def tag_dataframe(
    df: DataFrame,
    text_col: str = "text",
    model: str | Path | None = None,
    device: str | None = None,
    *,
    link: LinkOption = None,
    corrections: str | Path | None = None,
    taxon: int | None = None,
) -> DataFrame:
    """Add a column `mentions`, an array of structs. It is null where the text is null.

    `link`, `corrections` and `taxon` are as for `Tagger.load`. Their files are read on the driver.
    """
    if text_col not in df.columns or not isinstance(df.schema[text_col].dataType, sql.StringType):
        raise BionerError(f"the DataFrame has no string column {text_col!r}; its columns are {', '.join(df.columns)}")
    if COLUMN in map(str.lower, df.columns):
        raise BionerError(f"the DataFrame has a column {COLUMN!r} already; rename or drop it first")
    sources = link_sources(link, corrections, taxon, find_model(Path(model) if model else None))
    packed = pack_model(sources.model)
    sources.check_types(packed.entity_types)
    # So that a bad file is named here and now, and not in a task's traceback.
    Linker.open(sources)
    sent = SentSources.send(df.sparkSession.sparkContext, sources)
    shared = df.sparkSession.sparkContext.broadcast(packed)
    schema = sql.StructType([*df.schema.fields, sql.StructField(COLUMN, from_arrow_type(pa.list_(_MENTION)))])
    return df.mapInArrow(partial(_tag_batches, shared, packed.fingerprint, sent, text_col, device), schema)


def _tag_batches(
    shared: Any, fingerprint: str, sent: SentSources, text_col: str, device: str | None, batches: Any
) -> Iterator[pa.RecordBatch]:
    resources = task_resources()
    device = resources.device(device)
    (annotator, linker), _ = load_once(
        (fingerprint, device, sent), lambda: (shared.value.load(device, resources.threads), sent.open())
    )
    for batch in batches:
        texts = batch[text_col]
        filled = texts.fill_null("")
        found = linker.link(annotator.annotate(filled), filled)
        offsets = np.searchsorted(found["text_index"].to_numpy(), np.arange(len(texts) + 1)).astype(np.int32)
        structs = pa.StructArray.from_arrays(
            [column.combine_chunks() for column in found.columns[1:]], fields=MENTION_FIELDS
        )
        yield batch.append_column(COLUMN, pa.ListArray.from_arrays(offsets, structs, mask=texts.is_null()))
