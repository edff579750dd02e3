"""Argument types and options that several commands share."""

import argparse
import logging
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from bioner.api.store import Store

# Options that are not those of a method of `Store`.
_NOT_PASSED_ON = ("command", "run", "config", "store", "cores", "s3_endpoint", "json")


def positive_integer(value: str) -> int:
    if not value.isdecimal() or int(value) < 1:
        raise argparse.ArgumentTypeError(f"{value!r} is not a whole number of 1 or more")
    return int(value)


def on_disk(value: str) -> Path:
    from bioner.io.addresses import local_path

    return local_path(value)


def log_progress() -> None:
    """Show bioner's own progress messages on standard error, and not those of its libraries."""
    logger = logging.getLogger("bioner")
    logger.handlers = [logging.StreamHandler()]
    logger.setLevel(logging.INFO)


def assignment(value: str) -> tuple[str, str]:
    name, equals, assigned = value.partition("=")
    if not (name and equals):
        raise argparse.ArgumentTypeError(f"{value!r} has no = between its two parts")
    return name, assigned


def comma_separated(value: str) -> list[str]:
    return [item.strip() for item in value.split(",") if item.strip()]


def add_store_options(parser: argparse.ArgumentParser, required: bool = True, on_spark: bool = True) -> None:
    parser.add_argument("--store", required=required, help="a folder, or s3://BUCKET/PREFIX")
    parser.add_argument("--s3-endpoint", metavar="URL", help="a server other than AWS")
    if on_spark:
        parser.add_argument("--cores", type=positive_integer, metavar="N", help="for the embedded Spark (default: all)")


def add_s3_input_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--unsigned", action="store_true", default=None, help="read s3:// inputs without credentials")
    parser.add_argument("--input-s3-endpoint", metavar="URL", help="for the inputs, if not the store's endpoint")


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
    _keep_pandas_out()
    from bioner.api.store import Store

    return Store(arguments.store, cores=getattr(arguments, "cores", None), s3_endpoint=arguments.s3_endpoint)


class _WithoutPandas:
    def find_spec(self, name: str, *_: Any) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name=name)


def _keep_pandas_out() -> None:
    """Arrow imports pandas for its first array, which is a third of a run with nothing new. It tries only once."""
    import pyarrow

    sys.meta_path.insert(0, finder := _WithoutPandas())
    pyarrow.array([])
    sys.meta_path.remove(finder)


def keywords_of(arguments: argparse.Namespace, *but: str) -> dict[str, Any]:
    """A command's options have the names of its method's keywords."""
    return {name: value for name, value in vars(arguments).items() if name not in (*_NOT_PASSED_ON, *but)}
