"""Run reservoirs over sequences at full vector width, however few and unequal the sequences are.

A reservoir forgets where it started. So a tape is cut into equal stretches, one per lane, and each lane warms
up on the rows before its stretch. That is then checked: every lane must start in the state in which the lane
before it ends. If not, the warm-up grows, until it is quicker to cut only between sequences.
"""

import math
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import jax
import numpy as np

from jtt.models.collectors import Collector, Nothing, Outputs, Products, advance
from jtt.models.readout import Moments
from jtt.models.reservoir import Reservoir
from jtt.models.reservoir_settings import ReservoirSettings
from jtt.models.tape import Sequences, Tape, batches
from jtt.runtime import aligned_zeros, cores, rounded_up

T = TypeVar("T")

# On a CPU the states of all lanes should stay in cache, where a power of two would make their rows collide.
CPU_LANES, WIDE_CPU_LANES, WIDE_UNITS, GPU_LANES = 320, 192, 200, 1024
# A step takes as long as this many further lanes would, whatever its width.
IDLE_LANES = 16
TAPE_STEPS_PER_LANE, CHUNK_STEPS = 1024, 128
TAPE_VALUES_PER_LANE, CHUNK_VALUES_PER_LANE = 2**13, 2**12
LEAST_STRETCH = 32
GROWTH = 4
# A few roundings of a float32 state.
SEAM_TOLERANCE = 1e-6


def forgetting_steps(settings: ReservoirSettings) -> int:
    """A first guess at the warm-up, from the decay of the reservoir's linear part."""
    kept = 1 - settings.leak_rate * (1 - min(max(settings.spectral_radius, 0.05), 0.8))
    return math.ceil(math.log(SEAM_TOLERANCE) / math.log(kept)) + 1


def _common_slots(reservoirs: Reservoir) -> int | None:
    """About half of the slots, if only the crowded units use the rest."""
    slots = reservoirs.sources.shape[1]
    common = max(4, slots // 2)
    return (
        None if slots < common + 3 or reservoirs.strengths[:, common:, reservoirs.crowded :].any() else common
    )


@dataclass
class Driver:
    """Reservoirs of one shape, and the sequences that drive them. The state is zero before each sequence.

    Attributes:
        reservoirs: Stacked along a first axis.
        warm_up: The steps to try first. It keeps what it has had to grow to.
        threads: How many tapes run at once.
        tick: Is told of the steps done, and may raise to stop the work.
    """

    reservoirs: Reservoir
    sequences: Sequences
    window: int
    warm_up: int
    device: Any
    threads: int = 1
    tick: Callable[[int], object] = lambda steps: None

    def __post_init__(self) -> None:
        if np.all(self.reservoirs.leak_rate == 1):
            self.reservoirs = self.reservoirs._replace(leak_rate=None)
        self.common = _common_slots(self.reservoirs)
        self.reservoirs = self.put(self.reservoirs)
        self.count, self.units = self.reservoirs.bias.shape
        cpu_lanes = CPU_LANES if self.units < WIDE_UNITS else WIDE_CPU_LANES
        self.at_once = self.device.platform != "cpu"
        self.lanes = GPU_LANES if self.at_once else cpu_lanes
        self.columns = sum(part.shape[1] for part in self.sequences.series(0, self.window))

    @staticmethod
    def of(
        settings: ReservoirSettings, reservoir: Reservoir, sequences: Sequences, devices: Sequence[Any] = ()
    ) -> "Driver":
        """For one reservoir, on the first of the workers' devices, or on the default one and every core."""
        devices = devices or [jax.device_put(0).device] * cores()
        stacked = jax.tree.map(lambda array: array[None], reservoir)
        warm_up = forgetting_steps(settings)
        return Driver(stacked, sequences, settings.window, warm_up, devices[0], len(devices))

    def put(self, arrays: T) -> T:
        """A kernel whose arguments are still being copied waits for XLA's threads, not the caller's."""
        return jax.block_until_ready(jax.device_put(arrays, self.device))

    def moments(self, indices: Sequence[int], washout: int, dtype: str) -> Iterator[Moments]:
        """(reservoirs, ...) moments that add up to those of these sequences."""

        def gather(tape: Tape, cuts: np.ndarray, pieces: Iterator[Any]) -> Moments:
            blocks = next(pieces)
            for more in pieces:
                blocks = jax.tree.map(np.add, blocks, more)
            teacher_sums = (tape.rows.teacher * tape.rows.fitted).sum(axis=0, dtype=float)
            totals = np.append(teacher_sums, np.count_nonzero(tape.rows.fitted))
            return Moments.of(*blocks, totals=totals)  # type: ignore[misc]

        return (moments for _, moments in self._each_tape(indices, washout, Products(dtype), None, 0, gather))

    def outputs(
        self, indices: Sequence[int], readouts: np.ndarray | None
    ) -> Iterator[tuple[int, np.ndarray]]:
        """Each sequence's index and (reservoirs, outputs, steps) values, in order.

        Args:
            readouts: (reservoirs, outputs, units + 1), or None for the states themselves, read-only.
        """
        width = self.units if readouts is None else readouts.shape[1]
        readouts = None if readouts is None else self.put(readouts.astype(np.float32))

        def gather(tape: Tape, cuts: np.ndarray, pieces: Iterator[Any]) -> list[np.ndarray]:
            chunks, steps = list(pieces), np.diff(cuts).max()
            lanes = chunks[0] if readouts is None else np.concatenate(chunks, axis=2)[:, :, :steps]
            rows = lanes.reshape(self.count, -1, width).mT
            shifts = np.arange(len(cuts) - 1) * lanes.shape[2] - cuts[:-1]
            starts = tape.starts + shifts[np.searchsorted(cuts, tape.starts - 1, side="right") - 1]
            return [rows[..., at : at + n] for at, n in zip(starts, tape.stops - tape.starts, strict=True)]

        for batch, found in self._each_tape(indices, 0, Outputs(), readouts, self.count * width, gather):
            yield from zip(batch, found, strict=True)

    def _each_tape(
        self,
        indices: Sequence[int],
        washout: int,
        collector: Collector,
        readouts: np.ndarray | None,
        outputs: int,
        gather: Callable[[Tape, np.ndarray, Iterator[Any]], T],
    ) -> Iterator[tuple[list[int], T]]:
        width = self.columns + outputs
        room = min(CHUNK_STEPS, 1 << max(3, (CHUNK_VALUES_PER_LANE // width).bit_length() - 1))

        # States are too many to copy, so a tape's are made in one chunk, which is then in the tape's order.
        one_chunk = collector == Outputs() and readouts is None
        lanes = WIDE_CPU_LANES if one_chunk and not self.at_once else self.lanes

        def work(batch: list[int], needed: int) -> tuple[T, int]:
            tape = Tape.of([self.sequences.series(i, self.window) for i in batch], self.window, washout)
            with jax.enable_x64(), jax.default_device(self.device):
                for cuts, warm_up in _attempts(tape, lanes, needed, one_chunk):
                    run = _Run(self, tape, room, warm_up, cuts)
                    result = gather(tape, cuts, run.pieces(collector, readouts, one_chunk))
                    if not warm_up or run.seamless():
                        return result, needed
                    needed = GROWTH * warm_up
            raise AssertionError("The last attempt has no seams.")

        most = lanes * min(TAPE_STEPS_PER_LANE, max(1, TAPE_VALUES_PER_LANE // width))
        running: deque[tuple[list[int], Future[tuple[T, int]]]] = deque()

        def oldest() -> tuple[list[int], T]:
            batch, future = running.popleft()
            result, warm_up = future.result()
            self.warm_up = max(self.warm_up, warm_up)
            self.tick(self.sequences.lengths[batch].sum())
            return batch, result

        with ThreadPoolExecutor(self.threads) as pool:
            for batch in batches(indices, self.sequences.lengths + self.window, most, self.threads):
                running.append((batch, pool.submit(work, batch, self.warm_up)))
                if len(running) > self.threads:
                    yield oldest()
            while running:
                yield oldest()


def _attempts(tape: Tape, lanes: int, warm_up: int, rounded: bool) -> Iterator[tuple[np.ndarray, int]]:
    """Cuts and warm-ups, from the quickest to one that cannot fail."""

    def cost(cuts: np.ndarray, warm_up: int) -> int:
        return (np.diff(cuts).max() + warm_up) * (len(cuts) + IDLE_LANES)

    stretch = tape.stretch(lanes)
    even = tape.even_cuts(lanes, rounded_up(stretch, LEAST_STRETCH) if rounded else stretch)
    whole = tape.cuts_between_sequences(lanes)
    while cost(even, warm_up) < max(cost(whole, 0), cost(even, CHUNK_STEPS)):
        yield even, warm_up
        warm_up *= GROWTH
    yield whole, 0


class _Run:
    """One attempt at a tape: lane i takes rows [cuts[i], cuts[i + 1])."""

    def __init__(self, driver: Driver, tape: Tape, room: int, warm_up: int, cuts: np.ndarray) -> None:
        self.driver, self.tape, self.room, self.cuts = driver, tape, room, cuts
        zeros = aligned_zeros((driver.count, driver.units, len(cuts) - 1), np.float32)
        self.states: Any = zeros
        for _ in self._chunks(-warm_up, 0, room, Nothing(), None):
            pass
        self.first_states = self.states

    def pieces(self, collector: Collector, readouts: np.ndarray | None, one_chunk: bool) -> Iterator[Any]:
        """What the collector keeps of each chunk."""
        steps = int(np.diff(self.cuts).max())
        room = rounded_up(steps, LEAST_STRETCH) if one_chunk else self.room
        return self._chunks(0, steps, room, collector, readouts)

    def seamless(self) -> bool:
        used = np.count_nonzero(np.diff(self.cuts))
        starts, ends = np.asarray(self.first_states)[..., 1:used], np.asarray(self.states)[..., : used - 1]
        gaps, sizes = (np.abs(x).max(axis=(1, 2), initial=0) for x in (starts - ends, ends[:, :16]))
        return bool((gaps <= SEAM_TOLERANCE * sizes).all())

    def _chunks(self, start: int, stop: int, room: int, collector: Collector, readouts: Any) -> Iterator[Any]:
        driver = self.driver
        take = partial(advance, collector, driver.at_once, driver.common, driver.reservoirs)
        for at in range(start, stop, room):
            steps = min(room, stop - at)
            chunk = self.tape.chunk(self.cuts[:-1] + at, self.cuts[1:], steps, room, driver.window)
            self.states, kept = take(readouts, self.states, chunk, np.int32(steps))
            driver.tick(0)
            yield jax.device_get(kept)
