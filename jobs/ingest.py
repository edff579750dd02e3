"""spark-submit [spark options] jobs/ingest.py [the arguments of `bioner ingest`]"""

import sys

from bioner.cli.main import main

sys.exit(main(["ingest", *sys.argv[1:]]))
