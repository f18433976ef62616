"""Laskowski's experiments on one split of a corpus. Each is a sweep in a folder of its own.

figure1/              N-grams, and networks trained to completion
figure2/              the networks of Figures 2 to 5
fusion/               the mixtures of Figures 2 and 3
ALIGNMENT-STATISTICS/ the best loudness networks again, under each of the other settings
"""

import logging
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from tqdm import tqdm

from jtt.analysis.design import HINTON_HIDDEN, LOUDNESS_NETWORKS, ROWS, VARIANTS, Design, Variant
from jtt.analysis.mixtures import mix
from jtt.analysis.results import Result, Results
from jtt.analysis.scores import Score
from jtt.analysis.sweep import sweep
from jtt.corpus.conversation import Corpus
from jtt.runtime import cores
from jtt.training.grid import CONDITIONINGS, Spec
from jtt.training.run_folder import open_run
from jtt.training.settings import Resources, Training
from jtt.training.workspace import Trained

log = logging.getLogger(__name__)
COMPLETED, NETWORKS, FUSION = "figure1", "figure2", "fusion"
# On a small corpus a mixture's time is compilation, which takes one core. On a large one each needs memory.
MOST_MIXED_AT_ONCE = 4


@dataclass(frozen=True, eq=False)
class Experiments:
    """Every model of a study on one split. What needs audio is empty without it.

    Attributes:
        completed: Figure 1.
        networks: Every candidate for Figures 2 and 3.
        rows: For each conditioning and row number, the model that dev chose.
        hinton: Figure 4's networks, on `q` and on the best loudness features.
        shortened: Figure 5's networks, on the same features at every context.
        variants: The chosen networks on those features, under each alignment and kind of statistics.
    """

    corpus: Corpus
    completed: Results
    networks: Results
    rows: Mapping[str, Mapping[int, Result]]
    hinton: Sequence[Result]
    shortened: Results
    variants: Mapping[Variant, Results]


@dataclass(frozen=True)
class Setup:
    """What all the sweeps of one split share."""

    corpus: Corpus
    training: Training
    resources: Resources
    out: Path | None

    def train(self, folder: str, specs: Iterable[Spec]) -> Results:
        """These models, without any others that the folder holds."""
        wanted = dict.fromkeys(specs)
        out = self.out and self.out / folder
        found = sweep(self.corpus, wanted, out, training=self.training, resources=self.resources)
        return among(found, wanted)

    def under(self, variant: Variant) -> "Setup":
        training = replace(self.training, statistics=variant.statistics)
        return replace(self, corpus=self.corpus.realigned(variant.alignment), training=training)


def run_experiments(setup: Setup, design: Design, audio: bool) -> Experiments:
    log.info("Figure 1: N-grams, and networks trained to completion.")
    to_completion = replace(setup.training, schedule="complete", optimizer="scg")
    completed = replace(setup, training=to_completion).train(COMPLETED, design.completed())

    log.info(f"Figures 2 and 3: {'every feature' if audio else 'speech activity alone'}.")
    networks = setup.train(NETWORKS, design.networks(audio))
    rows = _chosen_rows(setup, networks, design.rows if audio else [1])
    speech = [rows[conditioning][1] for conditioning in CONDITIONINGS]
    loud = [best_row(rows[conditioning], LOUDNESS_NETWORKS) for conditioning in CONDITIONINGS if audio]
    chosen = [result.spec for result in (*speech, *loud)]

    log.info("Figures 4 and 5: weights, and shorter contexts." if audio else "Figure 4: weights.")
    drawn = [replace(spec, hidden=HINTON_HIDDEN) for spec in chosen if spec.conditioning == "ui"]
    widest = [replace(spec, hidden=design.hidden[-1]) for spec in chosen if audio]
    shorter = [replace(spec, context=context) for spec in widest for context in design.contexts]
    further = setup.train(NETWORKS, [*drawn, *shorter])
    hinton = [further.best(**vars(spec)) for spec in drawn]

    variants = {variant: _retrained(setup, variant, among(networks, chosen)) for variant in VARIANTS if audio}
    return Experiments(setup.corpus, completed, networks, rows, hinton, among(further, shorter), variants)


def among(results: Results, specs: Iterable[Spec]) -> Results:
    wanted = set(specs)
    return replace(results, results=[result for result in results if result.spec in wanted])


def best_row(rows: Mapping[int, Result], numbers: Iterable[int]) -> Result:
    """The best on dev of those that were run."""
    return min((rows[number] for number in numbers if number in rows), key=lambda result: result.dev_bits)


def folder_of(variant: Variant, results: Results) -> str:
    """Where a variant's models are, in a study whose own networks are these."""
    own = Variant(results.corpus.framing.alignment, results.training.statistics)
    return NETWORKS if variant == own else "-".join(variant)


def _chosen_rows(setup: Setup, networks: Results, numbers: Iterable[int]) -> dict[str, dict[int, Result]]:
    def best(conditioning: str, number: int) -> Result:
        return networks.best(features=ROWS[number].features, conditioning=conditioning)

    rows = {c: {number: best(c, number) for number in numbers} for c in CONDITIONINGS}
    if fused := [(own, number) for own in rows.values() for number in own if ROWS[number].fused]:
        mixtures = _mixtures(setup, [(own[1], own[number]) for own, number in fused])
        for (own, number), mixture in zip(fused, mixtures, strict=True):
            own[number] = mixture
    return rows


def _mixtures(setup: Setup, pairs: Sequence[tuple[Result, Result]]) -> list[Result]:
    """The mixture of each pair. Those that an earlier run saved are not fitted again."""
    log.info(f"Figures 2 and 3: {len(pairs)} model fusions.")
    opened = open_run(setup.out / FUSION, {"command": "study fusion"}) if setup.out else nullcontext()
    with opened as folder, ThreadPoolExecutor(min(cores(), MOST_MIXED_AT_ONCE)) as pool:
        saved = {trained.details["pair"]: trained for trained in folder.finished().values()} if folder else {}
        pending = [pair for pair in pairs if _key(pair) not in saved]
        fitted = pool.map(partial(_mixed, setup.corpus), pending)
        for trained in tqdm(fitted, total=len(pending), disable=not setup.resources.progress, leave=False):
            saved[trained.details["pair"]] = trained
            if folder:
                folder.save(trained.spec, [trained])
    return [_as_result(saved[_key(pair)], like=pair[0]) for pair in pairs]


def _key(pair: tuple[Result, Result]) -> str:
    return " ".join(result.name for result in pair)


def _mixed(corpus: Corpus, pair: tuple[Result, Result]) -> Trained:
    trained = mix(pair, corpus).as_trained()
    return trained._replace(details=trained.details | {"pair": _key(pair)})


def _as_result(trained: Trained, like: Result) -> Result:
    exemplars = Score.joined([like.train, like.dev, like.test]).exemplars
    details = {name: value for name, value in trained.details.items() if name != "pair"}
    return Result.of(trained._replace(details=details), exemplars, len(like.dev.bits))


def _retrained(setup: Setup, variant: Variant, chosen: Results) -> Results:
    if (folder := folder_of(variant, chosen)) == NETWORKS:
        return chosen
    log.info(f"What the gain is made of: {variant.alignment} alignment, {variant.statistics} statistics.")
    return setup.under(variant).train(folder, [result.spec for result in chosen])
