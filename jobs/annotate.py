"""spark-submit [spark options] jobs/annotate.py [the arguments of `bioner annotate`]"""

import sys

from bioner.cli.main import main

# Databricks takes even an exit with status 0 for a failure.
if status := main(["annotate", *sys.argv[1:]]):
    sys.exit(status)
