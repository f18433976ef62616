"""Train any mix of models on a split corpus."""

import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import psutil

from jtt.corpus.conversation import Corpus
from jtt.errors import JttError
from jtt.features.extraction import ENERGY, Extractor
from jtt.training.grid import Spec, check_size
from jtt.training.network_groups import plan_networks
from jtt.training.ngram_groups import plan_ngrams
from jtt.training.packing import MOST_INPUTS
from jtt.training.reservoir_groups import check_sweep_reservoirs, plan_reservoirs
from jtt.training.run_folder import RunFolder, corpus_identity, recorded_sources
from jtt.training.settings import Resources, Training
from jtt.training.workers import Workers, open_workers, run_groups
from jtt.training.workspace import Trained, Workspace, inputs_of

log = logging.getLogger(__name__)
PLANNERS: dict[str, Callable[..., Sequence[Any]]] = {
    "mlp": plan_networks,
    "esn": plan_reservoirs,
    "ngram": plan_ngrams,
}
MOST_NAME_BYTES = 240


def prepare_workspace(corpus: Corpus, specs: Sequence[Spec], training: Training) -> Workspace:
    """A workspace for these models, once everything that could stop them has been checked."""
    if not specs:
        raise JttError("There are no models to train.")
    check_size(len(specs))
    for spec in specs:
        spec.check()
    workspace = Workspace(corpus, training, max(spec.context for spec in specs))
    for target in {spec.target for spec in specs}:
        workspace.check_sets(target)
    extractors = [
        workspace.extractor(features) for features in dict.fromkeys(spec.features for spec in specs)
    ]
    for extractor in extractors:
        for conversation in corpus:
            extractor.check(conversation)
    if len((longest := max((spec.name for spec in specs), key=len)).encode()) > MOST_NAME_BYTES:
        raise JttError(f"The model name {longest} is too long for a file name. Shorten its features' names.")
    widths = [inputs_of(spec).width for spec in specs]
    if max(widths) > MOST_INPUTS:
        raise JttError(
            f"A model has {max(widths):,} inputs, over the limit of {MOST_INPUTS:,}. Shorten its context."
        )
    weights = sum((spec.hidden or spec.units or 0) * width for spec, width in zip(specs, widths, strict=True))
    table = int(workspace.layout.bounds[-1]) * max(len(e.framed) + e.summary_size + 3 for e in extractors)
    if (needed := 4 * (weights + table)) > (memory := psutil.virtual_memory().total):
        raise JttError(
            f"This sweep needs about {needed / 2**30:.0f} GiB for its weights and features, and the machine "
            f"has {memory / 2**30:.0f}. Use fewer or smaller models, fewer features or less data."
        )
    check_sweep_reservoirs([spec for spec in specs if spec.model == "esn"], workspace)
    return workspace


def identity_of(
    corpus: Corpus, specs: Sequence[Spec], training: Training, out: Path | None = None
) -> dict[str, Any]:
    """All that the results of these models and of those in `out` depend on, apart from their own settings."""
    earlier = [name for name in recorded_sources(out) if all(name in c.features for c in corpus)]
    return corpus_identity(corpus, sorted({*_sources(specs), *earlier})) | asdict(training)


def train_population(
    workspace: Workspace,
    specs: Sequence[Spec],
    resources: Resources,
    folder: RunFolder | None = None,
    on_progress: Callable[[list[Trained]], None] = lambda finished: None,
) -> list[Trained]:
    """These models, followed by any others that the folder holds. Those that it holds are not trained again.

    Args:
        on_progress: Takes all the finished models after each group.
    """
    finished = folder.finished() if folder else {}
    if pending := [spec for spec in specs if spec.name not in finished]:
        with open_workers(resources, workspace) as workers:
            kept = f"; {len(specs) - len(pending):,} are already done" * (len(pending) < len(specs))
            count = f"{len(pending):,} model" + "s" * (len(pending) > 1)
            log.info(f"Training {count} on {workers.description}{kept}.")
            groups = _plan(_as_first_planned(specs, pending, folder), workspace, workers)
            groups = [group for group in groups if any(spec.name not in finished for spec in group.specs)]
            if folder:
                folder.note(device=workers.description)
            checkpoint_of = folder.checkpoint if folder else lambda group: None
            for batch in _batches(groups):
                for index, models in run_groups(workers, batch, resources.progress, checkpoint_of):
                    models = [trained for trained in models if trained.spec.name not in finished]
                    if folder:
                        folder.save(batch[index], models)
                    finished |= {trained.spec.name: trained for trained in models}
                    on_progress(list(finished.values()))
                workspace.release()
    return [finished.pop(spec.name) for spec in specs] + list(finished.values())


def _as_first_planned(specs: Sequence[Spec], pending: list[Spec], folder: RunFolder | None) -> list[Spec]:
    """The models to make groups of. A stopped run forms the same groups again, and so ends the same."""
    if folder is None:
        return pending
    planned = set(folder.record.get("planned", ()))
    if {spec.name for spec in pending} <= planned <= {spec.name for spec in specs}:
        return [spec for spec in specs if spec.name in planned]
    folder.note(planned=[spec.name for spec in pending])
    return pending


def _plan(specs: Sequence[Spec], workspace: Workspace, workers: Workers) -> list[Any]:
    groups: list[Any] = []
    for model, plan in PLANNERS.items():
        if own := [spec for spec in specs if spec.model == model]:
            groups += plan(own, workspace, workers.size, workers.platform)
    return groups


def _batches(groups: list[Any]) -> list[list[Any]]:
    """Summaries have one table under `ui` and another under `ci`, and they are too large to hold both."""
    later = [group for group in groups if not group.widest.hears_partner]
    return [[group for group in groups if group.widest.hears_partner], later]


def needs_audio(specs: Iterable[Spec], out: str | Path | None = None) -> bool:
    """Whether any of these models, or any that `out` already holds, reads energies."""
    return ENERGY in [*_sources(specs), *recorded_sources(out)]


def _sources(specs: Iterable[Spec]) -> list[str]:
    return sorted(
        {name for features in {spec.features for spec in specs} for name in Extractor(features).sources}
    )
