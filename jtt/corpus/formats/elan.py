"""ELAN's `.eaf` files. Only top-level tiers count, and an annotation with an empty value is speech."""

from collections.abc import Iterator
from pathlib import Path

from jtt.corpus.annotation import Annotation, Span, collect, number
from jtt.corpus.formats.elements import Element, read_elements
from jtt.corpus.formats.labels import is_speech
from jtt.errors import JttError


def read(path: Path) -> Annotation:
    elements = read_elements(path)
    if elements[0].tag != "ANNOTATION_DOCUMENT":
        raise JttError(f"{path}: this is not an ELAN document.")
    return collect(path, _spans(path, elements))


def _spans(path: Path, elements: list[Element]) -> Iterator[Span]:
    seconds: dict[str | None, float] = {}
    tier, origin_ms = None, _audio_origin_ms(path, elements)
    for (line, tag, attributes, _), following in zip(elements, [*elements[1:], elements[0]], strict=True):
        if tag == "TIME_SLOT" and "TIME_VALUE" in attributes:
            milliseconds = origin_ms + number(path, line, attributes["TIME_VALUE"])
            seconds[attributes.get("TIME_SLOT_ID")] = milliseconds / 1000
        elif tag == "TIER":
            tier = None if attributes.get("PARENT_REF") else attributes.get("TIER_ID", "")
            if tier is not None:
                yield Span(line, tier, 0, 0, speech=False)
        elif tag == "ALIGNABLE_ANNOTATION" and tier is not None:
            start, end = (seconds.get(attributes.get(f"TIME_SLOT_REF{n}")) for n in (1, 2))
            if start is None:
                raise JttError(f"{path}, line {line}: an annotation of {tier!r} has no start time. Align it.")
            # An end without a time is shared with the next annotation, which then covers both.
            end = seconds.setdefault(attributes.get("TIME_SLOT_REF2"), start) if end is None else end
            yield Span(line, tier, start, end, is_speech("".join(following.text)))


def _audio_origin_ms(path: Path, elements: list[Element]) -> float:
    """Where in its audio the annotation starts, which is not 0 once media have been synchronised."""
    for line, tag, attributes, _ in elements:
        if tag == "MEDIA_DESCRIPTOR" and attributes.get("MIME_TYPE", "").startswith("audio"):
            return number(path, line, attributes.get("TIME_ORIGIN", "0"))
    return 0
