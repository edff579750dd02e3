"""spark-submit [spark options] jobs/export.py [the arguments of `bioner export`]"""

import sys

from bioner.cli.main import main

# Databricks takes even an exit with status 0 for a failure.
if status := main(["export", *sys.argv[1:]]):
    sys.exit(status)
