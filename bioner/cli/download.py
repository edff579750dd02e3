"""Mirror PubMed, or fetch and index the public terminologies. Run it again to resume, or to fetch what is new."""

import argparse
from urllib.parse import urlsplit

from bioner.cli.options import log_progress, on_disk
from bioner.cli.printing import print_error
from bioner.errors import UsageError

HELP = "mirror PubMed, or fetch the terminologies for --link"
NLM_URL = "https://ftp.ncbi.nlm.nih.gov/pubmed"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", choices=["pubmed", "terminologies"])
    parser.add_argument("--out", required=True, type=on_disk, metavar="DIR")
    parser.add_argument(
        "--url",
        help=f"for pubmed, a server with baseline/ and updatefiles/ (default: {NLM_URL}); for terminologies, one "
        "server that has all the publishers' paths",
    )
    parser.add_argument(
        "--connections", type=int, choices=range(1, 5), default=2, metavar="N", help="for pubmed, 1 to 4 (default: 2)"
    )
    parser.add_argument(
        "--taxon",
        action="extend",
        nargs="+",
        default=[],
        metavar="ID",
        help="for terminologies, the species whose genes to take beside the human ones (default: the model organisms)",
    )


def run(arguments: argparse.Namespace) -> int:
    if arguments.url is not None and urlsplit(arguments.url).scheme not in ("https", "http"):
        raise UsageError(f"{arguments.url}: give an https:// address")
    return _pubmed(arguments) if arguments.source == "pubmed" else _terminologies(arguments)


def _pubmed(arguments: argparse.Namespace) -> int:
    from bioner.download.pubmed import download_pubmed

    if arguments.taxon:
        raise UsageError("--taxon is for `bioner download terminologies`; leave it out")
    mirrored = download_pubmed(arguments.url or NLM_URL, arguments.out, arguments.connections)
    print(
        f"{mirrored.downloaded:,} downloaded, {mirrored.already_here:,} already in {arguments.out}, "
        f"{len(mirrored.failures):,} failed"
    )
    for failure in mirrored.failures:
        print_error(failure)
    return 1 if mirrored.failures else 0


def _terminologies(arguments: argparse.Namespace) -> int:
    from bioner.download.terminologies import download_terminologies
    from bioner.linking.sources import taxon_number

    log_progress()
    taxa = [taxon_number(taxon) for value in arguments.taxon for taxon in value.split(",")]
    indexed = download_terminologies(arguments.out, taxa, arguments.url)
    print(f"{indexed.downloaded:,} downloaded, {indexed.already_here:,} already in {arguments.out}")
    print("Versions:", ", ".join(f"{name} {version}" for name, version in indexed.versions.items()))
    print("Concepts:", ", ".join(f"{count:,} {entity_type}" for entity_type, count in indexed.concepts.items()))
    print(f"Use them with --link {arguments.out}")
    return 0
