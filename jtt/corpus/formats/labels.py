"""Which labels of a TextGrid, an ELAN file or a table mark something other than speech."""

import re

_SILENCE = r"sil|silence|silent|pause|non[ _-]?speech"
# These are also ordinary words, so they count only in brackets.
_SOUNDS = r"sp|eps|p:?|noise|vocalized-noise|laughter|laughs?|breath|coughs?|music|[\d.]+"
# In capitals, SP is more likely someone's initials.
_NOT_SPEECH = re.compile(
    rf"(?-i:sp)|#|{_SILENCE}|[\[<({{]++ *+({_SILENCE}|{_SOUNDS}) */?[\]>)}}]+", re.IGNORECASE
)


def is_speech(label: str) -> bool:
    """False for such labels as `sil`, `sp`, `[silence]`, `<noise>` and `(0.3)`."""
    return _NOT_SPEECH.fullmatch(label.strip()) is None
