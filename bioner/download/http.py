"""Requests that are tried again, after growing pauses, when the fault may pass."""

import time
from collections.abc import Callable
from http import HTTPStatus
from typing import TypeVar

import requests

import bioner
from bioner.errors import BionerError

T = TypeVar("T")

ATTEMPTS = 6
FIRST_PAUSE_SECONDS = 1.0
_TIMEOUT_SECONDS = 60
_HEADERS = {"User-Agent": f"bioner/{bioner.__version__}", "Accept-Encoding": "identity"}


class Retry(Exception):
    """A fault that may pass. Its message gives the cause."""


class NotFound(BionerError):
    """The server has no such file."""


def get(url: str, headers: dict[str, str] | None = None) -> requests.Response:
    answer = requests.get(url, headers=_HEADERS | (headers or {}), timeout=_TIMEOUT_SECONDS, stream=True)
    if answer.ok or answer.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
        return answer
    answer.close()
    cause = f"the server answered {answer.status_code} {answer.reason}"
    if answer.status_code >= HTTPStatus.INTERNAL_SERVER_ERROR or answer.status_code == HTTPStatus.TOO_MANY_REQUESTS:
        raise Retry(cause)
    failure = NotFound if answer.status_code == HTTPStatus.NOT_FOUND else BionerError
    raise failure(f"{url}: {cause}; check the address, or try again later")


def with_retries(action: Callable[[], T], url: str) -> T:
    for attempt in range(ATTEMPTS):
        time.sleep(FIRST_PAUSE_SECONDS * (2**attempt // 2))
        try:
            return action()
        except Retry as error:
            cause, when = str(error), "later"
        except requests.exceptions.InvalidURL as error:
            raise BionerError(f"{url}: that is no valid address; check --url") from error
        except requests.RequestException as error:
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                raise BionerError(
                    f"{url}: the server's certificate is not trusted; behind a proxy with a certificate of its own, "
                    "name that one's file in REQUESTS_CA_BUNDLE"
                ) from error
            cause, when = type(error).__name__, "once the server can be reached"
    raise BionerError(f"{url}: {cause}, after {ATTEMPTS} tries; {when}, run the same command again to resume")
