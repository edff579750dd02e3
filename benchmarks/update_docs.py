"""Put the tables that benchmarks printed into a page of the manual, each in place of the one that starts alike.

make bench | tee build/bench.md
python -m benchmarks.update_docs docs/speed.md build/bench.md
"""

import re
import sys
from pathlib import Path

# A table is known by its first heading, up to any comma.
_TABLE = re.compile(r"^\| ([^|,]*).*\n(?:\|.*\n)+", re.MULTILINE)

if __name__ == "__main__":
    page, *outputs = map(Path, sys.argv[1:])
    measured = {table[1]: table[0] for output in outputs for table in _TABLE.finditer(output.read_text())}
    page.write_text(_TABLE.sub(lambda table: measured.pop(table[1], table[0]), page.read_text()))
    if measured:
        sys.exit(f"{page} has no table that starts with: {'; '.join(measured)}")
