"""Users' models that start from the bundled one, or whose mentions nest."""

import json
import random
import subprocess
import sys

import pytest

from bioner import Tagger
from tests.support.records import pubtator, save

TEXTS = [
    "Aspirin provoked asthma in mice that lack COX-2, and in HeLa cells.",
    "Tumour necrosis factor (TNF) rose in patients with sepsis, and TNF fell with dexamethasone.",
    "We cut it with a hand saw today.",
]
TRAINING = "[training]\nepochs = 4\nbatch_tokens = 100\nlearning_rate = 0.01\ntemperature = 1.2\ntrain_on_dev = true\n"
CORPUS = '[[corpus]]\nname = "tools"\ntrain = "tools.txt"\n'


def tools(nested=False):
    draw, documents = random.Random(0), []
    for doc_id in range(100):
        tool = draw.choice(["knife", "hand saw", "axe"])
        text = draw.choice([f"We cut it with a {tool} today.", f"One {tool} broke."])
        inner = [("saw", "tool")] * (nested and tool == "hand saw")
        documents.append(pubtator(doc_id, text, "", (tool, "tool"), *inner))
    return "".join(documents)


@pytest.fixture
def train(bioner, tmp_path):
    def call(head, nested=False):
        save(tmp_path / "tools.txt", tools(nested))
        outcome = bioner("train", save(tmp_path / "recipe.toml", head + TRAINING + CORPUS), "--out", tmp_path / "model")
        assert outcome.status == 0, outcome.err
        return tmp_path / "model"

    return call


def rules_of(tagger_folder):
    return json.loads((tagger_folder / "settings.json").read_text())["rules"]


def test_a_new_type_leaves_the_built_in_ones_as_they_are_and_needs_no_gensim(train, monkeypatch):
    monkeypatch.setitem(sys.modules, "gensim.models", None)
    model = train('start_from = "bundled"\n')
    for heads in (None, "craft"):
        before, after = (Tagger.load(folder, heads=heads, precision="fp32").tag(TEXTS) for folder in (None, model))
        before, kept = (
            [found for own in each for found in own if found.entity_type != "tool"] for each in (before, after)
        )
        assert [found.mention for found in kept] == [found.mention for found in before] != []
        assert [found.confidence for found in kept] == pytest.approx([found.confidence for found in before], abs=1e-4)
    assert [(found.mention, found.entity_type) for found in Tagger.load(model).tag(TEXTS)[2]] == [("hand saw", "tool")]
    assert "abbreviations" in rules_of(model)


def test_training_imports_without_the_train_extra():
    hidden = "import sys; sys.modules.update(dict.fromkeys(['gensim', 'smart_open', 'pycrfsuite']))"
    subprocess.run([sys.executable, "-c", f"{hidden}; import bioner.training.run, bioner.training.neural"], check=True)


def test_the_other_types_and_the_rules_can_be_dropped(train):
    model = train('start_from = "bundled"\nkeep_types = false\nrules = []\n')
    assert (Tagger.load(model).entity_types, rules_of(model)) == (("tool",), [])


@pytest.mark.parametrize(
    ("option", "expected"), [("", ["hand saw", "saw"]), ("inner_mentions = false\n", ["hand saw"])]
)
def test_inner_mentions_are_found_too(train, option, expected):
    tagger = Tagger.load(train(f'start_from = "bundled"\nkeep_types = false\n{option}', nested=True))
    assert tagger.entity_types == ("tool",)
    assert [(found.mention, found.entity_type) for found in tagger.tag(TEXTS)[2]] == [
        (name, "tool") for name in expected
    ]


def test_a_missing_folder_named_bundled_is_an_error(bioner, tmp_path):
    save(tmp_path / "tools.txt", tools())
    recipe = save(tmp_path / "recipe.toml", f'start_from = "models/bundled"\n{CORPUS}')
    for command in (("train", recipe, "--out", tmp_path / "out"), ("tag", "--model", tmp_path / "bundled", "Aspirin")):
        outcome = bioner(*command)
        assert (outcome.status, "bundled: not a model folder" in outcome.err) == (1, True)
    assert "Aspirin" in bioner("tag", "--model", "bundled", "Aspirin").out
