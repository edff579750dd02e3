"""The failures that are the user's to fix. The command line prints them as one line, with no traceback."""

import errno


class BionerError(Exception):
    """A failure whose message names the file or setting, the cause and the remedy. Exit status 1."""


class UsageError(BionerError):
    """Arguments that make no sense together. Exit status 2."""


class BadInput(BionerError):
    """An input that cannot be read. The message gives the cause and the remedy; whoever opened it adds the name."""


def describe_os_error(error: OSError) -> str:
    remedy = "; free some space and run the same command again" if error.errno in (errno.ENOSPC, errno.EDQUOT) else ""
    return (f"{error.filename}: {error.strerror}" if error.filename else str(error)) + remedy
