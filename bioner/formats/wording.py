"""Words and numbers for a person to read, in a message, on a terminal or on the report's page."""

import re

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def without_control_codes(text: str) -> str:
    """Texts, ids and file names come from users' files, and must not be able to send the terminal commands."""
    return _CONTROL.sub("\ufffd", text)
