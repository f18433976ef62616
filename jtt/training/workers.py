"""Run groups of models on this machine's devices or on a cluster, behind one interface."""

import queue
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from threadpoolctl import threadpool_limits
from tqdm import tqdm

from jtt.runtime import cores
from jtt.training.devices import worker_devices
from jtt.training.settings import Resources
from jtt.training.supervision import Supervisor

BAR = "{percentage:3.0f}%|{bar}| {elapsed} elapsed"


class Group(Protocol):
    """Models that train together. It is small and can be pickled: the data that groups share is not in it."""

    @property
    def cost(self) -> float:
        """Roughly the seconds that it takes on one core."""

    def run(self, shared: Any, supervisor: Supervisor) -> Any: ...


Submit = Callable[[Group, Callable[[float], object], Path | None], Future[Any]]
"""Starts a group, given what to tell of its progress and where it may keep a checkpoint."""


class Workers(NamedTuple):
    size: int
    platform: str
    description: str
    submit: Submit


def open_workers(resources: Resources, shared: Any) -> AbstractContextManager[Workers]:
    """Workers that hand `shared` to every group that they run."""
    if resources.scheduler:
        from jtt.training.cluster import cluster_workers

        return cluster_workers(resources, shared)
    return _local_workers(resources, shared)


def run_groups(
    workers: Workers,
    groups: Sequence[Group],
    progress: bool,
    checkpoint_of: Callable[[Any], Path | None] = lambda group: None,
) -> Iterator[tuple[int, Any]]:
    """Start the groups in order, and yield each one's index and result as it finishes."""
    total, lock = sum(group.cost for group in groups), threading.Lock()
    done = [0.0] * len(groups)
    with tqdm(
        total=total, bar_format=BAR, smoothing=0, disable=not (progress and groups), mininterval=0.5
    ) as bar:

        def advance(index: int, share: float) -> None:
            with lock:
                done[index] += share
                # At first nearly all of the time is compilation, which says nothing about the rest.
                bar.bar_format = BAR + (", {remaining} left" if bar.n > total / 50 else "")
                bar.update(min(share * groups[index].cost, total - bar.n))

        futures = {
            workers.submit(group, partial(advance, index), checkpoint_of(group)): index
            for index, group in enumerate(groups)
        }
        for future in as_completed(futures):
            index = futures.pop(future)
            yield index, future.result()
            advance(index, 1 - done[index])


class DevicePool:
    """Runs groups on the threads that call it, each on a device that no other group has at the time."""

    def __init__(self, devices: Sequence[Any], shared: Any) -> None:
        self.shared, self.stop = shared, threading.Event()
        self._idle: queue.SimpleQueue[Any] = queue.SimpleQueue()
        for device in devices:
            self._idle.put(device)

    def run(self, group: Group, advance: Callable[[float], object], checkpoint: Path | None) -> Any:
        device = self._idle.get()
        try:
            return group.run(self.shared, Supervisor(device, advance, self.stop, checkpoint))
        finally:
            self._idle.put(device)


@contextmanager
def _local_workers(resources: Resources, shared: Any) -> Iterator[Workers]:
    devices = worker_devices(resources)
    pool, threads = DevicePool(devices, shared), ThreadPoolExecutor(len(devices))
    description = f"{len(devices)} x {devices[0].device_kind}"
    # NumPy's own threads spin after each product, on cores that other workers need.
    with threadpool_limits(max(1, cores() // len(devices)), "blas"):
        try:
            yield Workers(
                len(devices), devices[0].platform, description, lambda *work: threads.submit(pool.run, *work)
            )
        finally:
            pool.stop.set()
            threads.shutdown(cancel_futures=True)
