"""spark-submit [spark options] jobs/evaluate.py [the arguments of `bioner evaluate`]"""

import sys

from bioner.cli.main import main

# Databricks takes even an exit with status 0 for a failure.
if status := main(["evaluate", *sys.argv[1:]]):
    sys.exit(status)
