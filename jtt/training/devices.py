"""Which devices do the work, and how much of it suits one at a time."""

from typing import Any

import jax

from jtt.errors import JttError
from jtt.runtime import cores
from jtt.training.problems import SCORED_AT_ONCE
from jtt.training.settings import Resources

# On a CPU a block's activations should stay in the core's own cache. Past this size XLA also shares each
# product among threads, which costs up to a third more when every core already has work.
CPU_BLOCK_BYTES = 2**18
GPU_MEMORY_SHARE = 1 / 64
LEAST_BLOCK = 128
MOST_CPU_BLOCK = 512
PACK_UNITS = {"cpu": 288, "gpu": 2048}


def worker_devices(resources: Resources) -> list[Any]:
    """The device of each worker thread. CPU workers share a device, and so each compiled kernel."""
    try:
        devices = jax.local_devices(backend=None if resources.device == "auto" else resources.device)
    except RuntimeError as error:
        raise JttError(
            f"--device={resources.device} was asked for, but JAX sees none ({error}). "
            "For an NVIDIA card, install jtt's `cuda` extra."
        ) from None
    count = resources.workers or max(len(devices), cores() if devices[0].platform == "cpu" else 1)
    return [devices[index % len(devices)] for index in range(count)]


def pack_units(platform: str) -> int:
    """How many hidden units a pack should hold."""
    return PACK_UNITS.get(platform, PACK_UNITS["gpu"])


def block_size(device: Any, units: int, columns: int, exemplars: int) -> int:
    """Exemplars per block, a power of two, for a pack whose iterations see at most `exemplars`."""
    if device.platform == "cpu":
        room, most = CPU_BLOCK_BYTES, MOST_CPU_BLOCK
    else:
        room, most = device.memory_stats()["bytes_limit"] * GPU_MEMORY_SHARE, SCORED_AT_ONCE
    fitting = 1 << int(max(1, room // (4 * (units + columns)))).bit_length() - 1
    return max(LEAST_BLOCK, min(fitting, most, 1 << (exemplars - 1).bit_length()))
