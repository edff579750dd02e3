"""spark-submit [spark options] jobs/annotate.py [the arguments of `bioner annotate`]"""

import sys

from bioner.cli.main import main

sys.exit(main(["annotate", *sys.argv[1:]]))
