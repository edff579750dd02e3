"""What the benchmarks of speed run on. Each thing is made once, under build/bench."""

import gzip
import itertools
import json
import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from bioner.formats.documents import pubmed

CHECKOUT = Path(__file__).resolve().parents[1]
WORK = Path("build/bench").resolve()
RELEASE, RELEASE_COMMIT = "0.2.0", "85ff876"
RECORDS, FILES = 120_000, 4
TAGGED_ABSTRACTS = 12_000
_ARTICLE_ID = re.compile(rb'(<article-id pub-id-type="(?:pmc|pmcid|pmid|doi)">[^<]*)')


def made(name: str, make: Callable[[Path], object]) -> Path:
    """The folder of this name, which `make` fills unless an earlier call did."""
    if not (WORK / name).exists():
        unfinished = WORK / f"{name}.unfinished"
        shutil.rmtree(unfinished, ignore_errors=True)
        unfinished.mkdir(parents=True)
        make(unfinished)
        unfinished.rename(WORK / name)
    return WORK / name


def release() -> Path:
    """The source of the last release, from git."""
    archive = ["git", "-C", CHECKOUT, "archive", RELEASE_COMMIT, "bioner"]
    return made(
        RELEASE, lambda out: subprocess.run(["tar", "-xC", out], input=subprocess.check_output(archive), check=True)
    )


def baseline(data: Path, name: str, files: int, records: int) -> list[Path]:
    """So many PubMed files of so many records each."""
    command = [sys.executable, data.parent / "tools/make_baseline.py", "--files", str(files), "--records", str(records)]
    return sorted(made(name, lambda out: subprocess.run([*command, out], check=True)).iterdir())


def large_baseline(data: Path) -> list[Path]:
    return baseline(data, "large", FILES, RECORDS // FILES)


def texts_file(data: Path) -> Path:
    """Distinct abstracts, as a JSON list."""

    def write(out: Path) -> None:
        with gzip.open(large_baseline(data)[0]) as stream:
            texts = [document.text for document in itertools.islice(pubmed.read(stream), TAGGED_ABSTRACTS)]
        (out / "texts.json").write_text(json.dumps(texts))

    return made("texts", write) / "texts.json"


def articles(data: Path, count: int) -> list[Path]:
    """A folder of real PMC articles with their tables. When they run out, they come again under other ids."""

    def write(out: Path) -> None:
        paths = sorted(
            [*data.glob("pmc/efetch/PMC*.xml.gz"), *data.glob("pmc/nxml/*.gz"), *data.glob("pmc/publisher/*.gz")]
        )
        for number, path in zip(range(count), itertools.cycle(paths)):
            xml = _ARTICLE_ID.sub(rb"\g<1>%d" % (number // len(paths)), gzip.decompress(path.read_bytes()))
            (out / f"{number}.xml").write_bytes(xml)

    return [made(f"articles-{count}", write)]
