"""spark-submit [spark options] jobs/report.py [the arguments of `bioner report`]"""

import sys

from bioner.cli.main import main

# Databricks takes even an exit with status 0 for a failure.
if status := main(["report", *sys.argv[1:]]):
    sys.exit(status)
