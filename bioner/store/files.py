"""Read a store's files, each held against its checksum, and write Parquet."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.parquet as pq

from bioner.errors import BionerError
from bioner.io.folder import Folder, checksum_of
from bioner.store.manifest import StoredFile


class DamagedStore(BionerError):
    def __init__(self, folder: Folder, path: str, cause: str) -> None:
        remedy = f"run `bioner verify {folder.as_store_options} --repair`"
        super().__init__(f"{folder.path(path)}: {cause}; {remedy}")
        self.cause = cause


def read_bytes(folder: Folder, file: StoredFile) -> bytes:
    content = folder.read_optional(file.location)
    if content is None:
        raise DamagedStore(folder, file.location, "the file is missing")
    if file.checksum and checksum_of(content) != file.checksum:
        raise DamagedStore(folder, file.location, "the file is damaged: its checksum is not the one in the manifest")
    return content


def read_table(folder: Folder, file: StoredFile, columns: Sequence[str] | None = None) -> pa.Table:
    content = pa.BufferReader(read_bytes(folder, file))
    try:
        return pq.ParquetFile(content, page_checksum_verification=True).read(columns, use_threads=False)
    except (pa.ArrowException, OSError) as error:
        raise DamagedStore(folder, file.location, f"the file is damaged ({str(error).splitlines()[0]})") from error


def parquet_bytes(table: pa.Table) -> bytes:
    """The schema's metadata goes into the footer once, not a second time inside Arrow's own copy of the schema."""
    sink = pa.BufferOutputStream()
    leaves = [column.name for column in table.schema if not pa.types.is_nested(column.type) and column.name != "text"]
    with pq.ParquetWriter(
        sink, table.schema, compression="zstd", store_schema=False, write_statistics=leaves, write_page_checksum=True
    ) as writer:
        writer.write_table(table)
        writer.add_key_value_metadata(table.schema.metadata or {})
    return sink.getvalue().to_pybytes()
