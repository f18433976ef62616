"""The arguments as their author meant them, before absl parses them."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from jtt.corpus.text import read_text
from jtt.errors import JttError


def expanded(arguments: Iterable[str], within: tuple[Path, ...] = ()) -> Iterator[str]:
    """With flagfiles read in any usual encoding, and the `~` of `--flag=~/path`, which shells leave alone."""
    for word in (words := iter(arguments)):
        if re.fullmatch("--?flagfile", word):
            word = f"--flagfile={next(words, '')}"
        flag, equals, value = word.partition("=")
        if re.match(r"~(/|$)", value):
            value = str(Path(value).expanduser())
        if not re.fullmatch("--?flagfile", flag):
            yield flag + equals + value
        elif not value or (path := Path(value).resolve()) in within:
            raise JttError(f"--flagfile={value} needs to name a file that does not include itself.")
        else:
            lines = [line.strip() for line in read_text(Path(value)).split("\n")]
            yield from expanded([x for x in lines if x and not x.startswith(("#", "//"))], (*within, path))
