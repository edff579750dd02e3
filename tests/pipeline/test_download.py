import gzip
import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from werkzeug.serving import generate_adhoc_ssl_context

from bioner.download import http as download
from tests.support.records import article, pubmed
from tests.support.stores import assert_holds, run


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, start = self.server, int(self.headers.get("Range", "bytes=0-")[6:-1])
        server.requests.append((self.path, start))
        fault = server.faults[self.path].pop() if server.faults.get(self.path) else None
        names = [path.removeprefix(self.path) for path in server.files if path.startswith(self.path)]
        listing = "".join(f'<a href="{name}">{name}</a>' for name in ["../", "README.txt", *names]).encode()
        content = (listing if self.path.endswith("/") else server.files[self.path])[start:]
        if isinstance(fault, int):
            return self.send_error(fault)
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        return self.wfile.write({"cut": content[: len(content) // 2], "corrupt": content[::-1]}.get(fault, content))

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(download, "FIRST_PAUSE_SECONDS", 0.001)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.faults, server.requests = {}, {}, []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def offer(server, path, *records):
    server.files[path] = content = gzip.compress(pubmed(*records).encode(), compresslevel=0)
    server.files[f"{path}.md5"] = f"MD5({path.rpartition('/')[2]})= {hashlib.md5(content).hexdigest()}\n".encode()
    return path


@pytest.fixture
def fetch(bioner, server, tmp_path):
    return lambda: bioner(
        "download", "pubmed", "--out", tmp_path / "mirror", "--url", f"http://127.0.0.1:{server.server_port}"
    )


def test_a_mirror_follows_the_years(server, fetch, tmp_path):
    offer(server, "/baseline/pubmed31n0001.xml.gz", article(1, "AB"), article(2, "CD"))
    offer(server, "/updatefiles/pubmed31n0002.xml.gz", article(3, "EF"))
    assert fetch().out.startswith("2 downloaded")
    server.requests.clear()
    assert fetch().out.startswith("0 downloaded, 2 already")
    assert [path for path, _ in server.requests if not path.endswith(".md5")] == ["/baseline/", "/updatefiles/"]
    again = offer(server, "/updatefiles/pubmed31n0002.xml.gz", article(3, "EF", "Published again."))
    assert fetch().out.startswith("1 downloaded, 1 already")
    assert (tmp_path / f"mirror{again}").read_bytes() == server.files[again]
    offer(server, again, article(3, "EF"))
    fetch()

    # Half of the new baseline is up, and must not be taken for the whole.
    server.files.clear()
    offer(server, "/baseline/pubmed32n0001.xml.gz", article(1, "AB"))
    fetch()
    run(tmp_path / "store", tmp_path / "mirror")
    assert_holds(tmp_path / "store", {"1": "AB", "2": "CD", "3": "EF"})
    offer(server, "/baseline/pubmed32n0002.xml.gz", article(3, "EF"))
    offer(server, "/updatefiles/pubmed32n0003.xml.gz", article(4, "GH"))
    fetch()
    run(tmp_path / "store", tmp_path / "mirror")
    assert_holds(tmp_path / "store", {"1": "AB", "3": "EF", "4": "GH"})


def test_faults_are_retried_and_a_cut_transfer_resumes(server, fetch, tmp_path):
    path = offer(server, "/baseline/pubmed31n0001.xml.gz", article(1, "AB", "filler " * 50_000))
    server.faults = {path: ["cut", 429, "corrupt"], "/baseline/": [503]}
    assert fetch().status == 0
    assert (tmp_path / f"mirror{path}").read_bytes() == server.files[path]
    assert server.requests[-1][1] > 0


@pytest.mark.parametrize(("fault", "cause"), [("corrupt", "MD5"), (404, "404")])
def test_a_file_that_stays_bad_is_named_and_not_kept(server, fetch, tmp_path, fault, cause):
    bad, good = (offer(server, f"/baseline/pubmed31n000{number}.xml.gz", article(number)) for number in (1, 2))
    server.faults = {bad: [fault] * download.ATTEMPTS}
    status, _, errors = fetch()
    assert (status, f"{bad}: " in errors, cause in errors) == (1, True, True)
    assert list(tmp_path.glob("mirror/*/*.gz")) == [tmp_path / f"mirror{good}"]


def test_a_damaged_local_file_is_fetched_again(server, fetch, tmp_path):
    path = offer(server, "/baseline/pubmed31n0001.xml.gz", article(1))
    fetch()
    (tmp_path / f"mirror{path}").write_bytes(b"damaged")
    fetch()
    assert (tmp_path / f"mirror{path}").read_bytes() == server.files[path]


def test_what_cannot_pass_is_not_tried_again(bioner, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket = generate_adhoc_ssl_context().wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        for url, remedy in {
            f"https://127.0.0.1:{server.server_port}": "CA_BUNDLE",
            "http://127.0.0.1:x": "--url",
        }.items():
            status, _, errors = bioner("download", "pubmed", "--out", tmp_path, "--url", url)
            assert (status, remedy in errors, "again" in errors.rpartition(";")[2]) == (1, True, False)
        server.shutdown()
