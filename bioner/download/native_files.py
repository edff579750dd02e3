"""The concepts in the files that `download terminologies` fetches."""

import logging
import re
import tarfile
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple, TypeVar

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from bioner.errors import BadInput, BionerError
from bioner.formats.lexicons import publishers
from bioner.formats.lexicons.concept import Concept
from bioner.formats.lexicons.mesh import read_mesh
from bioner.formats.lexicons.reading import lines_of, opened
from bioner.linking.merging import add_mondo, mesh_concepts, with_orthologues, with_short_names, with_unnumbered_names
from bioner.linking.organisms import HUMAN, SPECIES_OF_STRAIN

log = logging.getLogger(__name__)

T = TypeVar("T")

# Over half of NCBI's taxa are placeholders for a sequence, and no text names them.
_PLACEHOLDER = re.compile(r"\b(sp|cf|aff|nr)\. |^(uncultured|unidentified|unclassified) |^Influenza . virus \(")


class NativeFiles(NamedTuple):
    mesh: list[Path]
    mondo: Path
    genes: list[Path]
    articles: Path
    orthologues: Path
    taxonomy: Path
    cellosaurus: Path


def concepts_in(files: NativeFiles, taxa: Collection[int]) -> Iterator[Concept]:
    concepts = mesh_concepts(record for path in files.mesh for record in _read(path, read_mesh))
    add_mondo(concepts, _read(files.mondo, lambda stream: publishers.read_obo(lines_of(stream))))
    yield from concepts.values()
    del concepts

    numbers = {*taxa, *(strain for strain, species in SPECIES_OF_STRAIN.items() if species in taxa)}
    genes = [gene for path in files.genes for gene in _read(path, partial(_genes, numbers))]
    if missing := sorted(set(taxa) - {SPECIES_OF_STRAIN.get(gene.taxon, gene.taxon) for gene in genes}):
        raise BionerError(f"--taxon {missing[0]}: NCBI Gene has no genes of it; give the taxon of its reference strain")
    articles: Counter[int] = Counter()
    for counts in _read(files.articles, partial(_article_counts, numbers)):
        articles.update(counts)
    pairs = _read(files.orthologues, partial(_orthologues, numbers), may_be_empty=True)
    yield from with_unnumbered_names(with_orthologues(genes, pairs, articles))
    del genes

    yield from with_short_names(_read(files.taxonomy, _taxa))
    yield from _read(files.cellosaurus, lambda stream: publishers.read_cellosaurus(lines_of(stream)))


def _read(path: Path, reader: Callable[[IO[bytes]], Iterable[T]], may_be_empty: bool = False) -> Iterator[T]:
    """A file that cannot be read is deleted, so that the same command fetches it again."""
    log.info("reading %s", path.name)
    try:
        with opened(path) as stream:
            is_empty = True
            try:
                for record in reader(stream):
                    is_empty = False
                    yield record
            except (pa.ArrowException, tarfile.TarError) as error:
                raise BadInput(f"it is not in its usual format ({' '.join(str(error).split())[:200]})") from error
            if is_empty and not may_be_empty:
                raise BadInput("it holds no records")
    except BionerError as error:
        path.unlink()
        raise BionerError(f"{error}. It has been deleted; run the same command again") from error


def _genes(taxa: Collection[int], stream: IO[bytes]) -> Iterator[Concept]:
    starts = tuple(f"{taxon}\t" for taxon in taxa)
    return publishers.read_gene_info(line for line in lines_of(stream) if line.startswith(starts))


def _article_counts(taxa: Collection[int], stream: IO[bytes]) -> Iterator[dict[int, int]]:
    for batch in _batches(stream, ["#tax_id", "GeneID"]):
        counted = pc.value_counts(batch.filter(pc.field("#tax_id").isin(list(taxa)))["GeneID"])
        yield dict(zip(counted.field("values").to_pylist(), counted.field("counts").to_pylist(), strict=True))


def _orthologues(taxa: Collection[int], stream: IO[bytes]) -> Iterator[tuple[int, int]]:
    sides = [("#tax_id", "GeneID"), ("Other_tax_id", "Other_GeneID")]
    for batch in _batches(stream, [*sides[0], *sides[1]]):
        for (human_taxon, human_gene), (taxon, gene) in (sides, sides[::-1]):
            rows = batch.filter((pc.field(human_taxon) == HUMAN) & pc.field(taxon).isin(list(taxa)))
            yield from zip(rows[gene].to_pylist(), rows[human_gene].to_pylist(), strict=True)


def _batches(stream: IO[bytes], columns: list[str]) -> Iterator[pa.RecordBatch]:
    """These files have tens of millions of rows."""
    numbers = pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(columns, pa.int64()), include_columns=columns)
    return pyarrow.csv.open_csv(
        stream, pyarrow.csv.ReadOptions(use_threads=False), pyarrow.csv.ParseOptions(delimiter="\t"), numbers
    )


def _taxa(stream: IO[bytes]) -> Iterator[Concept]:
    taxa, parent_of = [], {}
    with tarfile.open(fileobj=stream, mode="r|") as archive:
        for member in archive:
            if (name := Path(member.name).name) in ("names.dmp", "nodes.dmp") and (file := archive.extractfile(member)):
                lines = (line.decode(errors="replace") for line in file)
                if name == "names.dmp":
                    taxa = [
                        (taxon.concept_id, taxon.name, tuple(taxon.synonyms))
                        for taxon in publishers.read_names_dmp(lines)
                    ]
                else:
                    parent_of = {row[0]: row[1] for row in publishers.dmp_rows(lines, 2)}
    if not parent_of:
        raise BadInput("it lacks nodes.dmp")
    parents = set(parent_of.values())
    for concept_id, name, synonyms in taxa:
        number = concept_id.removeprefix("NCBITaxon:")
        if number in parents or not _PLACEHOLDER.search(name):
            parent = parent_of.get(number, "1")
            yield Concept(
                concept_id, name, "species", list(synonyms), parents=[f"NCBITaxon:{parent}"] * (parent != "1")
            )
