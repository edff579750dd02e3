"""spark-submit [spark options] jobs/run.py [the arguments of `bioner run`]"""

import sys

from bioner.cli.main import main

sys.exit(main(["run", *sys.argv[1:]]))
