"""The command line that a report shows."""

import shlex

from absl import flags


def command_line(name: str, values: flags.FlagValues) -> str:
    """The command with the flags that were given, those of any flagfile written out."""
    given = [values[flag].serialize() for flag in values if values[flag].present]
    return shlex.join(["jtt", name, *given])
