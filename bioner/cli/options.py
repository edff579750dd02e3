"""Argument types and set-up that several commands share."""

import argparse
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bioner.engine.interface import Engine
    from bioner.io.addresses import S3Options
    from bioner.store.layout import Store
    from bioner.store.writer import Writer


def positive_integer(value: str) -> int:
    if not value.isdecimal() or int(value) < 1:
        raise argparse.ArgumentTypeError(f"{value!r} is not a whole number of 1 or more")
    return int(value)


def log_progress() -> None:
    """Show bioner's own progress messages on standard error, and not those of its libraries."""
    logger = logging.getLogger("bioner")
    logger.handlers = [logging.StreamHandler()]
    logger.setLevel(logging.INFO)


def proportion(value: str) -> float:
    try:
        if 0 <= float(value) <= 1:
            return float(value)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{value!r} is not a number from 0 to 1")


def assignment(value: str) -> tuple[str, str]:
    name, equals, assigned = value.partition("=")
    if not (name and equals):
        raise argparse.ArgumentTypeError(f"{value!r} has no = between its two parts")
    return name, assigned


def typed_file(value: str) -> tuple[str, Path]:
    entity_type, file = assignment(value)
    return entity_type, Path(file).expanduser()


def comma_separated(value: str) -> list[str]:
    return [item.strip() for item in value.split(",") if item.strip()]


def add_store_options(parser: argparse.ArgumentParser, required: bool = True, on_spark: bool = True) -> None:
    parser.add_argument("--store", required=required, help="a folder, or s3://BUCKET/PREFIX")
    parser.add_argument("--s3-endpoint", metavar="URL", help="a server other than AWS")
    if on_spark:
        parser.add_argument("--cores", type=positive_integer, metavar="N", help="for the embedded Spark (default: all)")


def add_s3_input_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--unsigned", action="store_true", help="read s3:// inputs without credentials")
    parser.add_argument("--input-s3-endpoint", metavar="URL", help="for the inputs, if not the store's endpoint")


def s3_input_options(arguments: argparse.Namespace) -> "S3Options":
    from bioner.io.addresses import S3Options

    return S3Options(arguments.input_s3_endpoint or arguments.s3_endpoint, arguments.unsigned)


def add_label_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--label",
        type=assignment,
        action="extend",
        nargs="+",
        default=[],
        metavar="LABEL=TYPE",
        help="map a label of the files to an entity type; LABEL= leaves it out",
    )


def store_of(arguments: argparse.Namespace) -> "Store":
    from bioner.io.addresses import S3Options, absolute
    from bioner.store.layout import Store

    return Store(absolute(arguments.store), S3Options(arguments.s3_endpoint))


@contextmanager
def open_writer(arguments: argparse.Namespace, create: bool = False) -> Iterator["Writer"]:
    from bioner.spark.engine import SparkEngine
    from bioner.store.writer import writing

    store = store_of(arguments)
    engine = SparkEngine(arguments.command, store, arguments.cores)
    # Spark stops before the lock is given up, so that no task of this run writes into the next one's store.
    with writing(store, engine, arguments.command, create) as writer, engine:
        yield writer


@contextmanager
def open_reader(arguments: argparse.Namespace) -> Iterator[tuple["Store", "Engine"]]:
    from bioner.spark.engine import SparkEngine
    from bioner.store.writer import reading

    with reading(store_of(arguments)) as store, SparkEngine(arguments.command, store, arguments.cores) as engine:
        yield store, engine
