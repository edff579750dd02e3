"""spark-submit [spark options] jobs/harmonise.py [the arguments of `bioner harmonise`]"""

import sys

from bioner.cli.main import main

sys.exit(main(["harmonise", *sys.argv[1:]]))
