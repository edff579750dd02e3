import json
import os
import pty

import pytest

from bioner.cli.export import FORMATS
from bioner.pipeline.export import SUFFIXES
from tests.support.commands import ACTIVATED, SAMPLE, command
from tests.support.records import pubmed, save


def imported_modules(code):
    done = command("python", "-c", f"import sys\n{code}\nprint(*sys.modules, file=sys.stderr)")
    assert done.returncode == 0, done.stderr
    return {name.partition(".")[0] for name in done.stderr.split()}


def test_help_loads_no_heavy_library():
    loaded = imported_modules("from bioner.cli.main import build_parser\nbuild_parser().print_help()")
    assert loaded.isdisjoint({"torch", "pyspark", "pyarrow", "numpy"})


def test_reading_and_tagging_need_only_the_core_libraries():
    absent = ["pyspark", "pandas", "scipy", "gensim", "boto3", "tqdm", "requests", "ahocorasick_rs", "pycrfsuite"]
    code = (
        "class Absent:\n"
        f"    def find_spec(name, *_):\n        if name in {absent}: raise ModuleNotFoundError(name, name=name)\n"
        "sys.meta_path.insert(0, Absent)\n"
        "from bioner import Tagger\nfrom bioner.formats import pubmed\n"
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
        (["ingest", "hdfs://cluster/x"], 2, "give a local or mounted path"),
        (["export", "--format", "jsonl", "--out", "x", "--annotator", "nobody"], 1, "there is no annotator nobody"),
        (["harmonise", "--from", "one"], 2, "two or more"),
    ],
)
def test_mistakes_are_named(bioner, tmp_path, arguments, status, cause):
    bioner("ingest", SAMPLE, "--store", tmp_path / "store")
    outcome = bioner(*arguments, "--store", tmp_path / "store")
    assert (outcome.status, cause in outcome.err) == (status, True)
    assert (tmp_path / "store/_SUCCESS").exists()


def test_show_prints_tagged_sentences(bioner, tmp_path):
    bioner("run", SAMPLE, "--store", tmp_path / "store")
    assert "chemical" in bioner("show", "--store", tmp_path / "store", "--sentences", 1).out.splitlines()[2]


def test_every_export_format_is_offered():
    assert set(FORMATS) == set(SUFFIXES)
