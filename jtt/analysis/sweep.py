"""jtt's main job: from a corpus to a table of trained and scored models."""

import logging
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import numpy as np

from jtt.analysis.results import Result, Results
from jtt.analysis.scores import Score
from jtt.corpus import splits
from jtt.corpus.conversation import Conversation, Corpus
from jtt.files import write_csv
from jtt.training.devices import worker_devices
from jtt.training.grid import Grid, Spec
from jtt.training.population import identity_of, prepare_workspace, train_population
from jtt.training.run_folder import RunFolder, open_run
from jtt.training.settings import Resources, Training
from jtt.training.workspace import Trained, Workspace

log = logging.getLogger(__name__)
TABLE_SECONDS = 5.0


def sweep(
    corpus: Corpus | Sequence[Conversation],
    grid: Iterable[Spec] | None = None,
    out: str | Path | None = None,
    *,
    training: Training | None = None,
    resources: Resources | None = None,
    folds: int | None = None,
    split_seed: int = 0,
    flags: Mapping[str, Any] | None = None,
) -> Results:
    """Train and score many models at once.

    Args:
        corpus: If it has no split, it gets a seeded one, speaker-disjoint where speakers are known.
        grid: A `Grid`, or several joined as `[*one, *another]`.
        out: A folder for `results.csv`, `run.json` and `models/`. A sweep that was stopped goes on from it, a
            wider one trains only its new models, and the results cover all that the folder holds.
        folds: Cross-validate, in place of the corpus's split. Fold k's models go to `out/folds/k/`.
        flags: The command line's flags, to keep in `run.json`.
    """
    corpus = corpus if isinstance(corpus, Corpus) else Corpus(corpus)
    training, resources = training or Training(), resources or Resources()
    specs = list(dict.fromkeys(Grid() if grid is None else grid))
    corpora = (
        [splits.ensure_split(corpus, split_seed)]
        if folds is None
        else splits.folds(corpus, folds, split_seed)
    )
    workspaces = [prepare_workspace(each, specs, training) for each in corpora]
    if not resources.scheduler:
        worker_devices(resources)

    def opened(path: Path | None, split: Corpus, **more: Any) -> Any:
        return (
            open_run(path, {"command": "sweep", **more} | identity_of(split, specs, training))
            if path
            else nullcontext()
        )

    out = None if out is None else Path(out)
    with opened(out, corpora[0], folds=folds) as folder:
        if folder and flags is not None:
            folder.note(flags=flags)
        if folds is None:
            return _sweep_split(workspaces[0], specs, resources, folder)
        each = []
        for number, workspace in enumerate(workspaces, 1):
            log.info(f"Fold {number} of {folds}.")
            with opened(out and out / "folds" / str(number), workspace.corpus, folds=None) as own:
                each.append(_sweep_split(workspace, specs, resources, own))
        if folder:
            folder.note(device=own.record.get("device"))
        return _written(_pooled(each), folder)


def _sweep_split(
    workspace: Workspace, specs: list[Spec], resources: Resources, folder: RunFolder | None
) -> Results:
    scored: dict[str, Result] = {}
    written_at = -np.inf

    def results(models: list[Trained]) -> Results:
        exemplars = {
            target: np.diff(workspace.parts(target).bounds) for target in {m.spec.target for m in models}
        }
        edges = [1, 1 + len(workspace.sets["dev"])]
        for spec, model, bits, details in models:
            if spec.name not in scored:
                train, dev, test = map(Score, np.split(bits, edges), np.split(exemplars[spec.target], edges))
                scored[spec.name] = Result(spec, (model,), train, dev, test, details)
        return Results(list(scored.values()), workspace.corpus, workspace.training)

    def write_so_far(models: list[Trained]) -> None:
        nonlocal written_at
        if folder and time.monotonic() > written_at + TABLE_SECONDS:
            _written(results(models), folder)
            written_at = time.monotonic()

    return _written(results(train_population(workspace, specs, resources, folder, write_so_far)), folder)


def _written(results: Results, folder: RunFolder | None) -> Results:
    if folder:
        write_csv(folder.path / "results.csv", results.rows())
        folder.note(notes=results.notes)
    return results


def _pooled(each: list[Results]) -> Results:
    """The models that every fold has, with dev summed by conversation and test held out once for each."""
    by_name = [{result.name: result for result in fold} for fold in each]
    dev_names = [conversation.name for fold in each for conversation in fold.corpus.subset("dev")]
    dev_places = np.unique(dev_names, return_inverse=True)[1]

    def joined(scores: Iterable[Score]) -> Score:
        return Score(*map(np.concatenate, zip(*scores, strict=True)))

    pooled = []
    for name in set.intersection(*map(set, by_name)):
        own = [fold[name] for fold in by_name]
        dev = Score(*(np.bincount(dev_places, part) for part in joined(result.dev for result in own)))
        details = {**own[0].details, "status": " ".join(sorted({result.details["status"] for result in own}))}
        models = tuple(result.model for result in own)
        pooled.append(
            Result(
                own[0].spec, models, joined(r.train for r in own), dev, joined(r.test for r in own), details
            )
        )
    wordiest = max((fold.corpus for fold in each), key=lambda corpus: len(corpus.notes))
    return Results(pooled, wordiest, each[0].training, len(each))
