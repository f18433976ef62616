"""The part of a report that describes its corpus."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from jtt.corpus.conversation import SETS, Conversation, Corpus
from jtt.report.page import Table


def corpus_tables(corpus: Corpus, split: bool = True) -> list[Table]:
    """Totals for each set, and a row for each conversation.

    Args:
        split: False leaves out the sets, which under cross-validation are those of only one fold.
    """
    step = corpus.framing.step_seconds
    sets = {name: [c for c in corpus if c.split == name] for name in SETS if split} | {"all": list(corpus)}
    totals = [{"set": name} | _counts(own) | _time(own, step) for name, own in sets.items() if own]
    each = [
        {"conversation": c.name, "party a": c.parties[0], "party b": c.parties[1], "group": c.group}
        | {"set": c.split if split else None}
        | _time([c], step)
        for c in corpus
    ]
    caption = (
        f"Speech is a share of one party's {corpus.framing.frame_ms:g} ms frames, and overlap of all frames."
    )
    return [Table("Totals", totals, caption), Table("Conversations", each, folded=True)]


def _counts(conversations: Sequence[Conversation]) -> dict[str, Any]:
    speakers = {speaker for c in conversations for speaker in c.speakers if speaker}
    return {
        "conversations": len(conversations),
        "known speakers": len(speakers) or None,
        "with audio": sum("energy" in c.features for c in conversations) or None,
    }


def _time(conversations: Sequence[Conversation], step_seconds: float) -> dict[str, Any]:
    frames = sum(c.frames for c in conversations)
    speech = sum(np.count_nonzero(c.activity) for c in conversations) / 2
    overlap = sum(np.count_nonzero(c.activity[0] & c.activity[1]) for c in conversations)
    minutes, seconds = divmod(round(frames * step_seconds), 60)
    return {
        "frames": frames,
        "h:mm:ss": f"{minutes // 60}:{minutes % 60:02}:{seconds:02}",
        "speech": f"{speech / max(frames, 1):.1%}",
        "overlap": f"{overlap / max(frames, 1):.1%}",
    }
