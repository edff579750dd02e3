"""Inputs and stores on S3, against moto's server and SeaweedFS."""

import csv
import gzip
import hashlib
import io
import itertools
import json
import os
import shutil
import threading
import uuid
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import boto3
import pytest
from botocore.exceptions import BotoCoreError, ClientError, ResponseStreamingError
from deltalake import DeltaTable
from moto.server import DomainDispatcherApplication, create_backend_app
from werkzeug import Request, Response
from werkzeug.serving import make_server

from bioner import Store
from bioner.errors import BionerError, UsageError
from bioner.io import lease
from bioner.io.folder import concurrently
from bioner.io.s3 import S3Files, connection_settings
from tests.support.commands import CHECKOUT, command, unavailable
from tests.support.records import article, deletion, jats, pubmed, save
from tests.support.servers import free_port, running, wait_until
from tests.support.stores import assert_holds, in_process, mentions, query, run, texts


def demanding_content_md5(application):
    """As older MinIO and others refuse to delete many objects at once with only the checksum that boto3 now sends."""

    @Request.application
    def checked(request):
        if request.method == "POST" and "delete" in request.args and "Content-MD5" not in request.headers:
            message = "Missing required header for this request: Content-Md5."
            return Response(f"<Error><Code>MissingContentMD5</Code><Message>{message}</Message></Error>", 400)
        return application

    return checked


@pytest.fixture(scope="module", params=["moto", "seaweedfs"])
def endpoint(request, tmp_path_factory):
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    if request.param == "moto":
        moto = demanding_content_md5(DomainDispatcherApplication(create_backend_app))
        server = make_server("127.0.0.1", port, moto, threaded=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield url
        server.shutdown()
        return
    if not shutil.which("weed"):
        unavailable("SeaweedFS is not installed")
    folder = tmp_path_factory.mktemp("seaweedfs")
    identities = [
        {"name": "anonymous", "actions": ["Read", "List"]},
        {"name": "tester", "credentials": [{"accessKey": "testing", "secretKey": "testing"}], "actions": ["Admin"]},
    ]
    ports = [f"-{part}.port{kind}={free_port()}" for part in ("master", "volume", "filer") for kind in ("", ".grpc")]
    command = [
        *("weed", "server", "-s3", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", f"-dir={folder}", *ports),
        *(f"-s3.port={port}", f"-s3.port.grpc={free_port()}", "-s3.port.iceberg=0", "-master.telemetry=false"),
        *("-s3.ip.bind=127.0.0.1", f"-s3.localSocket={folder}/s3.sock", f"-filer.localSocket={folder}/filer.sock"),
        *("-volume.max=500", "-master.volumeSizeLimitMB=16", "-volume.minFreeSpace=0"),
        f"-s3.config={save(folder / 's3.json', json.dumps({'identities': identities}))}",
    ]
    with running(command, folder / "log", cwd=folder):
        wait_until(lambda: accepts_writes(url))
        yield url


def accepts_writes(url):
    with suppress(BotoCoreError, ClientError):
        return Bucket(url).put("probe", "ready")


class Bucket:
    def __init__(self, endpoint):
        self.client, self.name = boto3.client("s3", endpoint_url=endpoint), f"b{uuid.uuid4().hex}"
        self.client.create_bucket(Bucket=self.name)
        self.url, self.options = f"s3://{self.name}", {"input_s3_endpoint": endpoint}
        self.store = Store(f"{self.url}/my store", s3_endpoint=endpoint)

    def put(self, key, content):
        return self.client.put_object(Bucket=self.name, Key=key, Body=content, ACL="public-read")["ETag"]

    def copy_of_store(self, folder):
        shutil.rmtree(folder, ignore_errors=True)
        for item in self.client.list_objects_v2(Bucket=self.name, Prefix="my store/")["Contents"]:
            content = self.client.get_object(Bucket=self.name, Key=item["Key"])["Body"].read()
            save(folder / item["Key"].removeprefix("my store/"), content)
        return folder


@pytest.fixture
def bucket(endpoint):
    return Bucket(endpoint)


def test_a_store_is_built_and_updated(bucket, tmp_path):
    bucket.put(
        "in/pubmed26n0001.xml.gz", gzip.compress(pubmed(article(1, "AB"), article(2, "CD"), article(3, "EF")).encode())
    )
    bucket.put("in-other/stray.xml", pubmed(article(9, "ZZ")))
    run(bucket.store, f"{bucket.url}/in/", **bucket.options)
    bucket.put("in/pubmed26n0002.xml", pubmed(article(1, "AB"), article(2, "new XY"), deletion(3)))
    summary = run(bucket.store, f"{bucket.url}/in/pubmed*", **bucket.options)
    assert (summary["ingest"]["files"]["already_in"], summary["annotate"]["documents"]) == (1, 1)
    assert_holds(bucket.copy_of_store(tmp_path / "copy"), {"1": "AB", "2": "new XY"})


@pytest.mark.parametrize("endpoint", ["moto"], indirect=True)
def test_deleting_works_on_a_server_that_demands_content_md5(bucket, tmp_path):
    with pytest.raises(ClientError, match="MissingContentMD5"):
        bucket.client.delete_objects(Bucket=bucket.name, Delete={"Objects": [{"Key": "any"}]})
    for number, title in enumerate(["AB", "CD"], 1):
        bucket.put(f"in/pubmed26n000{number}.xml", pubmed(article(1, title)))
        run(bucket.store, f"{bucket.url}/in")
    copy = bucket.copy_of_store(tmp_path / "copy")
    assert (texts(copy), list(copy.glob("_staging/**/*"))) == ([("1", "CD")], [])


@pytest.mark.parametrize("endpoint", ["moto"], indirect=True)
def test_spark_workers_read_and_write_s3_themselves(bucket, endpoint, tmp_path):
    bucket.put("in/a.xml", pubmed(article(1, "Aspirin can provoke asthma.")))
    done = command(
        "bioner", "run", f"{bucket.url}/in", "--store", bucket.store.path, "--s3-endpoint", endpoint, "--cores", 1
    )
    assert done.returncode == 0, done.stderr
    assert mentions(bucket.copy_of_store(tmp_path / "copy"), "bioner") == [
        ("1", 0, 7, "Aspirin"),
        ("1", 20, 26, "asthma"),
    ]


def test_a_listing_goes_past_a_thousand_keys(bucket, tmp_path):
    concurrently(lambda number: bucket.put(f"in/{number}.xml", pubmed(article(number, "AB"))), range(1, 1011))
    run(tmp_path / "store", f"{bucket.url}/in", **bucket.options)
    assert_holds(tmp_path / "store", {str(number): "AB" for number in range(1, 1011)})


def test_unsigned_access_needs_no_credentials(bucket, endpoint, monkeypatch, tmp_path):
    bucket.put("a.xml", "content")
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.delenv(name)
    assert S3Files(endpoint, unsigned=True).read(f"{bucket.url}/a.xml") == b"content"
    with pytest.raises(OSError, match="--unsigned"):
        S3Files(endpoint, unsigned=False).read(f"{bucket.url}/a.xml")


def test_a_body_that_breaks_off_is_fetched_on_unless_the_object_has_changed(bucket, endpoint):
    content, files = os.urandom(3 << 20), S3Files(endpoint, unsigned=False)
    bucket.put("large", content)

    def broken(size):
        raise ResponseStreamingError(error="connection reset")

    with files.open(f"{bucket.url}/large") as stream:
        start = stream.read(1 << 20)
        stream.raw._body.read = broken
        assert start + stream.read() == content
    with files.open(f"{bucket.url}/large") as stream:
        stream.read(1 << 20)
        stream.raw._body.read = broken
        bucket.put("large", content[::-1])
        with pytest.raises(OSError, match="PreconditionFailed"):
            stream.read()


class CuttingProxy(BaseHTTPRequestHandler):
    """Serves one object, and hangs up half way through two answers of every three."""

    def do_GET(self):
        content, (first, last) = self.server.content, self.headers.get("Range", "bytes=0-")[6:].split("-")
        start = int(first) if first else len(content) - int(last)
        self.send_response(206)
        for name, value in {
            "ETag": '"1"',
            "Content-Length": len(content) - start,
            "Content-Range": f"bytes {start}-{len(content) - 1}/{len(content)}",
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content[start : len(content) if next(self.server.is_whole) else (start + len(content)) // 2])

    def log_message(self, *arguments):
        pass


def test_a_connection_that_really_breaks_in_mid_body_is_retried():
    with ThreadingHTTPServer(("127.0.0.1", 0), CuttingProxy) as server:
        server.content, server.is_whole = os.urandom(3 << 20), itertools.cycle([False, False, True])
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        files = S3Files(f"http://127.0.0.1:{server.server_port}", unsigned=False)
        assert files.read("s3://bucket/large") == server.content
        assert files.tail("s3://bucket/large", 1000) == server.content[-1000:]
        server.shutdown()


def test_delta_tables_and_datasets_on_s3(bucket, endpoint):
    for number, title in enumerate(["AB", "CD and EF"], 1):
        bucket.put(f"in/pubmed26n000{number}.xml", pubmed(article(1, title), article(number + 1, "none")))
        run(bucket.store, f"{bucket.url}/in")
        with in_process():
            bucket.store.export("caps", format="delta", out=f"{bucket.url}/lake")
    table = DeltaTable(f"{bucket.url}/lake/mentions", storage_options=connection_settings(endpoint))
    assert (table.version(), sorted(table.to_pyarrow_dataset().to_table()["mention"].to_pylist())) == (1, ["CD", "EF"])
    assert bucket.store.mentions("caps").to_table()["mention"].to_pylist() == ["CD", "EF"]


@pytest.mark.parametrize("endpoint", ["moto"], indirect=True)
def test_s3a_follows_sparks_endpoint(bucket, endpoint, tmp_path):
    bucket.put("in/a.xml", pubmed(article(1, "AB")))
    settings = [
        f"spark.hadoop.fs.s3a.endpoint={endpoint.removeprefix('http://')}",
        "spark.hadoop.fs.s3a.connection.ssl.enabled=false",
    ]
    options = [
        "--properties-file",
        CHECKOUT / "conf/local.conf",
        *(part for own in settings for part in ("--conf", own)),
    ]
    done = command(
        "spark-submit",
        *options,
        CHECKOUT / "jobs/ingest.py",
        f"s3a://{bucket.name}/in",
        "--store",
        f"s3a://{bucket.name}/my store",
    )
    assert done.returncode == 0, done.stderr
    assert texts(bucket.copy_of_store(tmp_path / "copy")) == [("1", "AB")]


def test_one_writer_at_a_time(bucket, endpoint, monkeypatch):
    monkeypatch.setattr(lease, "LEASE_SECONDS", 3.0)
    files, path = S3Files(endpoint, unsigned=False), f"{bucket.url}/_lock"
    with files.lock(path), pytest.raises(BionerError, match="another bioner"), files.lock(path):
        pass
    bucket.put("_lock", "left by a writer that died")
    with files.lock(path) as held:
        held.confirm()
        bucket.put("_lock", "taken over")
        with pytest.raises(BionerError, match="took over"):
            held.confirm()


def test_a_server_that_ignores_conditional_writes_is_refused(bucket, monkeypatch):
    call = S3Files.call

    def unconditional(self, method, path, IfMatch=None, IfNoneMatch=None, **arguments):
        return call(self, method, path, **arguments)

    monkeypatch.setattr(S3Files, "call", unconditional)
    bucket.put("in/a.xml", pubmed(article(1, "AB")))
    with pytest.raises(BionerError, match="ignores conditional writes"):
        run(bucket.store, f"{bucket.url}/in")
    assert "Contents" not in bucket.client.list_objects_v2(Bucket=bucket.name, Prefix="my store/")


def test_a_writer_that_has_lost_its_lease_publishes_nothing(bucket, monkeypatch, tmp_path):
    bucket.put("in/pubmed26n0001.xml", pubmed(article(1, "AB")))
    run(bucket.store, f"{bucket.url}/in")
    bucket.put("in/pubmed26n0002.xml", pubmed(article(1, "CD")))
    monkeypatch.setattr("bioner.api.store.update_concepts", lambda change: bucket.put("my store/_lock", "taken over"))
    with pytest.raises(BionerError, match="took over"):
        run(bucket.store, f"{bucket.url}/in")
    assert_holds(bucket.copy_of_store(tmp_path / "copy"), {"1": "AB"})


def publish(bucket, day, articles):
    """`articles` maps a name such as PMC1.2 to its prose, its licence and any flags that are true."""
    rows = io.StringIO()
    for name, (prose, licence, *flags) in articles.items():
        xml = jats(f"<p>{prose}</p>", pmc=name.partition(".")[0]).encode()
        bucket.put(f"{name}/{name}.xml", xml)
        address = f"{bucket.url}/{name}/{name}.xml?md5={hashlib.md5(xml).hexdigest()}"
        etag = bucket.put(
            f"metadata/{name}.json",
            json.dumps({"license_code": licence, "xml_url": address} | dict.fromkeys(flags, True)),
        )
        csv.writer(rows, quoting=csv.QUOTE_ALL).writerow([bucket.name, f"metadata/{name}.json", day, etag.strip('"')])
    reports = f"inventory-reports/{bucket.name}/metadata"
    bucket.put(f"{reports}/data/{day}.csv.gz", gzip.compress(rows.getvalue().encode()))
    bucket.put(
        f"{reports}/{day}T01-00Z/manifest.json", json.dumps({"files": [{"key": f"{reports}/data/{day}.csv.gz"}]})
    )


def test_the_pmc_bucket_is_followed_by_its_inventory(bucket, tmp_path):
    store, options = tmp_path / "store", bucket.options | {"license": ["cc-by", "CC0"]}
    articles = {"PMC1.1": ("AA", "CC BY"), "PMC1.2": ("BB", "CC BY"), "PMC2.1": ("CC", "CC0"), "PMC3.1": ("DD", "TDM")}
    articles |= {"PMC4.1": ("EE", "CC BY"), "PMC5.1": ("FF", "CC BY"), "PMC6.1": ("GG", "CC BY")}
    publish(bucket, "2026-01-01", articles)
    run(store, bucket.url, **options)
    assert_holds(
        store, {"PMC1": "Title BB", "PMC2": "Title CC", "PMC4": "Title EE", "PMC5": "Title FF", "PMC6": "Title GG"}
    )

    del articles["PMC1.2"], articles["PMC2.1"]
    publish(bucket, "2026-01-02", articles | {"PMC4.1": ("XX", "CC BY"), "PMC5.1": ("FF", "TDM")})
    with pytest.raises(BionerError, match=r"remove 2 of the store's 5 documents.*--allow-removals"):
        run(store, bucket.url)
    assert len(texts(store)) == 5
    # The endpoint and the licences are remembered.
    files = run(store, bucket.url, allow_removals=True)["ingest"]["files"]
    assert files == {"found": 5, "read": 2, "already_in": 2, "skipped": 1, "failed": 0}
    assert_holds(store, {"PMC1": "Title AA", "PMC4": "Title XX", "PMC6": "Title GG"})
    assert query("select distinct license, version from $table", f"{store}/documents/*.parquet") == [("CC BY", 1)]


def test_the_version_is_chosen_after_the_licence_and_a_manuscript_comes_last(bucket, tmp_path):
    articles = {"PMC1.1": ("AA", "CC BY"), "PMC1.2": ("BB", "TDM", "is_retracted")}
    articles |= {
        "PMC2.1": ("CC", "CC BY"),
        "PMC2.2": ("DD", "CC BY", "is_manuscript"),
        "PMC3.1": ("EE", "CC BY", "is_manuscript"),
    }
    publish(bucket, "2026-01-01", articles)
    with pytest.raises(UsageError, match="did you mean 'CC BY'"):
        run(tmp_path / "store", bucket.url, license="CC-BY-4.0", **bucket.options)
    run(tmp_path / "store", bucket.url, license="CC BY", **bucket.options)
    assert_holds(tmp_path / "store", {"PMC1": "Title AA", "PMC2": "Title CC", "PMC3": "Title EE"})
    with pytest.raises(UsageError, match="takes only CC BY from this bucket"):
        run(tmp_path / "store", f"{bucket.url}/PMC1.2")
    assert query("select doc_id from $table where retracted", tmp_path / "store/documents/*.parquet") == [("PMC1",)]
    run(tmp_path / "store", bucket.url, license="all")
    assert_holds(tmp_path / "store", {"PMC1": "Title BB", "PMC2": "Title CC", "PMC3": "Title EE"})
    next((tmp_path / "store/documents").iterdir()).unlink()
    with in_process():
        assert Store(tmp_path / "store").verify(repair=True).is_whole
    assert_holds(tmp_path / "store", {"PMC1": "Title BB", "PMC2": "Title CC", "PMC3": "Title EE"})


def test_an_article_stays_until_its_new_version_can_be_read(bucket, tmp_path):
    publish(bucket, "2026-01-01", {"PMC1.1": ("AA", "CC0")})
    run(tmp_path / "store", bucket.url, **bucket.options)
    publish(bucket, "2026-01-02", {"PMC1.1": ("AA", "CC0"), "PMC1.2": ("BB", "CC0")})
    bucket.put("PMC1.2/PMC1.2.xml", jats("<p>not what the metadata's digest is of</p>", pmc="1"))
    assert "MD5" in run(tmp_path / "store", bucket.url, **bucket.options)["ingest"]["failures"][0]["reason"]
    assert_holds(tmp_path / "store", {"PMC1": "Title AA"})
