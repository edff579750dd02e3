"""The slips that stop an ingest, since it would lose text without anybody noticing."""

import json
from collections import defaultdict
from collections.abc import Sequence

import pyarrow as pa

from bioner.errors import BionerError
from bioner.formats.names import MEMBER_MARK
from bioner.ingest.listing import Listing, settings_of
from bioner.ingest.options import files_of
from bioner.ingest.verdicts import NameClash
from bioner.store.layout import EXPORT_SUMMARY
from bioner.store.ledger import sources_of
from bioner.store.transaction import Transaction

# An inventory or a list of licences that removes more of the store than this is more likely a mistake.
MOST_REMOVED_SHARE = 0.1


def refuse_own_export(change: Transaction, listing: Listing) -> None:
    """A shell turns `inputs/*` into names, and so names an export that `inputs` alone would pass over."""
    named = set(listing.inputs["path"].filter(listing.inputs["named"]).to_pylist())
    folders = {
        place.rpartition("/")[0] if place in named else place: settings
        for place, settings in listing.given.items()
        if place not in listing.inventories
    }
    for folder, settings in folders.items():
        try:
            export = json.loads(files_of(folder, settings, change.folder.s3).read(f"{folder}/{EXPORT_SUMMARY}"))
            is_ours, parts = export["store"] == change.manifest.store_id, export["files"]
        except (OSError, ValueError, KeyError, TypeError):
            continue
        if is_ours and (folder in listing.given or any(f"{folder}/{part}" in named for part in parts)):
            raise BionerError(
                f"{folder}: it is an export of this store, and its rows would undo later corrections; leave it out, "
                "or copy the parts that you mean to another folder"
            )


def refuse_name_clashes(change: Transaction, clashes: Sequence[NameClash], listing: Listing, ledger: pa.Table) -> None:
    """A file that has gone was moved or replaced, and is no rival."""

    remembered = change.manifest.inputs | listing.given
    places: dict[str, list[str]] = defaultdict(list)
    if clashes:
        for source, path in zip(sources_of(ledger).to_pylist(), ledger["path"].to_pylist(), strict=True):
            places[source].append(path)

    def place_now(source: str) -> str | None:
        first_path, mark, member = source.partition(MEMBER_MARK)
        for path in places[first_path]:
            if files_of(path, settings_of(path, remembered), change.folder.s3).entry(path):
                return path + mark + member
        return None

    for doc_id, *rivals in clashes:
        loser, winner = map(place_now, rivals)
        if loser and winner and loser != winner:
            raise BionerError(
                f"{loser} and {winner} are different texts, but both would get the id {doc_id} from their names; "
                "rename one of them, or move it away if it is out of date"
            )


def refuse_mass_removal(listing: Listing, removed: int, documents: int) -> None:
    if removed > MOST_REMOVED_SHARE * documents:
        raise BionerError(
            f"{listing.inventories[0]}: its inventory and the licences asked for would remove {removed:,} of the "
            f"store's {documents:,} documents, so nothing was changed; if that is meant, add --allow-removals"
        )
