"""XML as a flat list of elements that know their line."""

from pathlib import Path
from typing import NamedTuple
from xml.parsers import expat

from jtt.corpus.limits import MAX_ELEMENTS, MAX_NESTING
from jtt.corpus.text import read_text
from jtt.errors import JttError


class Element(NamedTuple):
    line: int
    tag: str
    attributes: dict[str, str]
    text: list[str]


def read_elements(path: Path) -> list[Element]:
    """Every element in document order. Entity declarations, which can expand without bound, are refused."""
    parser = expat.ParserCreate()
    elements: list[Element] = []
    opened: list[Element] = []

    def refuse(what: str) -> None:
        raise JttError(f"{path}, line {parser.CurrentLineNumber}: {what}.")

    def start(tag: str, attributes: dict[str, str]) -> None:
        elements.append(Element(parser.CurrentLineNumber, tag, attributes, []))
        opened.append(elements[-1])
        if len(opened) > MAX_NESTING:
            refuse(f"XML is nested past the limit of {MAX_NESTING} levels")
        if len(elements) > MAX_ELEMENTS:
            refuse(f"more XML elements than the limit of {MAX_ELEMENTS:,}")

    parser.buffer_text = True
    parser.StartElementHandler = start
    parser.EndElementHandler = lambda _: opened.pop()
    parser.CharacterDataHandler = lambda text: opened[-1].text.append(text)
    parser.EntityDeclHandler = lambda *_: refuse("XML entity declarations are not read")
    try:
        parser.Parse(read_text(path), True)
    except expat.ExpatError as error:
        raise JttError(f"{path}, line {error.lineno}: broken XML, {expat.ErrorString(error.code)}.") from None
    return elements
