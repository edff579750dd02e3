"""Time every command, export format and Python entry point, on small and large inputs of abstracts and of full texts.

Each step is a new process, and its time includes starting Python. A store's tasks run in that process, as starting
Spark would add the same few seconds to most rows and hide the rest. Only `tag_dataframe` starts Spark.
"""

import argparse
import hashlib
import json
import shutil
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from benchmarks.harmonisation import LEXICONS
from benchmarks.inputs import WORK, articles, baseline
from benchmarks.processes import Measured
from benchmarks.speed import compile_loops, plain
from benchmarks.tables import print_table
from bioner import Store
from bioner.formats.table import EXPORT_FORMATS

INPUTS: dict[str, Callable[[Path], list[Path]]] = {
    "300 abstracts": lambda data: baseline(data, "tiny", 1, 300),
    "12,000 abstracts": lambda data: baseline(data, "small", 1, 12_000),
    "10 articles": lambda data: articles(data, 10),
    "300 articles": lambda data: articles(data, 300),
}
# Fine-tunes the bundled model on its own exported mentions.
RECIPE = """
start_from = "bundled"
training = { epochs = 1 }
corpus = [{ name = "exported", unsplit = FILES }]
"""


def bioner(*arguments: object, stdin: Path = Path("/dev/null")) -> Measured:
    with stdin.open() as lines:
        return plain("command", *arguments, stdin=lines)


def steps(files: list[Path], work: Path) -> Iterator[tuple[str, Callable[[], Measured]]]:
    """Later steps use what earlier ones wrote."""
    store, lines = work / "store", work / "texts.txt"

    def on_store(*arguments: object) -> Callable[[], Measured]:
        return partial(bioner, *arguments, "--store", store)

    yield "`ingest`", partial(bioner, "ingest", *files, "--store", work / "ingested")
    yield "`run`", on_store("run", *files)
    yield "`run`, nothing new", on_store("run", *files)
    yield "`annotate --heads`", on_store("annotate", "--heads", "craft", "--annotator", "second")
    lexicons = [f"{name}=build/lexicons/{file}" for name, file in LEXICONS.items()]
    yield "`annotate --lexicon`, five of them", on_store("annotate", "--lexicon", *lexicons)
    yield "`harmonise`, three sets", on_store("harmonise", "--from", "bioner,dictionary,second")
    for name in ("parquet", "delta", *EXPORT_FORMATS):
        yield f"`export --format {name}`", on_store("export", "--format", name, "--out", work / name)
    gold = sorted((work / "jsonl").glob("*.jsonl"))
    yield "`import`, JSON Lines", on_store("import", *gold, "--annotator", "imported")
    yield "`evaluate --against`", on_store("evaluate", "--annotator", "second", "--against", "bioner")
    yield "`evaluate --gold`, all documents", on_store("evaluate", "--annotator", "second", "--gold", *gold)
    yield "`report`, five sets", on_store("report", "--out", work / "report.html")
    yield "`verify`", on_store("verify")
    yield "`status`", on_store("status")
    yield "`show`", on_store("show")
    texts = Store(store).documents().to_table(["text"])["text"].to_pylist()
    lines.write_text("\n".join(" ".join(text.split()) for text in texts))
    yield "`tag`", partial(bioner, "tag", stdin=lines)
    yield "`Tagger.tag`", partial(plain, "tagger", lines)
    yield "`Store`, reading two tables", partial(plain, "read_store", store)
    yield "`tag_dataframe`", partial(plain, "dataframe", store)
    yield "`embed`, one pass", partial(bioner, "embed", store, "--out", work / "vectors.bin", "--epochs", 1)
    (work / "recipe.toml").write_text(RECIPE.replace("FILES", json.dumps(list(map(str, gold)))))
    yield "`train`, one epoch", partial(bioner, "train", work / "recipe.toml", "--out", work / "model")
    if all(file.name.startswith("pubmed") for file in files):
        with local_pubmed(files, work / "server") as url:
            yield (
                "`download pubmed`, from a local server",
                partial(bioner, "download", "pubmed", "--url", url, "--out", work / "mirror"),
            )


class _QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


@contextmanager
def local_pubmed(files: list[Path], folder: Path) -> Iterator[str]:
    """The address of a server on this machine that offers these files as NLM does."""
    for name in ("baseline", "updatefiles"):
        (folder / name).mkdir(parents=True)
    for file in files:
        (folder / "baseline" / file.name).symlink_to(file)
        (folder / "baseline" / f"{file.name}.md5").write_text(hashlib.md5(file.read_bytes()).hexdigest())
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_QuietHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def column(name: str, files: list[Path]) -> dict[str, str]:
    work, cells = WORK / "commands" / name.replace(" ", "-").replace(",", ""), {}
    shutil.rmtree(work, ignore_errors=True)
    work.mkdir(parents=True)
    for label, step in steps(files, work):
        run = step()
        cells[label] = f"{run.processor_seconds:.1f} s, {max(run.driver_mb, run.java_mb, run.worker_mb):,.0f} MB"
        print(f"{name}: {label}: {cells[label]}", file=sys.stderr, flush=True)
    return cells


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=list(INPUTS), default=list(INPUTS))
    arguments = parser.parse_args()
    compile_loops()
    inputs = [INPUTS[name](arguments.data) for name in arguments.only]
    with ThreadPoolExecutor(2) as pool:  # which changes processor time little
        columns = dict(zip(arguments.only, pool.map(column, arguments.only, inputs), strict=True))
    labels = max(columns.values(), key=len)
    print_table(
        ["Command, processor time and peak memory", *columns],
        [[label, *(own.get(label, "") for own in columns.values())] for label in labels],
    )
