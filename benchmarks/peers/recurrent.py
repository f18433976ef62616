"""A PyTorch LSTM on both parties' speech activity, with an output for each party and target."""

import time
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import torch
from torch import nn
from torch.nn.functional import binary_cross_entropy_with_logits

from jtt import Conversation
from jtt.features.targets import Target
from jtt.runtime import cores

# Chosen on Switchboard's dev set.
UNITS, LANES, CHUNK_FRAMES, LEARNING_RATE, DECAY = 64, 32, 150, 0.015, 0.02


class Lstm(nn.Module):
    def __init__(self, targets: Mapping[Target, float], seed: int = 0) -> None:
        """`targets` gives each one's weight in the loss."""
        super().__init__()
        torch.manual_seed(seed)
        self.seed = seed
        self.targets, self.emphasis = list(targets), torch.tensor([*targets.values()])[:, None]
        self.cell, self.readout = nn.LSTM(4, UNITS), nn.Linear(UNITS, 2 * len(targets))
        with torch.no_grad():
            # Gates that start with memories from one frame to half a minute long.
            forget = torch.linspace(0, np.log(300), UNITS)
            self.cell.get_parameter("bias_hh_l0")[: 2 * UNITS].add_(torch.cat([-forget, forget]))

    def forward(
        self, before: torch.Tensor, state: object = None
    ) -> tuple[torch.Tensor, tuple[torch.Tensor, ...]]:
        """(frames, lanes, targets, 2) log odds, from the (frames, lanes, 2) activity of the frames before."""
        a, b = before.unbind(-1)
        hidden, after = self.cell(2 * torch.stack([a, b, a * b, (1 - a) * (1 - b)], -1) - 1, state)
        return self.readout(hidden).unflatten(-1, (-1, 2)), after

    def forecasts(self, conversations: Sequence[Conversation]) -> list[np.ndarray]:
        """(targets, 2, frames) probabilities for each conversation."""
        found = []
        for first in range(0, len(conversations), LANES):
            batch = conversations[first : first + LANES]
            before = nn.utils.rnn.pad_sequence([torch.from_numpy(_before(c.activity)).float() for c in batch])
            with torch.no_grad():
                lanes = torch.sigmoid(self(before)[0]).permute(1, 2, 3, 0).numpy()
            found += [lane[..., : c.frames] for lane, c in zip(lanes, batch, strict=True)]
        return found


def train(lstm: Lstm, conversations: Sequence[Conversation], steps: int, pauses: int) -> Iterator[float]:
    """Adam with truncated backpropagation and a carried state. Yields the seconds trained at each pause."""
    torch.set_num_threads(cores())
    torch.set_flush_denormal(True)
    start, seconds = time.perf_counter(), 0.0
    adam = torch.optim.AdamW(lstm.parameters(), betas=(0.9, 0.99), weight_decay=DECAY, fused=True)
    rng = np.random.default_rng(lstm.seed)
    lanes = [_chunks(conversations, lstm.targets, rng) for _ in range(LANES)]
    state = (torch.zeros(1, LANES, UNITS),) * 2
    for step in range(steps):
        before, labels, going = (
            torch.from_numpy(np.stack(part, 1)).float() for part in zip(*map(next, lanes), strict=True)
        )
        log_odds, state = lstm(before, tuple(part.detach() * going[..., None] for part in state))
        adam.zero_grad()
        binary_cross_entropy_with_logits(log_odds, labels, lstm.emphasis).backward()
        nn.utils.clip_grad_norm_(lstm.parameters(), 0.1)
        adam.param_groups[0]["lr"] = LEARNING_RATE * min(50 * (step + 1) / steps, 1 - step / steps)
        adam.step()
        if (step + 1) % (steps // pauses) == 0:
            yield (seconds := seconds + time.perf_counter() - start)
            start = time.perf_counter()


def _chunks(
    conversations: Sequence[Conversation], targets: Sequence[Target], rng: np.random.Generator
) -> Iterator[tuple[np.ndarray, ...]]:
    """Random conversations, either way round: inputs, labels, and whether the chunk follows the last."""
    while True:
        activity = conversations[int(rng.integers(len(conversations)))].activity[:: rng.choice([1, -1])]
        frames = min(target.exemplars(activity.shape[1]) for target in targets)
        before, labels = _before(activity), np.stack([t.labels(activity).T[:frames] for t in targets], 1)
        for at in range(0, frames - CHUNK_FRAMES + 1, CHUNK_FRAMES):
            yield before[at : at + CHUNK_FRAMES], labels[at : at + CHUNK_FRAMES], np.array([at > 0])


def _before(activity: np.ndarray) -> np.ndarray:
    return np.pad(activity.T[:-1], ((1, 0), (0, 0)))
