"""Train a model by a recipe. If it is interrupted, the same command resumes after the last finished epoch."""

import argparse

from bioner.cli.options import log_progress, on_disk
from bioner.interrupts import load_torch

HELP = "train a model by a recipe"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("recipe", type=on_disk, metavar="CONFIG.toml")
    parser.add_argument("--out", required=True, type=on_disk, metavar="DIR", help="the model folder to write")
    parser.add_argument("--device", default="cpu", help="cpu (default), cuda or cuda:N")
    parser.add_argument(
        "--score-on", choices=["test", "dev"], default="test", help="use dev while you are still choosing settings"
    )


def run(arguments: argparse.Namespace) -> int:
    from bioner.training.recipe import read_recipe

    recipe = read_recipe(arguments.recipe)
    load_torch()

    from bioner.training.run import train

    log_progress()
    for name, tally in train(recipe, arguments.out, arguments.device, arguments.score_on).items():
        by_type = ", ".join(f"{entity_type} {100 * counts.score.f1:.1f}" for entity_type, counts in tally.types.items())
        print(f"{name} {arguments.score_on}: F1 {100 * tally.micro().f1:.1f} ({by_type})")
    print(f"The model is in {arguments.out}")
    return 0
