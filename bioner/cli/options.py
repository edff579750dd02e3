"""Argument types and set-up that several commands share."""

import argparse
import logging


def positive_integer(value: str) -> int:
    if not value.isdecimal() or int(value) < 1:
        raise argparse.ArgumentTypeError(f"{value!r} is not a whole number of 1 or more")
    return int(value)


def log_progress() -> None:
    """Show bioner's own progress messages on standard error, and not those of its libraries."""
    logger = logging.getLogger("bioner")
    logger.handlers = [logging.StreamHandler()]
    logger.setLevel(logging.INFO)
