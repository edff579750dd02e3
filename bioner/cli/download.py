"""Mirror PubMed's baseline and daily updates. Run it again to resume, or to fetch what is new."""

import argparse
from pathlib import Path
from urllib.parse import urlsplit

from bioner.cli.printing import print_error
from bioner.errors import UsageError

HELP = "mirror PubMed's baseline and updates"
NLM_URL = "https://ftp.ncbi.nlm.nih.gov/pubmed"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", choices=["pubmed"])
    parser.add_argument("--out", required=True, type=Path, metavar="DIR")
    parser.add_argument(
        "--url", default=NLM_URL, help="a server with baseline/ and updatefiles/ (default: %(default)s)"
    )
    parser.add_argument(
        "--connections", type=int, choices=range(1, 5), default=2, metavar="N", help="1 to 4 (default: 2)"
    )


def run(arguments: argparse.Namespace) -> int:
    from bioner.download.pubmed import download_pubmed

    if urlsplit(arguments.url).scheme not in ("https", "http"):
        raise UsageError(f"{arguments.url}: give an https:// address")
    mirrored = download_pubmed(arguments.url, arguments.out, arguments.connections)
    print(
        f"{mirrored.downloaded:,} downloaded, {mirrored.already_here:,} already in {arguments.out}, "
        f"{len(mirrored.failures):,} failed"
    )
    for failure in mirrored.failures:
        print_error(failure)
    return 1 if mirrored.failures else 0
