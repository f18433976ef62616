"""A manifest with a new split, for any corpus that can be loaded."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from jtt.corpus.conversation import Corpus
from jtt.corpus.manifest import write_manifest
from jtt.corpus.reading import Reading
from jtt.corpus.splits import PROPORTIONS, split_corpus
from jtt.errors import JttError
from jtt.features.loading import load_with_entries


def write_split(
    path: str | Path,
    out: str | Path,
    seed: int = 0,
    *,
    proportions: Sequence[float] = PROPORTIONS,
    by: str = "speaker",
    **reading: Any,
) -> Corpus:
    """Split the corpus at `path` as `split_corpus` does, and write its manifest to the new file `out`.

    Given a `split_file`, the manifest has that file's sets.
    """
    out, settings = Path(out), Reading(**reading)
    if out.exists() or out.suffix.lower() != ".csv":
        raise JttError(f"{out}: --out must be a .csv file that does not exist yet. Nothing was changed.")
    corpus, entries = load_with_entries(Path(path), None, False, settings)
    if not settings.split_file:
        corpus = split_corpus(corpus, seed, proportions=proportions, by=by)
    rows = []
    for conversation in corpus:
        entry = replace(entries[conversation.name], split=conversation.split)
        if settings.speakers or settings.labels_are_speakers or not any(entry.speakers):
            entry = replace(entry, speakers=conversation.speakers)
        if settings.speakers and len(entry.annotations) == 1:
            entry = replace(entry, tiers=conversation.labels)
        rows.append(entry)
    out.parent.mkdir(parents=True, exist_ok=True)
    write_manifest(out, rows)
    return corpus
