"""Praat's TextGrid, in the long and the short text form.

Praat reads both as one stream of numbers and quoted strings, and takes every other word for a comment. So
does this reader: the Python libraries for the format fail on times such as `5e-05`.
"""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from jtt.corpus.annotation import Annotation, Span, collect, number
from jtt.corpus.formats.labels import is_speech
from jtt.corpus.text import read_text
from jtt.errors import JttError

_COMMENT = r'[\s=]++|!.*|\[[ \d]*+\]|[^\s="\d+.-][^\s=]*+'
_VALUE = re.compile(rf'(?:{_COMMENT})*+("[^"]*+(?:""[^"]*+)*+"|[^\s=]*+)')


def read(path: Path) -> Annotation:
    return collect(path, _spans(_Values(path)))


class _Values:
    """A file's numbers and strings, one at a time."""

    def __init__(self, path: Path) -> None:
        self.path, self.line = path, 1
        self.rest = self._scan(read_text(path))

    def _scan(self, text: str) -> Iterator[str]:
        position = 0
        for match in _VALUE.finditer(text):
            if value := match[1]:
                self.line += text.count("\n", position, start := match.start(1))
                position = start
                yield value

    def error(self, message: str) -> JttError:
        return JttError(f"{self.path}, line {self.line}: {message}")

    def text(self) -> str:
        value = next(self.rest, "")
        if len(value) < 2 or not value[0] == value[-1] == '"':
            raise self.error(f"expected a text in quotes, not {repr(value[:40]) if value else 'the end'}.")
        return value[1:-1].replace('""', '"')

    def time(self) -> float:
        if (value := next(self.rest, None)) is None or value.startswith('"'):
            raise self.error("a time or a count is missing or garbled at or just before this line.")
        return number(self.path, self.line, value)

    def count(self) -> int:
        if not (value := self.time()).is_integer() or value < 0:
            raise self.error(f"expected a count, not {value:g}.")
        return int(value)


def _spans(values: _Values) -> Iterator[Span]:
    if not next(values.rest, "").startswith('"ooTextFile') or values.text() != "TextGrid":
        raise values.error("this is not a TextGrid. In Praat, choose Save as text file.")
    values.time(), values.time()
    seen: Counter[str] = Counter()
    for _ in range(values.count()):
        kind, name = values.text(), values.text().strip()
        values.time(), values.time()
        if kind == "TextTier":
            for _ in range(values.count()):
                values.time(), values.text()
        elif kind == "IntervalTier":
            seen[name] += 1
            yield from _intervals(values, name if seen[name] == 1 else f"{name} ({seen[name]})")
        else:
            raise values.error(f"unknown kind of tier {kind[:40]!r}.")
    if next(values.rest, None):
        raise values.error("the file holds more tiers or intervals than its `size` lines say.")


def _intervals(values: _Values, tier: str) -> Iterator[Span]:
    yield Span(values.line, tier, 0, 0, speech=False)
    for _ in range(values.count()):
        start, end, line, label = values.time(), values.time(), values.line, values.text()
        yield Span(line, tier, start, end, bool(label.strip()) and is_speech(label))
