"""`Store`: a method for each command. Each one that writes is one transaction."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from inspect import signature
from typing import TYPE_CHECKING, Any

from bioner.api.arguments import (
    Labels,
    Names,
    PathLike,
    Paths,
    TypedFiles,
    gold_of,
    names_of,
    paths_of,
)
from bioner.api.reader import StoreReader
from bioner.api.requests import input_settings_of, set_request_of
from bioner.api.results import AnnotateResult, RunResult
from bioner.errors import BionerError, UsageError
from bioner.formats.wording import counted
from bioner.ingest.ingest import IngestResult, ingest
from bioner.io.addresses import absolute
from bioner.linking.sources import LinkOption
from bioner.store import layout
from bioner.store.migration import migrate
from bioner.store.settings import ImportSettings, InputSettings, SilverSettings
from bioner.store.transaction import Transaction, transaction
from bioner.tasks.concepts import update_concepts
from bioner.tasks.tagged_sets import check_name, check_replaceable, note_newer_model, plan_set
from bioner.tasks.upkeep import clear_replaced_sets, drop_deleted_sets, update_other_sets, update_set
from bioner.tasks.verify import VerifyResult, faults_of, open_despite_damage

if TYPE_CHECKING:
    from bioner.tasks.harmonise import HarmoniseResult
    from bioner.tasks.import_ import ImportResult


class Store(StoreReader):
    """The options are those of the command line. A failure raises `BionerError`, and leaves the store as it was.

    An input that cannot be read is no failure: it is listed in the result's `failures`.
    """

    # Of the last command that wrote: its run's id, what it had to say beyond its result, and what it left undone.
    last_run: str | None = None
    notes: tuple[str, ...] = ()
    left_undone: str | None = None

    def run(
        self, inputs: Paths, *, allow_removals: bool = False, cores: int | None = None, **options: Any
    ) -> RunResult:
        """`ingest`, then `annotate`, then whatever the store's other sets need. It takes the options of both."""
        of_inputs = {name: options.pop(name) for name in signature(input_settings_of).parameters if name in options}
        of_inputs["input_s3_endpoint"] = self._endpoint_of(
            inputs := paths_of(inputs), of_inputs.get("input_s3_endpoint")
        )
        device, precision = options.get("device"), options.get("precision", "auto")
        with self._writing("run", cores, create=True) as change:
            given, plan = input_settings_of(**of_inputs), plan_set(change, set_request_of(**options), must_tag=True)
            ingested = _ingest(change, inputs, given, allow_removals)
            tagged, linked = update_set(change, plan, device, precision)
            others = update_other_sets(change, plan.name, device, precision)
            change.summary.entries |= {"annotate": tagged, "link": linked, "other_sets": others}
            note_newer_model(change)
        return RunResult(plan.name, tagged, linked, ingested, others)

    def ingest(
        self,
        inputs: Paths,
        *,
        text_files: bool | None = None,
        id_column: str | None = None,
        text_column: str | None = None,
        title_column: str | None = None,
        license: Names | None = None,
        unsigned: bool | None = None,
        input_s3_endpoint: str | None = None,
        allow_removals: bool = False,
        cores: int | None = None,
    ) -> IngestResult:
        input_s3_endpoint = self._endpoint_of(inputs := paths_of(inputs), input_s3_endpoint)
        with self._writing("ingest", cores, create=True) as change:
            given = input_settings_of(
                text_files, id_column, text_column, title_column, license, unsigned, input_s3_endpoint
            )
            return _ingest(change, inputs, given, allow_removals)

    def annotate(
        self,
        annotator: str | None = None,
        *,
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
        cores: int | None = None,
    ) -> AnnotateResult:
        with self._writing("annotate", cores) as change:
            request = set_request_of(
                annotator,
                model,
                heads,
                lexicon,
                link,
                corrections,
                taxon,
                forget,
                replace,
                replace_ids,
                device,
                precision,
            )
            plan = plan_set(change, request, must_tag=False)
            tagged, linked = update_set(change, plan, device, precision)
            change.summary.entries |= {"annotate": tagged, "link": linked}
            note_newer_model(change)
        return AnnotateResult(plan.name, tagged, linked)

    def import_(
        self,
        files: Paths,
        annotator: str,
        *,
        types: Names = (),
        label: Labels = None,
        replace: bool = False,
        unsigned: bool | None = None,
        input_s3_endpoint: str | None = None,
        cores: int | None = None,
    ) -> "ImportResult":
        from bioner.api.importing import import_files
        from bioner.tasks.import_placing import FINGERPRINT

        input_s3_endpoint = self._endpoint_of(files := paths_of(files), input_s3_endpoint)
        with self._writing("import", cores) as change:
            check_name(change, annotator)
            check_replaceable(change, annotator, FINGERPRINT, replace)
            reading = InputSettings(unsigned=unsigned or None, s3_endpoint=input_s3_endpoint)
            command = ImportSettings(tuple(map(absolute, files)), dict(label or {}), tuple(names_of(types)), reading)
            change.summary.entries["import"] = result = import_files(change, annotator, command, replace)
            _note_failed_files(change, result.files_failed)
        return result

    def harmonise(
        self,
        from_: Names = (),
        *,
        annotator: str = "silver",
        method: str | None = None,
        votes: int | None = None,
        boundary_votes: int | None = None,
        gold: Paths | None = None,
        label: Labels = None,
        replace: bool = False,
        cores: int | None = None,
    ) -> "HarmoniseResult":
        from bioner.tasks.harmonise import harmonise, plan_silver

        with self._writing("harmonise", cores) as change:
            asked = SilverSettings(tuple(names_of(from_)), method or "", votes, boundary_votes)
            plan_silver(change, annotator, asked, gold_of(gold, label) if gold else None, replace)
            change.summary.entries["harmonise"] = result = harmonise(change, annotator, replace)
        return result

    def verify(self, repair: bool = False, *, allow_removals: bool = False, cores: int | None = None) -> VerifyResult:
        """Damage is no failure here: the result lists it."""
        engine = partial(self._engine, "verify", cores)
        if repair:
            from bioner.api import repairing

            with transaction(self._folder, "verify", engine, open_store=open_despite_damage) as change:
                change.summary.entries["verify"] = result = repairing.repair(change, allow_removals)
                if result.faults:
                    change.summary.left_undone = f"{counted(len(result.faults), 'file')} could not be repaired"
            self._remember(change)
            return result
        if allow_removals:
            raise UsageError("--allow-removals goes with --repair")
        finished, store = self._folder.read_optional(layout.SUCCESS), open_despite_damage(self._folder)
        with engine() as running:
            faults = {} if finished is None else faults_of(running, store)
        if finished is None or finished != self._folder.read_optional(layout.SUCCESS):
            raise BionerError(f"{self.path}: a run is under way or was interrupted; let it finish, or run it again")
        return VerifyResult(len(store.manifest.files), faults)

    def _endpoint_of(self, inputs: list[str], given: str | None) -> str | None:
        """None leaves the inputs on the store's server."""
        if not inputs:
            raise UsageError("no input was given; name a file, folder or address")
        return given or self._s3a_endpoint(inputs)

    @contextmanager
    def _writing(self, command: str, cores: int | None, create: bool = False) -> Iterator[Transaction]:
        with transaction(self._folder, command, partial(self._engine, command, cores), create) as change:
            drop_deleted_sets(change)
            migrate(change)
            yield change
            clear_replaced_sets(change)
            update_concepts(change)
        self._remember(change)

    def _remember(self, change: Transaction) -> None:
        summary = change.summary
        self.last_run, self.notes, self.left_undone = summary.run, tuple(change.notes), summary.left_undone


def _ingest(change: Transaction, inputs: list[str], given: InputSettings, allow_removals: bool) -> IngestResult:
    change.summary.entries["ingest"] = result = ingest(change, inputs, given, allow_removals)
    _note_failed_files(change, result.files.failed)
    return result


def _note_failed_files(change: Transaction, count: int) -> None:
    if count:
        change.summary.left_undone = f"{counted(count, 'file')} could not be read"
