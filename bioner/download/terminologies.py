"""Fetch the public terminologies from their publishers, and build one index of them."""

import datetime
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from bioner.download.http import NotFound
from bioner.download.native_files import NativeFiles, concepts_in
from bioner.download.releases import fetch_release
from bioner.errors import BionerError
from bioner.io.filesystem import LocalFiles
from bioner.linking import organisms
from bioner.linking.terminologies import open_terminologies, sources_of, write_terminologies

SOURCES_FOLDER = "sources"
_MESH = "https://nlmpubs.nlm.nih.gov/projects/mesh/MESH_FILES/xmlmesh"
_GENE = "https://ftp.ncbi.nlm.nih.gov/gene/DATA"
_TAXONOMY = "https://ftp.ncbi.nlm.nih.gov/pub/taxonomy/taxdump.tar.gz"
_CELLOSAURUS = "https://ftp.expasy.org/databases/cellosaurus/cellosaurus.txt"
_MONDO = "https://purl.obolibrary.org/obo/mondo.obo"

# NCBI has a file for each of these. Any other species is picked out of the file of all genes, which is far larger.
_GENE_FILES = {
    organisms.HUMAN: "Mammalia/Homo_sapiens",
    organisms.MOUSE: "Mammalia/Mus_musculus",
    organisms.RAT: "Mammalia/Rattus_norvegicus",
    organisms.ZEBRAFISH: "Non-mammalian_vertebrates/Danio_rerio",
    organisms.FLY: "Invertebrates/Drosophila_melanogaster",
    organisms.WORM: "Invertebrates/Caenorhabditis_elegans",
    organisms.YEAST: "Fungi/Saccharomyces_cerevisiae",
    organisms.ARABIDOPSIS: "Plants/Arabidopsis_thaliana",
    organisms.E_COLI: "Archaea_Bacteria/Escherichia_coli_str._K-12_substr._MG1655",
}
_ALL_GENES = "All_Data"
_NCBI_TERMS = "NCBI places no restrictions on its data, but cannot speak for those who submitted it. Credit NCBI."
_TERMS = {
    "MeSH": "Courtesy of the U.S. National Library of Medicine. Acknowledge NLM, imply no endorsement, and state the "
    "version unless it is the current one: https://www.nlm.nih.gov/databases/download/terms_and_conditions_mesh.html",
    "NCBI Gene": _NCBI_TERMS,
    "NCBI Taxonomy": _NCBI_TERMS,
    "Cellosaurus": "CC BY 4.0. Credit the SIB Swiss Institute of Bioinformatics, and say that this is an index of it.",
    "MONDO": "CC BY 4.0. Credit the Monarch Initiative, and say that this is an index of it.",
}
_VERSION_LINE = re.compile(rb"^\s*(?:data-version|Version): *(\S+)", re.M)


@dataclass(frozen=True)
class Indexed:
    downloaded: int
    already_here: int
    # By terminology.
    versions: dict[str, str]
    # By entity type.
    concepts: dict[str, int]


class _Fetcher:
    def __init__(self, folder: Path, mirror: str | None) -> None:
        self._folder, self._mirror = folder, mirror
        self.addresses: dict[Path, str] = {}
        self.downloaded = 0

    def __call__(self, url: str) -> Path:
        path = urlsplit(url).path
        url, target = self._mirror.rstrip("/") + path if self._mirror else url, self._folder / Path(path).name
        self.downloaded += fetch_release(url, target)
        self.addresses[target] = url
        return target


def download_terminologies(out: Path, taxa: Sequence[int] = (), mirror: str | None = None) -> Indexed:
    """`taxa` are the species whose genes to take beside the human ones. A `mirror` has the publishers' paths."""
    taxa = sorted({organisms.HUMAN, *(organisms.SPECIES_OF_STRAIN.get(taxon, taxon) for taxon in taxa or _GENE_FILES)})
    gene_files = [_GENE_FILES[taxon] for taxon in taxa] if _GENE_FILES.keys() >= set(taxa) else [_ALL_GENES]
    with LocalFiles().lock(str(out / ".lock")):
        fetch = _Fetcher(out / SOURCES_FOLDER, mirror)
        year, mesh = _newest_mesh(fetch)
        files = NativeFiles(
            mesh,
            fetch(_MONDO),
            [fetch(f"{_GENE}/GENE_INFO/{name}.gene_info.gz") for name in gene_files],
            fetch(f"{_GENE}/gene2pubmed.gz"),
            fetch(f"{_GENE}/gene_orthologs.gz"),
            fetch(_TAXONOMY),
            fetch(_CELLOSAURUS),
        )
        sources = [
            _source("MeSH", mesh, fetch, version=str(year)),
            _source("MONDO", [files.mondo], fetch),
            _source("NCBI Gene", [*files.genes, files.articles, files.orthologues], fetch) | {"taxa": taxa},
            _source("NCBI Taxonomy", [files.taxonomy], fetch),
            _source("Cellosaurus", [files.cellosaurus], fetch),
        ]
        if sources_of(out) != sources:
            write_terminologies(concepts_in(files, taxa), sources, out)
        versions = {source["name"]: source["version"] for source in sources}
        return Indexed(fetch.downloaded, len(fetch.addresses) - fetch.downloaded, versions, open_terminologies(out)[1])


def _newest_mesh(fetch: _Fetcher) -> tuple[int, list[Path]]:
    """NLM names its files by year, and brings out the next year's in the autumn."""
    failures: list[BionerError] = []
    for year in range(datetime.date.today().year + 1, datetime.date.today().year - 3, -1):
        try:
            return year, [fetch(f"{_MESH}/{kind}{year}.gz") for kind in ("desc", "supp")]
        except NotFound as error:
            failures.append(error)
    raise failures[1]


def _source(name: str, paths: list[Path], fetch: _Fetcher, version: str | None = None) -> dict[str, Any]:
    """A terminology that states no version has the date of its first file."""
    files: list[dict[str, Any]] = [
        {
            "url": re.sub(r"//[^/@]*@", "//", fetch.addresses[path]),  # without any password
            "bytes": path.stat().st_size,
            "modified": datetime.datetime.fromtimestamp(path.stat().st_mtime, datetime.UTC).isoformat(),
        }
        for path in paths
    ]
    with paths[0].open("rb") as file:
        stated = _VERSION_LINE.search(file.read(4096))
    version = version or (stated[1].decode(errors="replace") if stated else files[0]["modified"][:10])
    return {"name": name, "version": version, "terms": _TERMS[name], "files": files}
