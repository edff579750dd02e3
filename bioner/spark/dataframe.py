"""Tag a column of a DataFrame, on a Spark that the caller created."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import types as sql
from pyspark.sql.pandas.types import from_arrow_type

from bioner.annotators.interface import Annotator, PackedAnnotator
from bioner.annotators.models import pack_model
from bioner.engine.worker_cache import load_once
from bioner.errors import BionerError
from bioner.io.addresses import local_path
from bioner.linking.linker import Linker
from bioner.linking.sources import LinkOption, LinkSources, link_sources
from bioner.model.folder import BUNDLED, find_model
from bioner.schema import MENTION_FIELDS
from bioner.spark.context import is_connect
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

    `link`, `corrections` and `taxon` are as for `Tagger.load`. Their files are read on the driver, and
    over Spark Connect also on each executor, at the same paths.
    """
    if text_col not in df.columns or not isinstance(df.schema[text_col].dataType, sql.StringType):
        raise BionerError(f"the DataFrame has no string column {text_col!r}; its columns are {', '.join(df.columns)}")
    if COLUMN in map(str.lower, df.columns):
        raise BionerError(f"the DataFrame has a column {COLUMN!r} already; rename or drop it first")
    sources = link_sources(link, corrections, taxon, find_model(local_path(model) if model else None))
    packed = pack_model(sources.model)
    sources.check_types(packed.entity_types)
    if sources != LinkSources(BUNDLED):
        # So that a bad file of the user's is named here and now, and not in a task's traceback.
        Linker.open(sources)
    opening: _Sent | _ByPath
    if is_connect(df.sparkSession):
        is_bundled = sources.model == BUNDLED
        opening = _ByPath(replace(sources, model=None if is_bundled else sources.model).with_paths(Path.absolute))
    else:
        context = df.sparkSession.sparkContext
        opening = _Sent(context.broadcast(packed), SentSources.send(context, sources))
    schema = sql.StructType([*df.schema.fields, sql.StructField(COLUMN, from_arrow_type(pa.list_(_MENTION)))])
    return df.mapInArrow(partial(_tag_batches, opening, packed.fingerprint, text_col, device), schema)


@dataclass(frozen=True)
class _Sent:
    """The model is broadcast, and the linker's files are added to the application."""

    model: Any
    sources: SentSources

    def open(self, fingerprint: str) -> tuple[PackedAnnotator, Linker]:
        return self.model.value, self.sources.open()


@dataclass(frozen=True)
class _ByPath:
    """Spark Connect has no broadcasts, so each executor reads the files, and its own copy of the bundled model."""

    sources: LinkSources

    def open(self, fingerprint: str) -> tuple[PackedAnnotator, Linker]:
        sources = replace(self.sources, model=find_model(self.sources.model))
        if (packed := pack_model(sources.model)).fingerprint != fingerprint:
            raise BionerError(
                f"{sources.model}: an executor has another model there; install the same bioner everywhere"
            )
        return packed, Linker.open(sources)


def _tag_batches(
    opening: _Sent | _ByPath, fingerprint: str, text_col: str, device: str | None, batches: Any
) -> Iterator[pa.RecordBatch]:
    resources = task_resources()
    device = resources.device(device)

    def load() -> tuple[Annotator, Linker]:
        packed, linker = opening.open(fingerprint)
        return packed.load(device, resources.threads), linker

    # A file that is read by its path may have been edited since this worker's last task.
    files = opening.sources.files() if isinstance(opening, _ByPath) else []
    key = (fingerprint, opening.sources, *(path.stat().st_mtime_ns for path in files))
    (annotator, linker), _ = load_once(key, load, f"annotator on {device}")
    for batch in batches:
        texts = batch[text_col]
        filled = texts.fill_null("")
        found, defined = annotator.annotate_with_abbreviations(filled)
        found = linker.link(found, filled, defined=defined)
        offsets = np.searchsorted(found["text_index"].to_numpy(), np.arange(len(texts) + 1)).astype(np.int32)
        structs = pa.StructArray.from_arrays(
            [column.combine_chunks() for column in found.columns[1:]], fields=MENTION_FIELDS
        )
        yield batch.append_column(COLUMN, pa.ListArray.from_arrays(offsets, structs, mask=texts.is_null()))
