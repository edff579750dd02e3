"""One writer at a time on S3: a lease that its holder keeps renewing, by conditional puts."""

import threading
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

from bioner.errors import BionerError
from bioner.io.filesystem import second_writer

LEASE_SECONDS = 30.0
_RENEWALS_PER_LEASE = 10


class Lease:
    """No clock but the server's is trusted: a lease is dead once its object has stood unchanged for its whole term."""

    def __init__(self, call: Callable[..., dict[str, Any]], path: str) -> None:
        self._call, self._path = call, path
        self._holder = uuid.uuid4().hex
        self._etag = ""
        self._mutex, self._released = threading.Lock(), threading.Event()
        self._renewer = threading.Thread(target=self._keep_renewing, daemon=True)

    def __enter__(self) -> "Lease":
        if not self._put(IfNoneMatch="*") and not self._put(**self._wait_for_expiry()):
            raise second_writer(self._path)
        self._refuse_unconditional_server()
        self._renewer.start()
        return self

    def __exit__(self, *failure: object) -> None:
        self._released.set()
        self._renewer.join()
        with suppress(OSError, BionerError):  # if it cannot be given back, it expires
            self.confirm()
            self._call("delete_object", self._path)

    def confirm(self) -> None:
        with self._mutex:
            if not self._put(IfMatch=self._etag):
                raise BionerError(f"{self._path}: another writer took over the store while this one stalled; run again")

    def _refuse_unconditional_server(self) -> None:
        """Both puts must fail now that the lease exists. A server that accepts one would let two writers in."""
        for condition in ({"IfNoneMatch": "*"}, {"IfMatch": f'"{"0" * 32}"'}):
            with suppress(FileExistsError):
                self._call("put_object", self._path, Body=b"", **condition)
                self._call("delete_object", self._path)
                raise BionerError(
                    f"{self._path}: the server ignores conditional writes, so it cannot keep a second writer out; "
                    "upgrade the server, or keep the store on another one"
                )

    def _put(self, **condition: str) -> bool:
        try:
            content = f"{self._holder} {uuid.uuid4().hex}".encode()
            self._etag = self._call("put_object", self._path, Body=content, **condition)["ETag"]
        except (FileExistsError, FileNotFoundError):
            return self._is_still_ours()
        return True

    def _is_still_ours(self) -> bool:
        """A put whose answer was lost has changed the ETag, so that its retry fails although it worked."""
        with suppress(FileNotFoundError):
            current = self._call("get_object", self._path)
            if current["Body"].read().startswith(self._holder.encode()):
                self._etag = current["ETag"]
                return True
        return False

    def _wait_for_expiry(self) -> dict[str, str]:
        """The condition under which the lease may be taken. Raises as soon as its holder shows itself alive."""
        try:
            first = self._call("head_object", self._path)
            now = parsedate_to_datetime(first["ResponseMetadata"]["HTTPHeaders"]["date"].split(" GMT")[0] + " GMT")
            # Both times are in whole seconds.
            deadline = time.monotonic() + LEASE_SECONDS - max((now - first["LastModified"]).total_seconds() - 1, 0)
            while time.monotonic() < deadline:
                time.sleep(LEASE_SECONDS / _RENEWALS_PER_LEASE / 2)
                if self._call("head_object", self._path)["ETag"] != first["ETag"]:
                    raise second_writer(self._path)
        except FileNotFoundError:
            return {"IfNoneMatch": "*"}
        return {"IfMatch": first["ETag"]}

    def _keep_renewing(self) -> None:
        while not self._released.wait(LEASE_SECONDS / _RENEWALS_PER_LEASE):
            with suppress(OSError, BionerError):  # the writer finds out at its own next `confirm`
                self.confirm()
