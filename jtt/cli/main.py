"""Pick the command, parse its flags, and turn a user's mistake into a message."""

import importlib
import inspect
import io
import logging
import os
import pkgutil
import sys
from collections.abc import Sequence
from importlib.metadata import version
from types import ModuleType

from absl import flags

from jtt.cli import commands
from jtt.cli.arguments import expanded
from jtt.errors import JttError, check_choice

COMMANDS = tuple(module.name for module in pkgutil.iter_modules(commands.__path__))
HELP_FLAGS = {"-h", "-help", "--help", "--helpshort", "--helpfull"}


def main(argv: Sequence[str] | None = None) -> None:
    """Run `jtt COMMAND --flags`."""
    log = logging.getLogger("jtt")
    log.handlers = [logging.StreamHandler()]
    log.setLevel(logging.INFO)
    log.propagate = False
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        _dispatch(list(sys.argv[1:] if argv is None else argv))
    except BrokenPipeError:
        # The reader has what it wanted. Python would complain when it flushes standard output on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except (JttError, flags.Error, OSError) as error:
        sys.exit(f"jtt: {error}")
    except KeyboardInterrupt:
        print("jtt: interrupted.", file=sys.stderr)
        sys.exit(130)


def _dispatch(arguments: list[str]) -> None:
    if arguments == ["--version"]:
        print(f"jtt {version('jtt')}")
        return
    name = _take_command(arguments)
    wants_help = not HELP_FLAGS.isdisjoint(arguments)
    if wants_help and name is None:
        print(_overview())
        return
    command = _load(name or "demo")
    values = flags.FlagValues()
    command.define(values)
    if wants_help:
        print(f"{inspect.getdoc(command)}\n\n{_flag_help(values)}")
        return
    _, *stray = values(["jtt", *expanded(arguments)])
    if stray:
        raise JttError(f"Unexpected argument {stray[0]!r}. Flags are written --name=value; see --help.")
    command.run(values)


def _take_command(arguments: list[str]) -> str | None:
    """Remove and return the command: the first word that is neither a flag nor a flag's value."""
    for index, word in enumerate(arguments):
        before = arguments[index - 1] if index else "="
        if not word.startswith("-") and ("=" in before or before in HELP_FLAGS or not before.startswith("-")):
            check_choice("command", word, COMMANDS)
            return arguments.pop(index)
    return None


def _load(name: str) -> ModuleType:
    return importlib.import_module(f"{commands.__name__}.{name}")


def _overview() -> str:
    lines = [f"  {name:<10} {(_load(name).__doc__ or '').splitlines()[0]}" for name in COMMANDS]
    usage = "usage: jtt COMMAND [--flag=value ...] [--flagfile=FILE]"
    return "\n".join([usage, "", *lines, "", "`jtt COMMAND --help` lists a command's flags."])


def _flag_help(values: flags.FlagValues) -> str:
    lines = []
    for name in values:
        flag = values[name]
        default = f" Default: {flag.default_as_str}." if flag.default_as_str not in (None, "''") else ""
        lines += [f"  --{name}", flags.text_wrap(flag.help + default, length=100, indent=" " * 6)]
    return "\n".join(lines)
