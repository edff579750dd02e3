"""Sources that have only part of a text, or another spelling of it, through a real store."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from bioner import Store
from tests.support.records import pubtator, save

TITLE = "Aspirin can provoke asthma."
ARTICLE = f"""<article><front><article-meta><article-id pub-id-type="pmc">1</article-id>
<title-group><article-title>{TITLE}</article-title></title-group></article-meta></front>
<body><sec><title>Aspirin</title><p>Feeding β\u2011carotene lowered TNF\u2011α in ferrets with colitis.</p>
<table-wrap><table><tr><td>Aspirin</td><td>asthma</td></tr></table></table-wrap></sec></body></article>"""


@pytest.fixture
def succeed(bioner, tmp_path):
    def call(*arguments):
        outcome = bioner(*arguments, "--store", tmp_path / "store")
        assert outcome.status == 0, outcome.err
        return outcome.out

    return call


@pytest.fixture
def title_only(succeed, tmp_path):
    """The file of an imported set that has only the title. The set `whole` has seen all of the article."""
    succeed("ingest", save(tmp_path / "article.nxml", ARTICLE))
    body = "Aspirin Feeding b-carotene lowered TNF-a in ferrets with colitis. Aspirin asthma"
    in_title = [("Aspirin", "Chemical"), ("asthma", "Disease")]
    whole = pubtator("PMC1", TITLE, body, *in_title, ("b-carotene", "Chemical"), ("TNF-a", "Gene"))
    succeed("import", save(tmp_path / "whole.txt", whole), "--annotator", "whole")
    path = save(tmp_path / "title.txt", pubtator("PMC1", TITLE, "", *in_title))
    succeed("import", path, "--annotator", "title")
    return path


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--method", "centroid"], ["Aspirin", "asthma", "β\u2011carotene", "TNF\u2011α"]),
        (["--method", "exact", "--votes", "2"], ["Aspirin", "asthma"]),
    ],
)
def test_a_title_does_not_vote_on_the_body(title_only, succeed, tmp_path, options, expected):
    succeed("harmonise", "--from", "whole,title", *options)
    assert Store(tmp_path / "store").mentions("silver").to_table()["mention"].to_pylist() == expected
    silver = json.loads(succeed("evaluate", "--annotator", "silver", "--against", "whole", "--json"))
    assert silver["annotators"]["silver"]["micro"]["f1"] == 1


def test_a_title_is_no_reference_for_the_body(title_only, succeed):
    for reference in (["--gold", title_only], ["--against", "title"]):
        evaluation = json.loads(succeed("evaluate", "--annotator", "whole", *reference, "--json"))
        assert evaluation["annotators"]["whole"]["micro"]["precision"] == 1


def test_a_table_of_mentions_is_scored_on_documents_without_a_row(succeed, tmp_path):
    gold = save(tmp_path / "gold.txt", "".join(pubtator(number, "Gout.", "", ("Gout", "Disease")) for number in "123"))
    rows = [
        {"doc_id": own, "start_char": 0, "end_char": 4, "mention": "Gout", "entity_type": "disease"} for own in "12"
    ]
    pq.write_table(pa.Table.from_pylist(rows), tmp_path / "table.parquet")
    succeed("ingest", gold)
    succeed("import", tmp_path / "table.parquet", "--annotator", "table")
    evaluation = json.loads(succeed("evaluate", "--annotator", "table", "--gold", gold, "--json"))
    assert evaluation["annotators"]["table"]["micro"]["recall"] == 2 / 3
