"""spark-submit [spark options] jobs/harmonise.py [the arguments of `bioner harmonise`]"""

import sys

from bioner.cli.main import main

# Databricks takes even an exit with status 0 for a failure.
if status := main(["harmonise", *sys.argv[1:]]):
    sys.exit(status)
