"""The report as Chromium shows it on a phone with a dark theme, for a store whose every name looks like markup."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from lxml import html

from bioner import Store
from tests.support.commands import unavailable
from tests.support.records import save
from tests.support.stores import in_process

TEXT = (
    "<script>document.title = 'ran'</script><img src=x onerror=\"document.title=1\"> breast cancer antigen &amp; $x^$"
)
OWN_TYPE = "<i>'\"$^$"
# Chromium's window cannot be so narrow, but a frame can.
FRAME = """<!doctype html><iframe src="probed.html" style="width: 390px; height: 800px; border: 0"></iframe>
<script>addEventListener("message", ({data}) => document.body.dataset.seen = data)</script>"""


def annotated(path, *mentions):
    listed = [
        {"start_char": TEXT.index(string), "end_char": TEXT.index(string) + len(string), "entity_type": kind}
        | {"confidence": confidence, "concept_ids": ids}
        for string, kind, confidence, *ids in mentions
    ]
    return save(path, json.dumps({"id": "<b>1</b>", "text": TEXT, "mentions": listed}))


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    ours = annotated(
        folder / "ours.jsonl",
        ("breast cancer", "disease", 0.9, "MESH:D001943"),
        ("breast", "anatomy", 0.8, "javascript:alert"),
        ("cancer antigen", OWN_TYPE, 0.3),
    )
    gold = annotated(folder / "<u>.jsonl", ("breast cancer", "disease", None), ("<script>", "disease", None))
    store = Store(folder / "<u>store")
    with in_process():
        store.ingest([ours, save(folder / "<u>.xml", "<html/>")])
        store.import_(ours, "ours")
        store.import_(gold, "a-set-with-a-rather-long-name")
        return Path(store.report(folder / "report.html", "ours,a-set-with-a-rather-long-name", gold=gold))


@pytest.fixture(scope="module")
def seen(page):
    """What probe.js found."""
    if not shutil.which("chromium"):
        unavailable("Chromium is not installed")
    probe = Path(__file__).with_name("probe.js").read_text()
    save(page.with_name("probed.html"), f"{page.read_text()}<script>{probe}</script>")
    offline = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
    options = ["--headless", "--disable-gpu", "--no-first-run", *offline, "--host-resolver-rules=MAP * ~NOTFOUND"]
    options += [f"--user-data-dir={page.parent}/profile", *["--no-sandbox"] * (os.geteuid() == 0)]
    options += ["--blink-settings=preferredColorScheme=0", "--virtual-time-budget=5000", "--dump-dom"]
    frame = save(page.with_name("frame.html"), FRAME)
    dumped = subprocess.run(["chromium", *options, frame.as_uri()], capture_output=True, check=True, text=True)
    return json.loads(html.fromstring(dumped.stdout).body.get("data-seen"))


def test_users_text_stays_text(page, seen):
    assert (seen["title"], seen["texts"]) == ("bioner: <u>store", [TEXT] * 2)
    assert not html.parse(page).xpath("//b | //i | //u | //*[@onerror]")


def test_the_page_loads_nothing_and_its_links_lead_somewhere(page, seen):
    tree = html.parse(page).getroot()
    links = {link for element, _, link, _ in tree.iterlinks() if element.tag == "a"}
    sections = {f"#{name}" for name in tree.xpath("//@id")}
    assert links - sections == {"https://bioregistry.io/mesh:D001943"}
    assert links >= {"#failed-files", "#runs", "#set-1", "#set-1-1", "#agreement", "#gold", "#samples"}
    assert {address[:5] for address in tree.xpath("//@src | //@srcset")} == {"data:"}
    assert seen["images"] == [True, True]


def test_focus_shows_a_nested_mention_before_the_outer_one(seen):
    outer = ["disease, confidence 0.90", "MESH:D001943"]
    inner = ["breast", "anatomy, confidence 0.80", "javascript:alert"]
    assert seen["cardsOnFocus"] == [
        ["breast cancer", *outer],
        [*inner, "Also part of breast cancer", *outer],
        ["cancer antigen", f"{OWN_TYPE}, confidence 0.30", "No concept id", "Also part of breast cancer", *outer],
    ]
    assert seen["links"] == ["https://bioregistry.io/mesh:D001943"]


def test_a_tap_shows_the_inner_mention_and_escape_hides_it(seen):
    assert (seen["cardOnTap"][0], seen["cardAfterEscape"]) == ("breast", [])


def test_each_type_has_its_own_mark(seen):
    assert seen["marks"] == ['"D"', '"AN"', '"I"']


def test_the_slider_hides_doubtful_mentions(seen):
    assert seen["before"] == ["breast cancer", "breast", "cancer", " antigen", "<script>", "breast cancer"]
    assert seen["after"] == ["breast cancer", "breast", "<script>", "breast cancer"]


def test_it_fits_a_phone_in_the_dark(seen):
    assert (seen["width"], seen["overflow"], seen["brokenWords"]) == (390, 0, [])
    assert seen["background"] == "rgb(20, 23, 28)"


def test_every_chart_has_a_title(page):
    figures = html.parse(page).xpath("//figure")
    assert len(figures) == 9
    assert all(figure.findtext("figcaption") for figure in figures)
