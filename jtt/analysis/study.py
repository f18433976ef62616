"""All of Laskowski's experiments on a corpus, with intervals."""

import logging
import textwrap
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import asdict
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from jtt.analysis.claims import NOT_TESTED, claims_on
from jtt.analysis.design import ROWS, Design
from jtt.analysis.experiments import Setup, run_experiments
from jtt.analysis.findings import findings_of
from jtt.analysis.outcome import Outcome
from jtt.analysis.study_tables import model_rows, point_rows
from jtt.analysis.verdicts import Claim
from jtt.corpus import splits
from jtt.corpus.conversation import Conversation, Corpus
from jtt.errors import JttError
from jtt.features.extraction import ENERGY
from jtt.files import write_csv
from jtt.training.devices import worker_devices
from jtt.training.grid import Spec
from jtt.training.population import identity_of, prepare_workspace
from jtt.training.run_folder import RunFolder, open_run
from jtt.training.settings import Resources, Training

log = logging.getLogger(__name__)
FEW_CONVERSATIONS = 20


class Study(Outcome):
    """A finished study. Printing it gives its findings and verdicts, and `write_report` the whole report."""

    @cached_property
    def claims(self) -> list[Claim]:
        return claims_on(self)

    @cached_property
    def findings(self) -> list[str]:
        return findings_of(self, self.claims)

    @property
    def notes(self) -> list[str]:
        """What a reader of the findings must know."""
        notes = max((split.networks.notes for split in self.splits), key=len)
        if len(rows := self.design.rows) < len(ROWS) and not self.without_audio:
            notes.append(f"Only {len(rows)} of the {len(ROWS)} rows were run, and claims rest on those.")
        if (folds := len(self.splits)) > 1:
            return [*notes, f"Scores are pooled over {folds} folds, each choosing by its own dev set."]
        if (tested := len(self.corpus.subset("test"))) < FEW_CONVERSATIONS:
            return [*notes, f"The test set holds only {tested} of the conversations; --folds=5 tests on all."]
        return notes

    def __str__(self) -> str:
        tested = [claim for claim in self.claims if not claim.ours.startswith(NOT_TESTED)]
        verdicts = "\n".join(f"{c.verdict:<10} {c.statement}\n{'':<10} {c.ours}" for c in tested)
        fill = partial(textwrap.fill, width=100, break_on_hyphens=False)
        return "\n\n".join([*map(fill, self.findings), verdicts, *map(fill, self.notes)])


def study(
    corpus: Corpus | Sequence[Conversation],
    out: str | Path | None = None,
    *,
    context: int = Design.context,
    hidden: Sequence[int] = Design.hidden,
    rows: Sequence[int] = Design.rows,
    training: Training | None = None,
    resources: Resources | None = None,
    folds: int | None = None,
    split_seed: int = 0,
    flags: Mapping[str, Any] | None = None,
) -> Study:
    """Run the experiments of *Exploiting loudness dynamics in stochastic models of turn-taking*.

    Args:
        corpus: If it has no split, it gets a seeded one. Unless every conversation has audio, the experiments
            on loudness are left out.
        out: A folder for `results.csv`, `figures.csv`, `claims.csv` and each experiment's models. A study
            that was stopped goes on from it.
        context: The longest, in frames.
        hidden: The sizes among which dev chooses in Figures 2 and 3.
        rows: Those of Figures 2 and 3 to run, which take most of the time.
        training: For all but Figure 1, whose networks always go to completion by SCG.
        folds: Cross-validate, in place of the corpus's split.
        flags: The command line's flags, to keep in `run.json`.
    """
    corpus = corpus if isinstance(corpus, Corpus) else Corpus(corpus)
    design = Design(context, hidden, rows)
    training, resources = training or Training(), resources or Resources()
    if folds is None:
        corpora = [splits.ensure_split(corpus, split_seed)]
    else:
        corpora = splits.folds(corpus, folds, split_seed)
    if without_audio := _missing_audio(corpora[0]):
        log.info(f"{without_audio} The experiments on loudness are left out.")
    audio = not without_audio
    specs = [*design.completed(), *design.networks(audio)]
    for each in corpora:
        _check(each, specs, training)
    if not resources.scheduler:
        worker_devices(resources)

    identity = {"command": "study", "folds": folds, "audio": audio} | asdict(design)
    identity |= identity_of(corpora[0], specs, training)
    with nullcontext() if out is None else open_run(out, identity) as folder:
        if folder and flags is not None:
            folder.note(flags=flags)
        experiments = []
        for number, each in enumerate(corpora, 1):
            if folds:
                log.info(f"Fold {number} of {folds}.")
            place = folder.path / (f"folds/{number}" if folds else "") if folder else None
            experiments.append(run_experiments(Setup(each, training, resources, place), design, audio))
        found = Study(experiments, design, without_audio)
        if folder:
            _write_tables(found, folder)
    return found


def _check(corpus: Corpus, specs: Sequence[Spec], training: Training) -> None:
    """Raise now for whatever would stop a later experiment."""
    prepare_workspace(corpus, specs, training)
    if not any(conversation.frames for conversation in corpus.subset("test")):
        raise JttError("A study needs a test set. Give some conversations split=test, or use --folds.")


def _write_tables(found: Study, folder: RunFolder) -> None:
    write_csv(folder.path / "results.csv", model_rows(found))
    write_csv(folder.path / "figures.csv", point_rows(found))
    write_csv(folder.path / "claims.csv", (claim._asdict() for claim in found.claims))
    folder.note(notes=found.notes)


def _missing_audio(corpus: Corpus) -> str | None:
    silent = [conversation.name for conversation in corpus if ENERGY not in conversation.features]
    if len(silent) == len(corpus):
        return "The corpus has no audio."
    if silent:
        return f"Audio is missing for {len(silent):,} of {len(corpus):,} conversations, such as {silent[0]}."
    return None
