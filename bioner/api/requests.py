"""Check the options for reading inputs and for annotating, which `run` shares with `ingest` and `annotate`."""

from bioner.api.arguments import Names, PathLike, TypedFiles, check_device, names_of, typed_files_of
from bioner.errors import UsageError
from bioner.ingest.pmc_inventory import checked_licenses
from bioner.io.addresses import local_path
from bioner.linking.sources import LinkOption, link_sources
from bioner.store.settings import InputSettings
from bioner.tasks.tagged_sets import FORGETTABLE, SetRequest


def input_settings_of(
    text_files: bool | None = None,
    id_column: str | None = None,
    text_column: str | None = None,
    title_column: str | None = None,
    license: Names | None = None,
    unsigned: bool | None = None,
    input_s3_endpoint: str | None = None,
) -> InputSettings:
    licenses = checked_licenses(codes) if (codes := names_of(license)) else None
    return InputSettings(id_column, text_column, title_column, text_files, licenses, unsigned, input_s3_endpoint)


def set_request_of(
    annotator: str | None = None,
    model: PathLike | None = None,
    heads: str | None = None,
    lexicon: TypedFiles | None = None,
    link: LinkOption = None,
    corrections: PathLike | None = None,
    taxon: int | str | None = None,
    forget: Names = (),
    replace: bool = False,
    replace_ids: bool = False,
    device: str | None = None,
    precision: str = "auto",
) -> SetRequest:
    check_device(device, precision)
    if lexicon and (model or heads or device not in (None, "cpu")):
        raise UsageError("--model, --heads and --device are for a model; leave them out with --lexicon")
    if unknown := set(names_of(forget)).difference(FORGETTABLE):
        raise UsageError(f"--forget {min(unknown)}: it takes {', '.join(FORGETTABLE)}")
    sources = link_sources(link, corrections, taxon)
    folder = local_path(model) if model else None
    return SetRequest(
        annotator, folder, heads, typed_files_of(lexicon), sources, names_of(forget), replace, replace_ids, precision
    )
