"""The report as a browser shows it."""

import json
import os
import shutil
import subprocess

import pytest
from lxml import html

from tests.support.commands import unavailable
from tests.support.records import article, pubmed, save

HOSTILE = (
    '<script>document.title = "ran"</script><img src=x onerror="document.title=1"> $x^$ breast cancer antigen &amp;'
)
# Moves the slider, and writes down what is then highlighted.
PROBE = """<script>
const shown = () => [...document.querySelectorAll(".text .mention")]
    .filter(span => getComputedStyle(span).borderBottomWidth !== "0px").map(span => span.textContent);
const before = shown(), slider = document.getElementById("least");
slider.value = 0.5;
slider.dispatchEvent(new Event("input"));
addEventListener("load", () => document.body.dataset.seen = JSON.stringify(
    {before, after: shown(), images: [...document.images].map(image => image.naturalWidth > 0)}));
</script>"""


def annotated(path, *mentions):
    listed = [
        {
            "start_char": HOSTILE.index(string),
            "end_char": HOSTILE.index(string) + len(string),
            "entity_type": kind,
            "confidence": chance,
        }
        for string, kind, chance in mentions
    ]
    return save(path, json.dumps({"id": "<b>1</b>", "text": HOSTILE, "mentions": listed}))


@pytest.fixture
def page(bioner, tmp_path):
    store = ("--store", tmp_path / "store")
    ours = annotated(tmp_path / "ours.jsonl", ("breast cancer", "disease", 0.9), ("cancer antigen", "<i>$^$", 0.3))
    gold = annotated(tmp_path / "gold.jsonl", ("breast cancer", "disease", None), ("<script>", "disease", None))
    bioner("ingest", ours, save(tmp_path / "<u>.xml", "<html/>"), *store)
    for name, file in (("ours", ours), ("theirs", gold)):
        bioner("import", file, *store, "--annotator", name)
    outcome = bioner("report", *store, "--out", tmp_path / "report.html", "--gold", gold)
    assert outcome.status == 0, outcome.err
    return tmp_path / "report.html"


def rows(tree, table):
    return [[cell.text_content().strip() for cell in row] for row in tree.get_element_by_id(table).iter("tr")]


def test_in_a_browser(page, tmp_path):
    if not shutil.which("chromium"):
        unavailable("Chromium is not installed")
    probed = save(tmp_path / "probed.html", page.read_text() + PROBE)
    offline = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
    options = ["--headless", "--disable-gpu", "--no-first-run", *offline, "--host-resolver-rules=MAP * ~NOTFOUND"]
    options += [f"--user-data-dir={tmp_path}/profile", *["--no-sandbox"] * (os.geteuid() == 0)]
    tree = html.fromstring(
        subprocess.run(
            ["chromium", *options, "--dump-dom", probed.as_uri()], capture_output=True, check=True, text=True
        ).stdout
    )
    assert tree.findtext(".//title") == "bioner: store"
    assert [paragraph.text_content() for paragraph in tree.find_class("text")] == [HOSTILE] * 2
    seen, theirs = json.loads(tree.body.get("data-seen")), ["<script>", "breast cancer"]
    assert seen["before"] == ["breast ", "cancer", "cancer", " antigen", *theirs]
    assert seen["after"] == ["breast ", "cancer", *theirs]
    assert seen["images"] == [True] * 3


def test_the_page_stands_alone_and_has_the_right_figures(page):
    tree = html.fromstring(page.read_text())
    assert {link[:5] for _, _, link, _ in tree.iterlinks()} == {"data:"}
    assert not tree.xpath("//b | //i | //u")
    assert rows(tree, "agreement")[1] == ["ours", "–", "66.7"]
    assert rows(tree, "scores")[1][:5] == ["ours", "disease", "100.0", "50.0", "66.7"]
    assert "<u>.xml it is an HTML page" in tree.text_content()


def test_a_slow_run_does_not_show_a_rate_of_zero(bioner, page, tmp_path):
    summary = next(path for path in tmp_path.glob("store/runs/*/summary.json") if '"ingest"' in path.read_text())
    run = json.loads(summary.read_text())
    run["ingest"]["records_per_second"] = 0.4
    summary.write_text(json.dumps(run))
    bioner("report", "--store", tmp_path / "store", "--out", page)
    assert " 0.4 records a second" in page.read_text()


def test_the_page_does_not_grow_with_the_store(bioner, tmp_path):
    sizes, lexicon = (
        [],
        save(tmp_path / "names.tsv", "".join(f"fever {number}\tD:{number}\n" for number in range(3000))),
    )
    for count in (30, 3000):
        source = save(
            tmp_path / f"{count}.xml", pubmed(*(article(number, f"On fever {number}.") for number in range(count)))
        )
        bioner("run", source, "--store", tmp_path / str(count), "--lexicon", f"disease={lexicon}")
        bioner("report", "--store", tmp_path / str(count), "--out", tmp_path / "report.html")
        sizes.append((tmp_path / "report.html").stat().st_size)
    assert sizes[1] < 1.05 * sizes[0]
