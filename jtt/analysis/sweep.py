"""jtt's main job: from a corpus to a table of trained and scored models."""

import logging
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from jtt.analysis import mixtures
from jtt.analysis.folds import pooled
from jtt.analysis.results import Result, Results
from jtt.corpus import splits
from jtt.corpus.conversation import Conversation, Corpus
from jtt.errors import JttError
from jtt.files import write_csv
from jtt.training.devices import worker_devices
from jtt.training.grid import Grid, Spec
from jtt.training.population import identity_of, prepare_workspace, train_population
from jtt.training.run_folder import RunFolder, open_run
from jtt.training.settings import Resources, Training
from jtt.training.workspace import Trained, Workspace

log = logging.getLogger(__name__)
TABLE_SECONDS = 5.0
MOST_MIXED = 64


def sweep(
    corpus: Corpus | Sequence[Conversation],
    grid: Iterable[Spec] | None = None,
    out: str | Path | None = None,
    *,
    training: Training | None = None,
    resources: Resources | None = None,
    mix: int = 0,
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
        mix: Also fit a mixture of each target's best `mix` models.
        folds: Cross-validate, in place of the corpus's split. Fold k's models go to `out/folds/k/`.
        flags: The command line's flags, to keep in `run.json`.
    """
    corpus = corpus if isinstance(corpus, Corpus) else Corpus(corpus)
    training, resources = training or Training(), resources or Resources()
    specs = list(dict.fromkeys(Grid() if grid is None else _specs(grid)))
    if not 0 <= mix <= MOST_MIXED:
        raise JttError(f"mix must be between 0 and {MOST_MIXED}, not {mix}.")
    if folds is None:
        corpora = [splits.ensure_split(corpus, split_seed)]
    else:
        corpora = splits.folds(corpus, folds, split_seed)
    workspaces = [prepare_workspace(each, specs, training) for each in corpora]
    if not resources.scheduler:
        worker_devices(resources)

    def opened(path: Path | None, split: Corpus, **more: Any) -> Any:
        if path is None:
            return nullcontext()
        return open_run(path, {"command": "sweep", **more} | identity_of(split, specs, training, path))

    out = None if out is None else Path(out)
    with opened(out, corpora[0], folds=folds) as folder:
        if folder and flags is not None:
            folder.note(flags=flags)
        if folds is None:
            return _sweep_split(workspaces[0], specs, resources, folder, mix)
        each = []
        for number, workspace in enumerate(workspaces, 1):
            log.info(f"Fold {number} of {folds}.")
            with opened(out and out / "folds" / str(number), workspace.corpus, folds=None) as own:
                each.append(_sweep_split(workspace, specs, resources, own, mix))
        if folder:
            folder.note(device=own.record.get("device"))
        return _written(pooled(each), folder)


def _specs(grid: Iterable[Spec]) -> Iterator[Spec]:
    for spec in grid:
        if not isinstance(spec, Spec):
            raise JttError(f"A grid holds Specs, not {type(spec).__name__}. Join grids as [*one, *another].")
        yield spec


def _sweep_split(
    workspace: Workspace, specs: list[Spec], resources: Resources, folder: RunFolder | None, mix: int
) -> Results:
    scored: dict[str, Result] = {}
    written_at = -np.inf

    def results(models: list[Trained]) -> Results:
        exemplars = {
            target: np.diff(workspace.parts(target).bounds) for target in {m.spec.target for m in models}
        }
        for trained in models:
            if (spec := trained.spec).name not in scored:
                scored[spec.name] = Result.of(trained, exemplars[spec.target], len(workspace.sets["dev"]))
        return Results(list(scored.values()), workspace.corpus, workspace.training)

    def write_so_far(models: list[Trained]) -> None:
        nonlocal written_at
        if folder and time.monotonic() > written_at + TABLE_SECONDS:
            _written(results(models), folder)
            written_at = time.monotonic()

    found = _written(results(train_population(workspace, specs, resources, folder, write_so_far)), folder)
    return _written(_with_mixtures(found, mix, folder), folder) if mix else found


def _with_mixtures(results: Results, best: int, folder: RunFolder | None) -> Results:
    """The results and each target's mixture, unless the folder already held that one."""
    mixed = []
    for target in results.targets:
        singles = [result for result in results.where(target=target) if result.spec.model != mixtures.MIXTURE]
        parts = singles[:best]
        if not results.where(blend=mixtures.blend_of(parts)):
            mixed.append(result := mixtures.mix(parts, results.corpus))
            if folder:
                folder.save(result.spec, [result.as_trained()])
    return replace(results, results=[*results, *mixed])


def _written(results: Results, folder: RunFolder | None) -> Results:
    if folder:
        write_csv(folder.path / "results.csv", results.rows())
        folder.note(notes=results.notes)
    return results
