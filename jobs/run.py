"""spark-submit [spark options] jobs/run.py [the arguments of `bioner run`]"""

import sys

from bioner.cli.main import main

# Databricks takes even an exit with status 0 for a failure.
if status := main(["run", *sys.argv[1:]]):
    sys.exit(status)
