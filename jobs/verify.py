"""spark-submit [spark options] jobs/verify.py [the arguments of `bioner verify`]"""

import sys

from bioner.cli.main import main

# Databricks takes even an exit with status 0 for a failure.
if status := main(["verify", *sys.argv[1:]]):
    sys.exit(status)
