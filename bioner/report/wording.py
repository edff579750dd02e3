"""Numbers, times and paths as the report writes them."""

import re
from datetime import UTC, datetime

from markupsafe import Markup


def percent(share: float | None) -> str:
    return "\N{EN DASH}" if share is None else f"{100 * share:.1f}"


def duration(seconds: float) -> str:
    if seconds < 60:
        return f"{seconds:.1f} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours} h {minutes} min" if hours else f"{minutes} min"


def moment(time: datetime) -> str:
    return f"{time.astimezone(UTC):%Y-%m-%d %H:%M} UTC"


def path(text: str) -> Markup:
    """A line may end after a slash, so that it need not end inside a name. `join` escapes the pieces."""
    return Markup("<wbr>").join(re.split(r"(?<=/)", text))
