"""A sweep's N-grams, which share the counts of their longest context."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from jtt.features.contexts import Inputs
from jtt.features.counts import MOST_BITS, prefix_starts
from jtt.models.ngram import fit_ngram
from jtt.training.grid import Spec
from jtt.training.supervision import Supervisor
from jtt.training.workspace import Trained, Workspace, inputs_of


@dataclass(frozen=True)
class NGramGroup:
    specs: tuple[Spec]
    widest: Inputs
    cost: float = 0.05

    def run(self, workspace: Workspace, supervisor: Supervisor) -> list[Trained]:
        (spec,) = self.specs
        tallies = workspace.tallies(self.widest, spec.target)
        bits = tallies.histories.bits[:, : inputs_of(spec).width]
        firsts = prefix_starts(bits)
        ngram, log_odds = fit_ngram(
            bits[firsts], *(np.add.reduceat(t, firsts) for t in (tallies.train, tallies.dev))
        )
        losses = np.logaddexp(0, np.outer(log_odds, [1, -1])) / np.log(2)
        return [
            workspace.trained(
                spec, ngram, tallies.part_losses(firsts, losses[..., None])[:, 0], status="fitted"
            )
        ]


def plan_ngrams(specs: Sequence[Spec], workspace: Workspace, workers: int, platform: str) -> list[NGramGroup]:
    groups = []
    for conditioning, target in dict.fromkeys((spec.conditioning, spec.target) for spec in specs):
        family = [spec for spec in specs if (spec.conditioning, spec.target) == (conditioning, target)]
        widest = inputs_of(max(family, key=lambda spec: spec.context))
        if min(2**widest.width, int(workspace.parts(target).bounds[-1])) * widest.width > MOST_BITS:
            workspace.tallies(widest, target)  # Too many histories must be refused before anything trains.
        groups += [NGramGroup((spec,), widest) for spec in family]
    return groups
