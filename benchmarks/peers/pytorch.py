"""A network in PyTorch."""

import time
from functools import partial

import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from benchmarks.peers.task import Outcome, Task

SCORED_AT_ONCE = 4096


def train(task: Task, device: str = "cpu") -> Outcome:
    torch.set_num_threads(1)
    put = partial(torch.tensor, device=device)
    weights = [put(part, requires_grad=True) for part in task.first_weights()]
    torch.optim.Adam(weights)  # The first optimiser imports for a second or two, which is not training.
    inputs, labels = put(task.train.inputs), put(task.train.labels)
    scored = (task.train, inputs), (task.dev, put(task.dev.inputs))
    counts = None if task.train.weights is None else put(task.train.weights / task.train.weights.mean())

    def log_odds(rows: torch.Tensor) -> torch.Tensor:
        return torch.tanh(torch.addmm(weights[1], rows, weights[0])) @ weights[2] + weights[3]

    def evaluate(optimizer: torch.optim.Optimizer, rows: slice) -> torch.Tensor:
        optimizer.zero_grad()
        own = None if counts is None else counts[rows]
        loss = binary_cross_entropy_with_logits(log_odds(inputs[rows]), labels[rows], own)
        loss.backward()
        return loss

    start = time.perf_counter()
    for stride, steps in task.stages:
        if task.batch:
            adam = torch.optim.Adam(weights, betas=(0.9, 0.99), weight_decay=task.decay, fused=True)
            for step in range(steps):
                adam.param_groups[0]["lr"] = task.learning_rate * min(
                    50 * (step + 1) / steps, 1 - step / steps
                )
                first = step * task.batch % (len(inputs) - task.batch)
                evaluate(adam, slice(first, first + task.batch))
                adam.step()
        else:
            lbfgs = torch.optim.LBFGS(weights, max_iter=steps, history_size=10, line_search_fn="strong_wolfe")
            lbfgs.step(lambda: evaluate(lbfgs, slice(0, len(inputs) // stride)))  # noqa: B023
    with torch.no_grad():
        scores = [
            data.bits(torch.cat([*map(log_odds, rows.split(SCORED_AT_ONCE))]).cpu().numpy())
            for data, rows in scored
        ]
    return Outcome(time.perf_counter() - start, scores[1])
