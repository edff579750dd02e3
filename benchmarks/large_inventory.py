"""The driver's memory for a daily update from a PMC bucket of eight million articles, on a loopback S3 server."""

import gzip
import json
import logging
import os
from contextlib import nullcontext
from functools import partial
from pathlib import Path

import boto3
import numpy as np
import pyarrow as pa
from moto.server import ThreadedMotoServer

from benchmarks.processes import bioner, last_summary
from benchmarks.tables import print_table
from bioner.engine.in_process import InProcessEngine
from bioner.ingest.pmc_inventory import read_inventory
from bioner.io.folder import Folder
from bioner.io.s3 import S3Files
from bioner.store import layout
from bioner.store.ledger import LEDGER, READER_VERSION
from bioner.store.transaction import transaction
from bioner.tables import with_all_columns, with_columns

ARTICLES, NEW, PARTS = 8_000_000, 200, 8
_REPORTS = "inventory-reports/pmc/metadata"


def inventory(work: Path) -> None:
    """The ledger is written as if all but the newest articles had been read."""
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    endpoint = "http://{}:{}".format(*server.get_host_and_port())
    os.environ.update(
        AWS_ACCESS_KEY_ID="none",
        AWS_SECRET_ACCESS_KEY="none",
        AWS_DEFAULT_REGION="us-east-1",
        AWS_EC2_METADATA_DISABLED="true",
        AWS_ENDPOINT_URL=endpoint,
    )
    _fill_bucket(endpoint)
    read = read_inventory(S3Files(endpoint, unsigned=False), "s3://pmc", ())[NEW:]
    ones = np.ones(len(read), np.int8)
    read = with_columns(read, skipped=pa.array(ones == 0), generation=ones, reader_version=ones * READER_VERSION)
    with transaction(
        Folder(str(work / "store")), "ingest", partial(nullcontext, InProcessEngine()), create=True
    ) as change:
        change.put(change.staging().write_table(layout.LEDGER, with_all_columns(read, LEDGER)))
    del read
    run = bioner("ingest", "s3://pmc", "--store", work / "store", "--input-s3-endpoint", endpoint)
    server.stop()
    files = last_summary(work / "store")["ingest"]["files"]
    assert (files["found"], files["read"]) == (ARTICLES, NEW)
    rows = [[f"{NEW} new articles", f"{run.seconds:.0f}", f"{run.driver_mb:,.0f}", f"{run.java_mb:,.0f}"]]
    print_table([f"An inventory of {ARTICLES:,} articles", "Seconds", "Peak MB: driver", "JVM"], rows)


def _fill_bucket(endpoint: str) -> None:
    client = boto3.client("s3", endpoint_url=endpoint)
    client.create_bucket(Bucket="pmc")
    put = partial(client.put_object, Bucket="pmc")
    for part in range(PARTS):
        numbers = range(1 + part, ARTICLES + 1, PARTS)
        rows = "".join(
            f'"pmc","metadata/PMC{one}.1.json","2026-01-01T00:00:00.000Z","{one**5 % 2**128:032x}"\n' for one in numbers
        )
        put(Key=f"{_REPORTS}/data/{part}.csv.gz", Body=gzip.compress(rows.encode(), 1))
    parts = [{"key": f"{_REPORTS}/data/{part}.csv.gz"} for part in range(PARTS)]
    put(Key=f"{_REPORTS}/2026-01-01T01-00Z/manifest.json", Body=json.dumps({"files": parts}))
    for number in range(1, NEW + 1):
        name = f"PMC{number}.1"
        put(
            Key=f"metadata/{name}.json",
            Body=json.dumps({"license_code": "CC0", "xml_url": f"s3://pmc/{name}/{name}.xml"}),
        )
        front = f'<front><article-meta><article-id pub-id-type="pmc">{number}</article-id></article-meta></front>'
        put(Key=f"{name}/{name}.xml", Body=f"<article>{front}<body><p>It works.</p></body></article>")
