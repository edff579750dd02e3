"""spark-submit [spark options] jobs/report.py [the arguments of `bioner report`]"""

import sys

from bioner.cli.main import main

sys.exit(main(["report", *sys.argv[1:]]))
