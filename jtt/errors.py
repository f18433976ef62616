"""The one exception that stands for a user's mistake."""

import difflib
from collections.abc import Collection


class JttError(ValueError):
    """Input or settings that jtt cannot use. The message names the file, line, flag or value at fault."""


def check_choice(what: str, value: str, choices: Collection[str]) -> None:
    """Raise unless `value` is one of `choices`, suggesting the nearest."""
    if value not in choices:
        nearest = difflib.get_close_matches(str(value), choices, n=1)
        hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
        raise JttError(f"Unknown {what} {value!r}.{hint} Choose from: {', '.join(choices)}.")
