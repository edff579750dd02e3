import json
import os
import pty

import pytest

from bioner.cli.config_file import with_config
from bioner.cli.main import build_parser
from tests.support.commands import ACTIVATED, SAMPLE, command
from tests.support.records import pubmed, pubtator, save
from tests.support.stores import mentions, texts


def imported_modules(code):
    done = command("python", "-c", f"import sys\n{code}\nprint(*sys.modules, file=sys.stderr)")
    assert done.returncode == 0, done.stderr
    return {name.partition(".")[0] for name in done.stderr.split()}


def test_help_loads_no_heavy_library():
    loaded = imported_modules("from bioner.cli.main import build_parser\nbuild_parser()[0].print_help()")
    assert loaded.isdisjoint({"torch", "pyspark", "pyarrow", "numpy"})


def test_importing_a_store_loads_no_heavy_library():
    assert imported_modules("from bioner import Store").isdisjoint({"torch", "pyspark", "pandas", "numba", "scipy"})


def test_reading_and_tagging_need_only_the_core_libraries():
    absent = ["pyspark", "pandas", "scipy", "gensim", "boto3", "tqdm", "requests", "ahocorasick_rs", "pycrfsuite"]
    code = (
        "class Absent:\n"
        f"    def find_spec(name, *_):\n        if name in {absent}: raise ModuleNotFoundError(name, name=name)\n"
        "sys.meta_path.insert(0, Absent)\n"
        "from bioner import Tagger\nfrom bioner.formats.documents import pubmed\n"
        f"assert all(Tagger.load().tag_documents(list(pubmed.read(open({str(SAMPLE)!r}, 'rb')))))"
    )
    assert imported_modules(code).isdisjoint(absent)


def test_tag_writes_a_json_line_for_each_line_of_a_pipe():
    done = command(
        "bioner",
        "tag",
        "-",
        input="\ufeffTNF-α and asthma\r\n\r\nno names here",
        env=ACTIVATED | {"JAVA_HOME": "/none"},
    )
    rows = [json.loads(line) for line in done.stdout.splitlines()]
    assert [[row["text"][one["start_char"] : one["end_char"]] for one in row["mentions"]] for row in rows] == [
        ["TNF-α", "asthma"],
        [],
        [],
    ]


def test_tag_colours_a_terminal_and_passes_on_no_control_codes():
    ours, theirs = pty.openpty()
    command(
        "bioner",
        "tag",
        "Aspirin can provoke asthma. \x1b[2J",
        capture_output=False,
        stdout=theirs,
        env=ACTIVATED | {"NO_COLOR": ""},
    )
    shown = os.read(ours, 4096).decode()
    assert "\x1b[1;36mAspirin\x1b[0m" in shown
    assert "\x1b[2J" not in shown


@pytest.mark.parametrize(
    ("content", "cause"),
    [(None, "no such file"), (pubmed(), "no records"), ("Just a note.", "not PubMed"), ("<svg/>", "not PubMed")],
)
def test_a_bad_input_gets_one_line(bioner, tmp_path, content, cause):
    path = tmp_path / "input.xml" if content is None else save(tmp_path / "input.xml", content)
    status, _, errors = bioner("run", path, "--store", tmp_path / "store")
    (line,) = errors.splitlines()
    assert (status, line.startswith(f"bioner: {path}: "), cause in line) == (1, True, True)


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["annotate", "--annotator", "../up"], 2, "cannot name an annotator"),
        (["annotate", "--model", "nowhere"], 1, "nowhere: not a model folder"),
        (["annotate", "--lexicon", "gene=missing.tsv"], 1, "missing.tsv: No such file"),
        (["annotate", "--lexicon", "missing.tsv"], 2, "has no ="),
        (["run", "--link", "terminologies", "mirror"], 2, "put the inputs first"),
        (["import", "--annotator", "gold", "--label", "A=b", "gold.txt"], 2, "put the inputs first"),
        (["ingest", "mirror", "--license", ""], 2, "--license has an empty value"),
        (["annotate", "--replace", "--model", ""], 2, "--model has an empty value"),
        (["ingest", "hdfs://cluster/x"], 2, "give a local or mounted path"),
        (["ingest", "dbfs:/x"], 2, "cannot reach dbfs: addresses; give a local or mounted path, such as /dbfs/x"),
        (["ingest", "s3:/b"], 2, "two slashes"),
        (["ingest", "file:/no/such"], 1, "file:/no/such: there is no such file"),
        (["export", "--format", "jsonl", "--out", "x", "--annotator", "nobody"], 1, "there is no annotator nobody"),
        (["harmonise", "--from", "one"], 2, "two or more"),
    ],
)
def test_mistakes_are_named(bioner, tmp_path, arguments, status, cause):
    bioner("ingest", SAMPLE, "--store", tmp_path / "store")
    outcome = bioner(*arguments, "--store", tmp_path / "store")
    assert (outcome.status, cause in outcome.err) == (status, True)
    assert (tmp_path / "store/_SUCCESS").exists()


def test_a_file_address_is_a_path(bioner, tmp_path):
    assert bioner("ingest", f"file:{SAMPLE.parent}/*.xml", "--store", f"file://{tmp_path}/store").status == 0
    assert len(texts(tmp_path / "store")) == 5


def test_a_run_with_nothing_new_loads_no_heavy_library(bioner, tmp_path):
    bioner(*(arguments := ["run", str(SAMPLE), "--store", str(tmp_path / "store")]))
    loaded = imported_modules(f"from bioner.cli.main import main\nassert main({arguments}) == 0")
    assert loaded.isdisjoint({"torch", "pyspark", "pandas", "numba", "scipy"})


def test_show_prints_tagged_sentences(bioner, tmp_path):
    bioner("run", SAMPLE, "--store", tmp_path / "store")
    assert "chemical" in bioner("show", "--store", tmp_path / "store", "--sentences", 1).out.splitlines()[2]


def test_output_in_a_locale_without_greek_letters(bioner, tmp_path):
    bioner("ingest", save(tmp_path / "α.xml", "<html/>"), "--store", tmp_path / "store")
    shown = command("bioner", "status", "--store", tmp_path / "store", env=ACTIVATED | {"PYTHONIOENCODING": "ascii"})
    assert (shown.returncode, "\\u03b1.xml" in shown.stdout) == (0, True)


def test_status_lists_coverage_and_the_quarantine(bioner, tmp_path):
    store, title = tmp_path / "store", "Aspirin-induced asthma: an invented letter with no abstract."
    bioner("run", SAMPLE, save(tmp_path / "page.xml", "<html/>"), "--store", store)
    bioner(
        "import",
        save(tmp_path / "gold", pubtator(990000005, title, "", ("asthma", "Disease"))),
        "--store",
        store,
        "--annotator",
        "gold",
    )
    documents, ours, gold, quarantine, row, last_run = bioner("status", "--store", store).out.splitlines()
    assert (documents, quarantine) == ("Documents  5 in 1 shard", "Quarantine 1 row")
    assert ours.startswith("Annotator  bioner (tagged): 5 documents (100.0%)")
    assert gold == "Annotator  gold (imported): 1 document (20.0%), 1 mention of disease"
    assert "page.xml: it is an HTML page" in row
    assert last_run.endswith("(import): done")


def test_options_come_from_a_file_unless_they_are_given(bioner, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(tmp_path / "names.tsv", "asthma\tD:1\n")
    save(
        tmp_path / "my.toml",
        'store = "here"\ngzip = true\n[run]\nannotator = "unused"\ntext_files = true\nlexicon = { disease = "names.tsv" }',
    )
    assert (
        bioner("run", "--config", "my.toml", save(tmp_path / "a.txt", "No asthma."), "--annotator", "mine").status == 0
    )
    assert mentions(tmp_path / "here", "mine") == [("a", 3, 9, "asthma")]


def test_a_list_in_a_config_file_serves_every_command_alike(tmp_path):
    config, (parser, commands) = save(tmp_path / "my.toml", 'store = "here"\nlink = ["a", "gene=b"]'), build_parser()
    for name in ("annotate", "tag"):
        assert parser.parse_args(with_config([name, "--config", str(config)], commands)).link == ["a", "gene=b"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('stroe = "x"', "did you mean store?"),
        ("[run]\nreplce = true", "run.replce; did you mean replace?"),
        ('[status]\njson = "yes"', "true or false"),
    ],
)
def test_a_mistake_in_a_config_file_is_named(bioner, tmp_path, content, cause):
    status, _, errors = bioner("status", "--config", save(tmp_path / "my.toml", content))
    assert (status, "my.toml: " in errors, cause in errors) == (2, True, True)
