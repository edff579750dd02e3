"""The manual's examples run as they are printed."""

import re
import shlex

import duckdb
import pytest

from tests.support.commands import CHECKOUT, SAMPLE, blocks
from tests.support.records import article, pubmed, pubtator, save

PAGES = [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/*.md"))]
CONFIDENCE = re.compile(r"[01]\.\d\d")


@pytest.fixture
def in_workplace(bioner, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    title = "Aspirin-induced asthma: an invented letter with no abstract."
    save(tmp_path / "gold.pubtator", pubtator(990000005, title, "", ("asthma", "Disease")))
    save(tmp_path / "diseases.tsv", "asthma\tMESH:D001249\n")
    assert bioner("run", SAMPLE, "--store", "medline").status == 0


def test_commands(in_workplace, bioner, tmp_path):
    save(tmp_path / "recipe.toml", blocks("docs/training.md", "toml")[0])
    save(
        tmp_path / "mine.pubtator",
        "".join(pubtator(number, "Try aspirin.", "", ("aspirin", "Medicine")) for number in range(10)),
    )
    lines = [
        line
        for page in ("silver", "evaluation", "report", "training", "exporting", "store")
        for line in blocks(f"docs/{page}.md", "sh")[0].splitlines()
    ]
    save(tmp_path / "options.toml", blocks("docs/installing.md", "toml")[0])
    save(tmp_path / "crf.toml", blocks("docs/training.md", "toml")[1])
    from_nothing = blocks("docs/training.md", "sh")[1].splitlines()
    for line in [*lines, "bioner annotate --config options.toml", *from_nothing]:
        outcome = bioner(*shlex.split(line, comments=True)[1:])
        assert outcome.status == 0, (line, outcome.err)


def test_the_query_and_the_python_examples(in_workplace, capsys, tmp_path):
    assert (1987, "chemical", 1) in duckdb.sql(blocks("docs/store.md", "sql")[0]).fetchall()
    capsys.readouterr()
    tagging, storing = blocks("docs/python.md", "python")
    exec(tagging)
    assert capsys.readouterr().out == blocks("docs/python.md", "text")[0]
    save(tmp_path / "mirror/a.xml", pubmed(article(1, "Aspirin works.")))
    exec(storing)
    assert capsys.readouterr().out == "1 1 []\n"
    exec(blocks("README.md", "python")[0])
    assert capsys.readouterr().out.startswith("0 7 Aspirin chemical")


def test_the_tutorial_prints_what_it_says(bioner, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    save(tmp_path / "examples" / SAMPLE.name, SAMPLE.read_text())
    _, run, show, _ = (shlex.split(block)[1:] for block in blocks("docs/tutorial.md", "sh"))
    summary, mentions, answer = blocks("docs/tutorial.md", "text")
    assert bioner(*run).out.startswith(summary)
    # A confidence's last digit may differ between processors.
    assert CONFIDENCE.sub("", mentions) in CONFIDENCE.sub("", bioner(*show).out)
    save(tmp_path / "question.sql", blocks("docs/tutorial.md", "sql")[0])
    exec(blocks("docs/tutorial.md", "python")[0])
    assert capsys.readouterr().out == answer


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
