"""The `vad_list` of Voice Activity Projection: JSON, a list of [start, end] seconds for each channel."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from jtt.corpus.annotation import Annotation, NotAnnotation, Span, collect
from jtt.corpus.text import read_text
from jtt.errors import JttError

_INNERMOST_LIST = re.compile(r"\[(?=\s*+[^\s\[\]])")


def read(path: Path) -> Annotation:
    text = read_text(path)
    if not re.match(r"\s*\[\s*\[", text):
        raise NotAnnotation(f"{path}: this is not a vad_list, which is [[[start, end], ...], [...]].")
    try:
        channels = json.loads(text, parse_int=float)
    except json.JSONDecodeError as error:
        raise JttError(f"{path}, line {error.lineno}: broken JSON. {error.msg}.") from None
    except RecursionError:
        raise JttError(f"{path}: JSON is nested past the limit; a vad_list has 3 levels.") from None
    return collect(path, _spans(path, channels, _lines(text)))


def _spans(path: Path, channels: list[Any], lines: Iterator[int]) -> Iterator[Span]:
    for channel, segments in enumerate(channels):
        yield Span(1, str(channel), 0, 0, speech=False)
        for segment in segments if isinstance(segments, list) else [None]:
            line = next(lines, 1)
            match segment:
                case [float(start), float(end), *_]:
                    yield Span(line, str(channel), start, end)
                case _:
                    raise JttError(f"{path}, line {line}: expected [start, end], nested 3 levels deep.")


def _lines(text: str) -> Iterator[int]:
    """The line of each segment in turn."""
    line, position = 1, 0
    for match in _INNERMOST_LIST.finditer(text):
        line, position = line + text.count("\n", position, match.start()), match.start()
        yield line
