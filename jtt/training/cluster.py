"""Workers on a Dask Distributed cluster."""

import logging
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, cast

from jtt.errors import JttError
from jtt.machine import versions
from jtt.runtime import tune_runtime
from jtt.training.devices import worker_devices
from jtt.training.settings import Resources
from jtt.training.workers import DevicePool, Group, Workers

try:
    import distributed
except ModuleNotFoundError:
    raise JttError("--scheduler needs Dask Distributed: install jtt's `cluster` extra.") from None

log = logging.getLogger(__name__)
CONNECT_SECONDS = 5


class Shared(distributed.WorkerPlugin):
    """A run's data. The scheduler hands a plugin to each worker once, also to one that joins later."""

    def __init__(self, data: Any, device: str) -> None:
        self.name, self.data, self.device = f"jtt-{uuid.uuid4().hex}", data, device

    def setup(self, worker: Any) -> None:
        tune_runtime()
        self.pool = DevicePool(worker_devices(Resources(self.device, worker.state.nthreads)), self.data)

    def teardown(self, worker: Any) -> None:
        self.pool.stop.set()


@contextmanager
def cluster_workers(resources: Resources, shared: Any) -> Iterator[Workers]:
    """A worker for each thread of the cluster. A group that was on a lost worker starts again on another."""
    with _connected(str(resources.scheduler)) as client:
        if not client.nthreads():
            log.info(f"Waiting for a worker to join {resources.scheduler}.")
            client.wait_for_workers(1)
        platform, kind = _checked_hardware(client, resources.device)
        plugin = Shared(shared, resources.device)
        client.register_plugin(plugin)
        executor = client.get_executor(pure=False)
        size = resources.workers or sum(client.nthreads().values())

        def submit(group: Group, advance: Callable[[float], object], checkpoint: Path | None) -> Future[Any]:
            return executor.submit(_run, plugin.name, group)

        try:
            yield Workers(size, platform, f"{size} x {kind} through Dask", submit)
        except (distributed.KilledWorker, CancelledError) as error:
            raise JttError(
                f"The cluster lost its work ({error}). The same command goes on from here."
            ) from None
        finally:
            executor.shutdown(wait=False)
            if client.status == "running":
                with suppress(OSError):
                    client.unregister_worker_plugin(plugin.name)


def _connected(address: str) -> distributed.Client:
    try:
        return distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise JttError(f"No Dask scheduler answers at --scheduler={address} ({error}).") from None


def _checked_hardware(client: distributed.Client, device: str) -> tuple[str, str]:
    """The platform and kind of the workers' devices, once they are known to run this version of jtt."""
    try:
        found = client.run(_hardware, device)
    except ImportError as error:
        raise JttError(f"A Dask worker cannot import jtt ({error}). Install it there.") from None
    for worker, (_, _, version) in found.items():
        if version != versions()["jtt"]:
            raise JttError(f"The Dask worker {worker} has jtt {version}, and this is {versions()['jtt']}.")
    return min(found.values())[:2]


def _hardware(device: str) -> tuple[str, str, str]:
    tune_runtime()
    first = worker_devices(Resources(device))[0]
    return first.platform, first.device_kind, versions()["jtt"]


def _run(name: str, group: Group) -> Any:
    return cast(Shared, distributed.get_worker().plugins[name]).pool.run(group, lambda share: None, None)
