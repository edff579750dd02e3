"""S3 through boto3, so that Spark needs no extra jars."""

import errno
import io
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from typing import IO, Any

import boto3
import botocore
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError, NoCredentialsError
from urllib3.exceptions import HTTPError

from bioner.io.filesystem import FileEntry, Lock
from bioner.io.lease import Lease

CONNECTIONS = 32
_ATTEMPTS = 5


class S3Files:
    def __init__(self, endpoint: str | None, unsigned: bool) -> None:
        config = Config(
            retries={"mode": "standard", "total_max_attempts": _ATTEMPTS},
            max_pool_connections=CONNECTIONS,
            signature_version=botocore.UNSIGNED if unsigned else None,
            # Many other servers that speak S3 refuse the newer checksums.
            request_checksum_calculation="when_required",
        )
        self._client = boto3.session.Session().client("s3", endpoint_url=endpoint, config=config)

    def call(self, method: str, path: str, **arguments: Any) -> dict[str, Any]:
        bucket, key = _split(path)
        with _as_os_errors(path):
            return getattr(self._client, method)(Bucket=bucket, Key=key, **arguments)

    def entry(self, path: str) -> FileEntry | None:
        if not _split(path)[1]:
            return None
        try:
            head = self.call("head_object", path)
        except FileNotFoundError:
            return None
        return FileEntry(path, head["ContentLength"], head["ETag"])

    def names(self, folder: str) -> list[str]:
        keys = {
            item.get("Key") or item["Prefix"]
            for page in self._pages(folder, Delimiter="/")
            for item in (*page.get("Contents", ()), *page.get("CommonPrefixes", ()))
        }
        return sorted(name for key in keys if (name := key.removeprefix(_split(f"{folder}/")[1]).rstrip("/")))

    def walk(self, folder: str) -> Iterator[FileEntry]:
        bucket = _split(folder)[0]
        for page in self._pages(folder):
            for item in page.get("Contents", ()):
                if not item["Key"].endswith("/"):
                    yield FileEntry(f"s3://{bucket}/{item['Key']}", item["Size"], item["ETag"])

    def open(self, path: str) -> IO[bytes]:
        return io.BufferedReader(_ObjectStream(self, path), 1 << 20)

    def read(self, path: str) -> bytes:
        with self.open(path) as stream:
            return stream.read()

    def tail(self, path: str, size: int) -> bytes:
        with _ObjectStream(self, path, Range=f"bytes=-{size}") as stream:
            return stream.readall()

    def write(self, path: str, content: bytes) -> None:
        self.call("put_object", path, Body=content)

    def move(self, source: str, target: str) -> None:
        bucket, key = _split(source)
        self.call("copy_object", target, CopySource={"Bucket": bucket, "Key": key})

    def sync(self, folder: str) -> None:
        """An object is durable as soon as its put has been answered."""

    def delete(self, path: str) -> None:
        self.call("delete_object", path)

    def delete_folder(self, folder: str) -> None:
        """One request for each object: servers disagree on which checksum a request for many must carry."""
        with ThreadPoolExecutor(CONNECTIONS) as pool:
            list(pool.map(self.delete, [entry.path for entry in self.walk(folder)]))

    def lock(self, path: str) -> AbstractContextManager[Lock]:
        return Lease(self.call, path)

    def _pages(self, folder: str, **arguments: str) -> Iterator[dict[str, Any]]:
        bucket, prefix = _split(f"{folder}/")
        with _as_os_errors(folder):
            yield from self._client.get_paginator("list_objects_v2").paginate(Bucket=bucket, Prefix=prefix, **arguments)


class _ObjectStream(io.RawIOBase):
    """boto3 retries a request, but not a body that breaks off. This asks again for the rest of the same version."""

    def __init__(self, files: S3Files, path: str, **part: str) -> None:
        self._files, self._path = files, path
        self._body: Any = None
        answer = files.call("get_object", path, **part)
        self._offset = int(re.findall(r"\d+", answer.get("ContentRange", "0"))[0])
        self._body, self._etag = answer["Body"], answer["ETag"]

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with _as_os_errors(self._path):
            for attempts_left in reversed(range(_ATTEMPTS)):
                try:
                    data = self._body.read(len(buffer))
                    break
                except (BotoCoreError, HTTPError, ConnectionError):
                    if not attempts_left:
                        raise
                    rest = {"Range": f"bytes={self._offset}-", "IfMatch": self._etag}
                    self._body = self._files.call("get_object", self._path, **rest)["Body"]
        buffer[: len(data)] = data
        self._offset += len(data)
        return len(data)

    def readall(self) -> bytes:
        buffer, chunks = bytearray(1 << 18), []
        while size := self.readinto(buffer):
            chunks.append(bytes(buffer[:size]))
        return b"".join(chunks)

    def close(self) -> None:
        if self._body:
            self._body.close()
        super().close()


def connection_settings(endpoint: str | None) -> dict[str, str]:
    """The server and the credentials that boto3 would use, for libraries that have S3 clients of their own."""
    session = boto3.session.Session()
    with _as_os_errors(endpoint or "S3"):
        if not (found := session.get_credentials()):
            raise NoCredentialsError
        credentials, client = found.get_frozen_credentials(), session.client("s3", endpoint_url=endpoint)
    is_aws = client.meta.endpoint_url.endswith(".amazonaws.com")
    settings = {
        "aws_access_key_id": credentials.access_key,
        "aws_secret_access_key": credentials.secret_key,
        "aws_session_token": credentials.token,
        "aws_region": session.region_name or "us-east-1",
        "aws_endpoint_url": None if is_aws else client.meta.endpoint_url,
        "aws_allow_http": str(client.meta.endpoint_url.startswith("http:")).lower(),
    }
    return {name: value for name, value in settings.items() if value}


def _split(path: str) -> tuple[str, str]:
    bucket, _, key = path.removeprefix("s3://").partition("/")
    return bucket, key


@contextmanager
def _as_os_errors(path: str) -> Iterator[None]:
    try:
        yield
    except NoCredentialsError as error:
        remedy = "no AWS credentials were found; set them up, or add --unsigned for a public bucket"
        raise OSError(errno.EACCES, remedy, path) from error
    except ClientError as error:
        status, code = error.response["ResponseMetadata"].get("HTTPStatusCode"), error.response["Error"].get("Code")
        number = {404: errno.ENOENT, 403: errno.EACCES, 409: errno.EEXIST, 412: errno.EEXIST}.get(status, errno.EIO)
        if code == "NoSuchBucket":
            number = errno.ENXIO
        remedy = "check the address, the endpoint and the credentials"
        raise OSError(
            number, f"S3 answered {code} ({error.response['Error'].get('Message')}); {remedy}", path
        ) from error
    except (BotoCoreError, HTTPError) as error:
        raise OSError(errno.EIO, f"{' '.join(str(error).split())}; check the address and the network", path) from error
