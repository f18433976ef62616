"""Conversation names as file names and back, and people's names however they were typed."""

import re
from unicodedata import normalize
from urllib.parse import unquote

_UNSAFE = re.compile(
    r'[\x00-\x1f\x7f/\\:*?"<>|%]|^\.|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$)).', re.IGNORECASE
)


def file_stem(name: str) -> str:
    """A stem that stays inside its folder on any system: `../a` becomes `%2E.%2Fa`."""
    return _UNSAFE.sub(lambda match: f"%{ord(match[0]):02X}", name)


def name_of_stem(stem: str) -> str:
    """The inverse of `file_stem`."""
    return unquote(stem)


def spelling_key(name: str) -> str:
    """The same for `Zoë`, `ZOË` and `Zoë.`, and for any Unicode form of them."""
    return normalize("NFKC", name).casefold().strip(" .:")
