"""spark-submit [spark options] jobs/ingest.py [the arguments of `bioner ingest`]"""

import sys

from bioner.cli.main import main

# Databricks takes even an exit with status 0 for a failure.
if status := main(["ingest", *sys.argv[1:]]):
    sys.exit(status)
