"""TalkBank's CHAT. Every time bullet of a main tier counts, unless it times only a pause or an event."""

import re
from collections.abc import Iterator
from pathlib import Path

from jtt.corpus.annotation import Annotation, Span, collect
from jtt.corpus.text import read_text
from jtt.errors import JttError

BULLET = "\x15"
WRAPPED_CHARACTERS = 1000
_PAUSE_LINE = re.compile(r"\s*\([\d.:]+\)")
_MILLISECONDS = re.compile(r'(?:%\w+:"[^"]*"_)?([0-9]+)_([0-9]+)-?')
# Pauses such as (.) and (0.3), events such as &=laughs, codes in brackets, and 0 for "says nothing".
_NOT_WORDS = re.compile(r"\([\d.:]+\)|&=\S+|\[[^\[\]]*+\]|(?<!\S)0(?!\w)")


def read(path: Path) -> Annotation:
    return collect(path, _spans(path))


def _spans(path: Path) -> Iterator[Span]:
    for speaker, lines in _utterances(path):
        wrapped = ""
        for line, text in lines:
            # An utterance wraps anywhere, but a line that starts with a pause may time that pause alone.
            pieces = (text if _PAUSE_LINE.match(text) else f"{wrapped} {text}").split(BULLET)
            wrapped = pieces[-1][-WRAPPED_CHARACTERS:]
            for words, bullet in zip(pieces[::2], pieces[1::2], strict=False):
                if not (times := _MILLISECONDS.fullmatch(bullet)):
                    raise JttError(f"{path}, line {line}: {bullet[:40]!r} is not a time bullet.")
                start, end = (float(time) / 1000 for time in times.groups())
                yield Span(line, speaker, start, end, _is_speech(words))
        if not any(BULLET in text for _, text in lines):
            # With no length, it is counted among the segments that were dropped.
            yield Span(lines[0][0], speaker, 0, 0, any(_is_speech(text) for _, text in lines))


def _utterances(path: Path) -> list[tuple[str, list[tuple[int, str]]]]:
    """Each main tier's speaker, and its numbered lines."""
    utterances = []
    lines: list[tuple[int, str]] = []
    for line, text in enumerate(read_text(path).split("\n"), 1):
        if text.startswith(("*", "%", "@")):
            lines = []
        if text.startswith("*"):
            speaker, colon, text = text[1:].partition(":")
            if not colon:
                raise JttError(f"{path}, line {line}: expected a colon after the speaker's code.")
            utterances.append((speaker.strip(), lines))
        lines.append((line, text))
    return utterances


def _is_speech(text: str) -> bool:
    words, marks = _NOT_WORDS.subn("", text)
    return not marks or any(character.isalnum() for character in words)
