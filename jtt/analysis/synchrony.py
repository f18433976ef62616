"""All of Campbell and Scherer: density, its correlation between the parties, Table 1, and naturalness."""

import logging
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import numpy as np

from jtt.analysis.correlation import correlate
from jtt.analysis.naturalness import judge
from jtt.analysis.protocols import DEV, Case, Protocol, split_protocol, target_protocol
from jtt.analysis.responses import SILENCE, Responses, baseline_answers
from jtt.analysis.results import data_notes
from jtt.analysis.synchrony_results import Candidate, Errors, Synchrony
from jtt.corpus.conversation import Conversation, Corpus
from jtt.errors import JttError
from jtt.features.density import BRIDGE_MS, WINDOW_SECONDS, utterance_density
from jtt.files import write_csv
from jtt.models.echo import EchoStateNetwork
from jtt.models.reservoir_settings import ReservoirSettings
from jtt.training.devices import worker_devices
from jtt.training.experiments import Outcome, run_experiment
from jtt.training.run_folder import RunFolder, corpus_identity, open_run
from jtt.training.settings import Resources

log = logging.getLogger(__name__)


def synchrony(
    corpus: Corpus | Sequence[Conversation],
    reservoirs: Iterable[ReservoirSettings] | None = None,
    out: str | Path | None = None,
    *,
    target: str | None = None,
    bridge_ms: float = BRIDGE_MS,
    resources: Resources | None = None,
    split_seed: int = 0,
    flags: Mapping[str, Any] | None = None,
) -> Synchrony:
    """Measure how the parties' timing fits together.

    Args:
        reservoirs: By default the paper's. Of several, such as a `reservoir_grid`, the one with the lowest
            frame error on dev is reported, or where there is no dev set the first.
        out: A folder for the tables, `run.json` and `models/`.
        target: A speaker, on whose conversations to run the paper's protocol. Without one, the network is
            trained on the training set and scored on every test side.
        bridge_ms: For density, shorter pauses than this lie within an utterance.
        flags: The command line's flags, to keep in `run.json`.
    """
    corpus = corpus if isinstance(corpus, Corpus) else Corpus(corpus)
    resources = resources or Resources()
    settings = list(dict.fromkeys([ReservoirSettings()] if reservoirs is None else reservoirs))
    if not len(corpus) or not all(c.frames for c in corpus):
        raise JttError("The corpus needs at least one conversation, and each at least one frame.")
    protocol = split_protocol(corpus, split_seed) if target is None else target_protocol(corpus, str(target))
    framing, firsts = corpus.framing, protocol.sides[:: protocol.per_conversation]
    task = Responses([side.activity for side in protocol.sides], framing.to_frames(WINDOW_SECONDS))
    if protocol.design:
        protocol.design.check(settings, task.lengths)
    devices = worker_devices(Resources() if resources.scheduler else resources)
    densities = {c.name: utterance_density(c, framing, bridge_ms) for c, _ in firsts}

    with open_run(out, _identity(protocol, settings, bridge_ms)) if out else nullcontext() as folder:
        candidates, naturalness = [], None
        if protocol.design:
            log.info(f"Fitting {len(settings):,} reservoir{'s' * (len(settings) > 1)}.")
            outcomes = run_experiment(task, protocol.design, settings, resources)
            candidates = [_candidate(protocol, outcome) for outcome in outcomes]
            order = np.argsort([each.errors.mean(DEV).value or 0 for each in candidates], kind="stable")
            candidates, best = [candidates[index] for index in order], outcomes[order[0]]
            networks = [_network(protocol, best, fit) for fit in range(len(best.readouts))]
            naturalness = judge(protocol, networks, devices)
        averages = [[density.averages for density in densities[c.name]] for c, _ in firsts]
        oriented = [(pair[party], pair[1 - party]) for pair, (_, party) in zip(averages, firsts, strict=True)]
        baselines = Errors.of(protocol, _baselines(protocol, task))
        result = Synchrony(
            protocol, bridge_ms, densities, correlate(oriented), baselines, candidates, naturalness
        )
        if folder:
            _write(result, folder, flags)
    return result


def _network(protocol: Protocol, outcome: Outcome, fit: int) -> EchoStateNetwork:
    corpus = protocol.corpus
    note = f"Its input is the partner's activity as -1 and 1, in frames of {corpus.framing.frame_ms:g} ms."
    parts = outcome.settings, outcome.reservoir, outcome.readouts[fit]
    return EchoStateNetwork(
        *parts, "tanh", SILENCE, flat=True, acausal=True, notes=(note, *data_notes(corpus))
    )


def _candidate(protocol: Protocol, outcome: Outcome) -> Candidate:
    values = np.concatenate([trial.reshape(-1, trial.shape[-1]) for trial in outcome.scores])
    return Candidate(_network(protocol, outcome, 0), Errors(protocol, protocol.cases, values))


def _baselines(protocol: Protocol, task: Responses) -> Iterator[tuple[Case, tuple[float, float]]]:
    step = protocol.per_conversation
    for members in protocol.scored.values():
        for side, following in zip(members, members[step:] + members[:step], strict=True):
            other = None if following == side else protocol.sides[following]
            for condition, answer in baseline_answers(protocol.sides[side], other).items():
                yield Case(side, condition), task.errors(side, answer)


def _identity(protocol: Protocol, settings: list[ReservoirSettings], bridge_ms: float) -> dict[str, Any]:
    people = [(c.parties, c.group) for c in protocol.corpus]
    identity = {"command": "synchrony", "target": protocol.target, "bridge_ms": bridge_ms}
    for name, listed in (("the list of speakers and groups", people), ("the list of reservoirs", settings)):
        identity[name] = f"{zlib.crc32(ascii(listed).encode()):08x}"
    return identity | corpus_identity(protocol.corpus)


def _write(result: Synchrony, folder: RunFolder, flags: Mapping[str, Any] | None) -> None:
    for network, _ in result.candidates:
        network.save(folder.model_path(network.settings.name))
    tables = {
        "density": result.density_rows(),
        "conversations": result.conversation_rows(),
        "naturalness": result.detection_rows(),
        "reservoirs": result.reservoir_rows(),
        "results": result.rows(),
    }
    for name, rows in tables.items():
        if rows:
            write_csv(folder.path / f"{name}.csv", rows)
    folder.note(flags=flags, notes=result.notes)
