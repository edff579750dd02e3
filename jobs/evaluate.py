"""spark-submit [spark options] jobs/evaluate.py [the arguments of `bioner evaluate`]"""

import sys

from bioner.cli.main import main

sys.exit(main(["evaluate", *sys.argv[1:]]))
