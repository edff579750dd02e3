"""spark-submit [spark options] jobs/import.py [the arguments of `bioner import`]"""

import sys

from bioner.cli.main import main

sys.exit(main(["import", *sys.argv[1:]]))
