"""Summarise a corpus: hours, speech, overlap, pauses, gaps, and whatever reading repaired."""

import json
import logging
from collections import Counter
from typing import Any

import numpy as np
from absl import flags
from tabulate import tabulate

import jtt
from jtt.cli import corpus_flags
from jtt.corpus.conversation import SETS
from jtt.corpus.summary import Summary
from jtt.errors import JttError

ROWS_SHOWN = 20


def define(values: flags.FlagValues) -> None:
    corpus_flags.define(values)
    flags.DEFINE_bool("json", False, "Print a JSON list with an object per conversation.", flag_values=values)
    flags.DEFINE_string(
        "draw", None, "Draw a conversation to this new .png, .svg or .pdf file.", flag_values=values
    )
    flags.DEFINE_string("conversation", None, "The one to draw, if not the first.", flag_values=values)


def run(values: flags.FlagValues) -> None:
    corpus = corpus_flags.load(values)
    if values.draw:
        _draw(corpus, values.conversation, values.draw)
    summaries = jtt.summarise(corpus)
    notes = [*corpus.notes, *["This corpus is simulated."] * corpus.simulated]
    if values.json:
        print(json.dumps([_as_json(summary) for summary in summaries], indent=1))
        for note in notes:
            logging.getLogger(__name__).info("%s", note)
        return
    repairs = [f"{summary.conversation}: {repair}" for summary in summaries for repair in summary.repairs]
    listed = "\n".join(repairs[:ROWS_SHOWN]) + _more(len(repairs))
    sections = [_totals(summaries), _conversations(summaries), listed, "\n".join(notes)]
    print("\n\n".join(filter(None, sections)))


def _draw(corpus: "jtt.Corpus", name: str | None, path: str) -> None:
    chosen = [conversation for conversation in corpus if name in (None, conversation.name)]
    if not chosen:
        raise JttError(f"--conversation: the corpus has no {name!r}. `jtt inspect --json` lists the names.")
    remark = ", ".join(["simulated"] * corpus.simulated + ["detected speech"] * corpus.detected)
    jtt.draw_conversation(chosen[0], corpus.framing, path, remark)


def _as_json(summary: Summary) -> dict[str, Any]:
    fields = summary._asdict()
    for kind in ("pause", "gap"):
        seconds = fields.pop(f"{kind}_seconds")
        fields[f"{kind}s"] = len(seconds)
        fields[f"median_{kind}_seconds"] = float(np.median(seconds)) if len(seconds) else None
    return fields


def _totals(summaries: list[Summary]) -> str:
    seconds = sum(s.seconds for s in summaries)
    sets = Counter(s.split for s in summaries)
    rows = {
        "conversations": ", ".join([f"{len(summaries):,}", *(f"{sets[k]:,} {k}" for k in SETS if sets[k])]),
        "hours": f"{seconds / 3600:,.2f}, in {sum(s.frames for s in summaries):,} frames",
        "speech": f"{sum(sum(s.speech_seconds) for s in summaries) / (2 * seconds):.1%} of a party's time",
        "overlap": f"{sum(s.overlap_seconds for s in summaries) / seconds:.1%} of the time",
        "pauses": _spread(np.concatenate([s.pause_seconds for s in summaries])),
        "gaps": _spread(np.concatenate([s.gap_seconds for s in summaries])),
    }
    return tabulate(rows.items(), tablefmt="plain", disable_numparse=True)


def _spread(seconds: np.ndarray) -> str:
    if not len(seconds):
        return "none"
    low, median, high = np.percentile(seconds, [25, 50, 75])
    return f"{len(seconds):,}, median {median:.2f} s, quartiles {low:.2f} and {high:.2f} s"


def _conversations(summaries: list[Summary]) -> str:
    header = ["conversation", "party a", "party b", "seconds", "speech a", "speech b", "overlap"]
    rows = [
        [s.conversation, *s.speakers, s.seconds, *s.speech_seconds, s.overlap_seconds]
        for s in summaries[:ROWS_SHOWN]
    ]
    return tabulate(rows, header, floatfmt=".1f", disable_numparse=[0, 1, 2]) + _more(len(summaries))


def _more(count: int) -> str:
    return f"\n... and {count - ROWS_SHOWN:,} more; --json lists all." if count > ROWS_SHOWN else ""
