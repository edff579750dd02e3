"""spark-submit [spark options] jobs/import.py [the arguments of `bioner import`]"""

import sys

from bioner.cli.main import main

# Databricks takes even an exit with status 0 for a failure.
if status := main(["import", *sys.argv[1:]]):
    sys.exit(status)
