"""spark-submit [spark options] jobs/verify.py [the arguments of `bioner verify`]"""

import sys

from bioner.cli.main import main

sys.exit(main(["verify", *sys.argv[1:]]))
