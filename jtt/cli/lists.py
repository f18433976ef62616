"""Flags that take comma-separated numbers."""

import re

from absl import flags

from jtt.errors import JttError

MOST_IN_RANGE = 10_000


def define(values: flags.FlagValues, name: str, default: object, text: str) -> None:
    """A list flag whose default is one value or a tuple."""
    listed = default if isinstance(default, tuple) else (default,)
    flags.DEFINE_list(name, [str(value) for value in listed], text, flag_values=values)


def integers(values: flags.FlagValues, name: str) -> list[int]:
    """Whole numbers and ranges, as in `1-4,8`."""
    found: list[int] = []
    for item in getattr(values, name):
        match = re.fullmatch(r"(\d{1,9})(?:-(\d{1,9}))?", item)
        if (
            not match
            or not 0 < len(numbers := range(int(match[1]), int(match[2] or match[1]) + 1)) <= MOST_IN_RANGE
        ):
            raise JttError(f"--{name} takes whole numbers or ranges such as 1-10, not {item!r}.")
        found += numbers
    return found


def floats(values: flags.FlagValues, name: str) -> list[float]:
    try:
        return [float(item) for item in getattr(values, name)]
    except ValueError:
        raise JttError(f"--{name} takes numbers, not {','.join(getattr(values, name))!r}.") from None
