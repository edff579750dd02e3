"""`bioner download terminologies` against a server on the loopback interface, and linking with what it builds."""

import datetime
import gzip
import io
import json
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import duckdb
import pytest

from bioner.download import http
from bioner.download.terminologies import _GENE_FILES
from bioner.errors import BionerError
from bioner.formats.lexicons.concept import Concept
from bioner.formats.lexicons.mesh import read_mesh
from bioner.formats.lexicons.publishers import read_cellosaurus
from bioner.linking.linker import Linker
from bioner.linking.sources import LinkSources
from bioner.linking.terminologies import write_terminologies
from bioner.model.folder import BUNDLED
from tests.support.commands import blocks
from tests.support.linking import ids, linked
from tests.support.records import save

YEAR = datetime.date.today().year
MESH, GENE = "/projects/mesh/MESH_FILES/xmlmesh", "/gene/DATA"
OLD, NEW = "Mon, 05 Jan 2026 10:00:00 GMT", "Tue, 06 Jan 2026 10:00:00 GMT"


def mesh_record(kind, identifier, name, terms=(), trees=(), headings=(), actions=(), registry="0"):
    def listed(tag, values):
        return f"<{tag}List>{''.join(f'<{tag}>{value}</{tag}>' for value in values)}</{tag}List>"

    def referred(identifiers):
        return [
            f"<DescriptorReferredTo><DescriptorUI>{own}</DescriptorUI></DescriptorReferredTo>" for own in identifiers
        ]

    prefix = kind.replace("DescriptorRecord", "Descriptor")
    return (
        f"<{kind}><{prefix}UI>{identifier}</{prefix}UI><{prefix}Name><String>{name}</String></{prefix}Name>"
        f"{listed('TreeNumber', trees)}{listed('HeadingMappedTo', referred(headings))}{listed('PharmacologicalAction', referred(actions))}"
        f'<ConceptList><Concept PreferredConceptYN="Y"><RegistryNumber>{registry}</RegistryNumber>'
        f"{listed('Term', [f'<String>{term}</String>' for term in (name, *terms)])}</Concept></ConceptList></{kind}>"
    )


def gene_info(*genes):
    rows = [
        [taxon, number, symbol, "-", aliases, "MIM:1|HGNC:HGNC:2", *"---", "protein-coding", *"------"]
        for taxon, number, symbol, aliases in genes
    ]
    return "#tax_id\tGeneID\tSymbol\n" + "".join("\t".join(map(str, row)) + "\n" for row in rows)


def taxdump(*taxa):
    names = "".join(
        f"{number}\t|\t{name}\t|\t\t|\t{kind}\t|\n"
        for number, _, *own in taxa
        for name, kind in zip(own, ("scientific name", "common name"), strict=False)
    )
    nodes = "".join(f"{number}\t|\t{parent}\t|\tspecies\t|\n" for number, parent, *_ in taxa)
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w") as archive:
        for name, content in {"names.dmp": names, "nodes.dmp": nodes}.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content.encode()))
    return packed.getvalue().decode()


def publications():
    descriptors = [
        ("D900001", "Growths", (), ["C04"]),
        ("D900002", "Bog Growths", (), ["C04.1"]),
        ("D900003", "Marsh Polyps", ["Fen Warts"], ["C04.1.5"]),
        ("D900004", "Zorpines", (), ["D03"]),
        ("D900005", "Remedies", (), ["D27"]),
        ("D900006", "Anti-Polyp Agents", (), ["D27.5"]),
        ("D900007", "Lecanemab", (), ["D03.2"]),
    ]
    supplement = mesh_record(
        "SupplementalRecord", "C900001", "zorpaline", ["ZP-1"], (), ["*D900004"], ["D900006"], "50-78-2"
    )
    genes = {
        9606: [(9606, 901, "ZORP2", "-"), (9606, 902, "QUAX7", "ZORP2|ZORP-2|BLIP"), (9606, 903, "WUMP1", "BLIP")],
        10090: [(10090, 911, "Zorp2", "-"), (10090, 912, "Qx7l", "-")],
        7227: [(7227, 921, "frizz", "-")],
    }
    files = {
        f"{MESH}/desc{YEAR}.gz": f"<DescriptorRecordSet>{''.join(mesh_record('DescriptorRecord', *own) for own in descriptors)}</DescriptorRecordSet>",
        f"{MESH}/supp{YEAR}.gz": f"<SupplementalRecordSet>{supplement}</SupplementalRecordSet>",
        **{
            f"{GENE}/GENE_INFO/{name}.gene_info.gz": gene_info(*genes.get(taxon, [(taxon, taxon, f"g{taxon}", "-")]))
            for taxon, name in _GENE_FILES.items()
        },
        f"{GENE}/GENE_INFO/All_Data.gene_info.gz": gene_info(*genes[9606], *genes[10090], (9823, 931, "ZORP2", "-")),
        f"{GENE}/gene2pubmed.gz": "#tax_id\tGeneID\tPubMed_ID\n"
        + "".join(f"9606\t903\t{pmid}\n" for pmid in range(900)),
        f"{GENE}/gene_orthologs.gz": "#tax_id\tGeneID\trelationship\tOther_tax_id\tOther_GeneID\n9606\t902\tOrtholog\t10090\t912\n",
        "/pub/taxonomy/taxdump.tar.gz": taxdump(
            (1, 1, "root"),
            (70, 1, "Zorpidae"),
            (71, 70, "Zorpus"),
            (72, 71, "Zorpus palustris", "bog zorp"),
            (73, 71, "Zorpus sp. X1"),
        ),
        "/databases/cellosaurus/cellosaurus.txt": " Version: 99.0\nID   ZP-77\nAC   CVCL_ZZ77\nSY   Zp77K\nOX   NCBI_TaxID=10090; ! Mus musculus\n//\n",
        "/obo/mondo.obo": "data-version: releases/2026-01-05\nontology: mondo\n\n"
        '[Term]\nid: MONDO:1\nname: swamp lump\nxref: MESH:D900003 {source="MONDO:equivalentTo"}\nxref: OMIM:5\n\n'
        "[Term]\nid: MONDO:2\nname: quagmire dropsy\nis_a: MONDO:1 ! swamp lump\n",
    }
    return {
        path: gzip.compress(text.encode(), 0) if path.endswith(".gz") else text.encode() for path, text in files.items()
    }


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        if self.path not in server.files:
            return self.send_error(404)
        content, released = server.files[self.path], server.released.get(self.path, OLD)
        start = int(self.headers["Range"][6:-1]) if self.headers["If-Range"] == released else 0
        is_same = self.headers["If-Modified-Since"] == released
        self.send_response(304 if is_same else 206 if start else 200)
        self.send_header("Last-Modified", released)
        self.send_header("Content-Length", str(0 if is_same else len(content) - start))
        self.end_headers()
        server.starts.append(start)
        end = server.cuts.pop(self.path, None)
        return None if is_same else self.wfile.write(content[start:end])

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(http, "FIRST_PAUSE_SECONDS", 0.001)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.released, server.cuts, server.starts = publications(), {}, {}, []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def fetch(bioner, server, tmp_path):
    url = f"http://127.0.0.1:{server.server_port}"
    return lambda *options: bioner("download", "terminologies", "--out", tmp_path, "--url", url, *options)


def test_the_index_adds_to_the_alias_table(fetch, tmp_path):
    outcome = fetch()
    assert outcome.status == 0, outcome.err
    assert (
        f"MeSH {YEAR}, MONDO releases/2026-01-05, NCBI Gene 2026-01-05, NCBI Taxonomy 2026-01-05, Cellosaurus 99.0"
        in outcome.out
    )
    assert all(source["terms"] for source in json.loads((tmp_path / "index/manifest.json").read_text())["sources"])
    linker = Linker.open(LinkSources(BUNDLED, tmp_path))
    for text, expected in {
        "[Zorpaline|chemical] or [aspirin|chemical]": ["MESH:C900001", "MESH:D001241"],
        "[fen warts|disease], [swamp lumps|disease], [quagmire dropsy|disease]": [
            "MESH:D900003",
            "MESH:D900003",
            "MONDO:2",
        ],
        "[Z. palustris|species], the [bog zorp|species], and [Zp77K|cell_line]": [
            "NCBITaxon:72",
            "NCBITaxon:72",
            "CVCL:ZZ77",
        ],
        "[ZORP2|gene] and [BLIP|gene] in patients": ["NCBIGene:901", "NCBIGene:903"],
        "[ZORP2|gene] and [QUAX7|gene] in mice": ["NCBIGene:911", "NCBIGene:912"],
        "Drosophila [frizz|gene]": ["NCBIGene:921"],
        # The alias table knows it by the id that it had as a supplementary concept.
        "[lecanemab|chemical]": ["MESH:D900007"],
    }.items():
        assert ids(linker, text) == expected, text
    assert linked(linker, "[fen warts|disease]")[0].concept_name == "Marsh Polyps"

    described = linker.concepts(
        ["MESH:D900003", "MONDO:2", "MESH:C900001", "NCBITaxon:72", "NCBIGene:911", "NCBITaxon:73"]
    )
    assert [tuple(row.values())[3:] for row in described.to_pylist()] == [
        (None, ["MESH:D900002", "MESH:D900001"], ["MONDO:1", "OMIM:5"]),
        (None, ["MESH:D900003", "MESH:D900002", "MESH:D900001"], []),
        (None, ["MESH:D900004", "MESH:D900006", "MESH:D900005"], ["CAS:50-78-2"]),
        ("NCBITaxon:72", ["NCBITaxon:71", "NCBITaxon:70"], []),
        ("NCBITaxon:10090", [], ["OMIM:1", "HGNC:2"]),
        (None, None, None),
    ]


def test_an_alias_does_not_give_a_family_to_one_member(tmp_path):
    genes = {901: ("ZORP1", ["C1q", "PARP", "BLIP"]), 902: ("PTH", [])}
    write_terminologies(
        [Concept(f"NCBIGene:{at}", name, "gene", own, taxon=9606, popularity=900) for at, (name, own) in genes.items()],
        [],
        tmp_path,
    )
    linker = Linker.open(LinkSources(BUNDLED, tmp_path))
    assert ids(linker, "In patients, [C1q|gene] and [PARP|gene] rose.") == ["", ""]
    assert ids(linker, "In patients, [BLIP|gene] and [PTH|gene] rose.") == ["NCBIGene:901", "NCBIGene:902"]


def test_a_second_run_fetches_and_builds_only_what_is_new(fetch, server, tmp_path):
    fetch()
    built = (tmp_path / "index/keys.arrow").stat().st_mtime_ns
    assert fetch().out.startswith("0 downloaded, 16 already")
    assert (tmp_path / "index/keys.arrow").stat().st_mtime_ns == built
    server.files["/obo/mondo.obo"] += b"\n[Term]\nid: MONDO:3\nname: peat fever of zorps\n"
    server.released["/obo/mondo.obo"] = NEW
    assert fetch().out.startswith("1 downloaded, 15 already")
    assert Linker.open(LinkSources(BUNDLED, tmp_path)).concepts(["MONDO:3"])["name"].to_pylist() == [
        "peat fever of zorps"
    ]


def test_a_cut_download_resumes(fetch, server, tmp_path):
    server.files["/obo/mondo.obo"] += b"\n" * 200_000
    server.cuts["/obo/mondo.obo"] = 150_000
    assert fetch().status == 0
    assert max(server.starts) > 0
    assert (tmp_path / "sources/mondo.obo").read_bytes() == server.files["/obo/mondo.obo"]


@pytest.mark.parametrize(
    "path", [f"{MESH}/supp{YEAR}.gz", f"{GENE}/gene2pubmed.gz", "/pub/taxonomy/taxdump.tar.gz", "/obo/mondo.obo"]
)
def test_a_damaged_file_keeps_the_old_index_and_is_fetched_again(fetch, server, tmp_path, path):
    fetch()
    manifest, whole = (tmp_path / "index/manifest.json").read_text(), server.files[path]
    server.files[path], server.released[path] = whole[:40], NEW
    outcome = fetch()
    assert (outcome.status, path.rpartition("/")[2] in outcome.err.splitlines()[-1]) == (1, True)
    assert (tmp_path / "index/manifest.json").read_text() == manifest
    server.files[path] = whole
    assert fetch().out.startswith("1 downloaded")


def test_genes_of_another_species(fetch, tmp_path):
    assert fetch("--taxon", "9823").status == 0
    assert ids(Linker.open(LinkSources(BUNDLED, tmp_path, taxon=9823)), "[ZORP2|gene], [WUMP1|gene]") == [
        "NCBIGene:931",
        "",
    ]
    assert "has no genes of it" in fetch("--taxon", "424242").err


def test_a_folder_without_a_whole_index_is_refused(fetch, tmp_path):
    with pytest.raises(BionerError, match="holds no index"):
        Linker.open(LinkSources(terminologies=tmp_path))
    fetch()
    entries = tmp_path / "index/entries.arrow"
    entries.write_bytes(entries.read_bytes()[:200])
    with pytest.raises(BionerError, match="index is damaged"):
        Linker.open(LinkSources(terminologies=tmp_path))
    assert fetch().status == 0
    assert Linker.open(LinkSources(terminologies=tmp_path)).entity_types


def test_the_publishers_own_samples(real_data):
    folder, records = real_data / "terminologies/native-samples", {}
    for name, count in {"desc_2016": 43, "supp_2016": 19, "desc_2026_no_terms": 33, "supp_2026_no_terms": 1}.items():
        with gzip.open(folder / f"mesh_{name}.xml.gz") as stream:
            own = {record.concept_id: record for record in read_mesh(stream)}
        assert len(own) == count
        records = own | records
    calcimycin = records["MESH:D000001"]
    assert ("A-23187" in calcimycin.terms, "MESH:D000900" in calcimycin.actions, calcimycin.tree_numbers[0][0]) == (
        True,
        True,
        "D",
    )
    assert records["MESH:C025735"].headings[0] == "MESH:D001286"
    line = next(read_cellosaurus((folder / "cellosaurus_1.txt").read_text().splitlines()))
    assert (line.concept_id, line.taxon, "TER461" in line.synonyms) == ("CVCL:E548", 9606, True)


def test_the_manuals_queries(fetch, bioner, server, tmp_path, monkeypatch):
    path = f"{MESH}/desc{YEAR}.gz"
    server.files[path] = gzip.compress(gzip.decompress(server.files[path]).replace(b"D900001", b"D009369"))
    fetch()
    monkeypatch.chdir(tmp_path)
    sentence = "Donepezil was given for Alzheimer's disease."
    save(
        tmp_path / "a.jsonl",
        json.dumps({"id": "1", "text": f"😀 Aspirin was stopped. {sentence} One had marsh polyps."}),
    )
    corrections = save(tmp_path / "mine.csv", "text,type,id\nmarsh polyps,disease,\n")
    assert bioner("run", "a.jsonl", "--store", "medline", "--link", ".", "--corrections", corrections).status == 0
    together, neoplasms = (duckdb.sql(query).fetchall() for query in blocks("docs/linking.md", "sql"))
    assert together == [("chemical", "Donepezil", None, 1, sentence)]
    assert neoplasms == [("Marsh Polyps", 1)]
