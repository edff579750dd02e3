"""spark-submit [spark options] jobs/export.py [the arguments of `bioner export`]"""

import sys

from bioner.cli.main import main

sys.exit(main(["export", *sys.argv[1:]]))
