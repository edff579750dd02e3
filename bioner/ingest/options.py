"""From an input's settings to the file system that holds it and the options of its reader."""

import msgspec

from bioner.formats.documents.own_tables import Columns
from bioner.formats.reading import ReadOptions
from bioner.ingest.pmc_inventory import PUBLIC_BUCKET
from bioner.io.addresses import S3Options, file_system
from bioner.io.filesystem import FileSystem
from bioner.store.settings import InputSettings


def files_of(path: str, settings: InputSettings, store: S3Options) -> FileSystem:
    is_public = f"{path}/".startswith(f"{PUBLIC_BUCKET}/")
    return file_system(path, S3Options(settings.s3_endpoint or store.endpoint, bool(settings.unsigned) or is_public))


def read_options(settings: InputSettings) -> ReadOptions:
    return ReadOptions(
        Columns(settings.id_column, settings.text_column, settings.title_column), bool(settings.text_files)
    )


def ledger_options(settings: InputSettings) -> str:
    """The settings that decide which records a file gives, as the ledger holds them."""
    deciding = InputSettings(
        settings.id_column, settings.text_column, settings.title_column, settings.text_files or None
    )
    return msgspec.json.encode(deciding).decode()


def settings_in_ledger(options: str) -> InputSettings:
    return msgspec.json.decode(options, type=InputSettings)
