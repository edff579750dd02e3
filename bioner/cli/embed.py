"""Train word vectors for `bioner train`, and write them in word2vec's binary format."""

import argparse

from bioner.cli.options import log_progress, on_disk, positive_integer

HELP = "train word vectors on a store or on text files"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "inputs", nargs="+", type=on_disk, metavar="INPUT", help="a store, a text file or a folder of them"
    )
    parser.add_argument("--out", required=True, type=on_disk, metavar="FILE.bin")
    parser.add_argument("--exclude-ids", type=on_disk, metavar="FILE", help="documents to leave out, one id a line")
    parser.add_argument("--method", choices=["word2vec", "fasttext"], help="default: word2vec")
    for name, meaning in [
        ("--dimensions", "length of a vector (128)"),
        ("--window", "words of context on each side (4)"),
        ("--min-count", "rarer words get no vector (3)"),
        ("--epochs", "passes over the text (6)"),
        ("--workers", "threads (every core); only one thread gives repeatable vectors"),
        ("--seed", "of the random numbers (1)"),
    ]:
        parser.add_argument(name, type=positive_integer, metavar="N", help=meaning)


def run(arguments: argparse.Namespace) -> int:
    from bioner.formats.id_lists import read_ids
    from bioner.training.embeddings import EmbeddingSettings, train_vectors
    from bioner.training.unlabelled import read_unlabelled

    log_progress()
    given = {name: value for name in EmbeddingSettings.__annotations__ if (value := getattr(arguments, name))}
    excluded = read_ids(arguments.exclude_ids) if arguments.exclude_ids else ()
    count = train_vectors(read_unlabelled(arguments.inputs, excluded), arguments.out, EmbeddingSettings(**given))
    print(f"{count:,} word vectors are in {arguments.out}")
    return 0
