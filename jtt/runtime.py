"""How jtt asks XLA to compile and run."""

import math
import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar

import jax
import numpy as np
import platformdirs
from numpy.typing import DTypeLike

T = TypeVar("T")
R = TypeVar("R")
# On NVIDIA cards float32 products default to TF32, whose noise would swamp SCG's comparison of two losses.
PRECISION = jax.lax.Precision.HIGHEST
COMPILER_OPTIONS = {
    # XLA otherwise uses only half of each AVX-512 register. Other processors ignore it.
    "xla_cpu_prefer_vector_width": 512,
    # Every core has work of its own, and handing parts of a step to other threads costs more than it saves.
    "xla_disable_hlo_passes": "cpu-parallel-task-assigner",
    # The default order of operations lets XLA hand a part of even the smallest step to another thread.
    "xla_cpu_scheduler_type": "CPU_SCHEDULER_TYPE_MEMORY_OPTIMIZED",
}


def kernel(*static: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """`jax.jit` with jtt's compiler options, for an outermost function with these static arguments."""
    return lambda function: jax.jit(function, static_argnames=static, compiler_options=COMPILER_OPTIONS)


def tune_runtime() -> None:
    """Set up this process as the `jtt` command does. Call it before anything else uses JAX.

    jtt runs one group of models per core, each on its own thread. This has JAX compute on the thread that
    calls it, for every JAX program in the process. It also keeps compiled kernels in the user's cache folder,
    or in `JAX_COMPILATION_CACHE_DIR` if that is set.
    """
    jax.config.update("jax_cpu_enable_async_dispatch", False)
    folder = os.environ.get("JAX_COMPILATION_CACHE_DIR", platformdirs.user_cache_dir("jtt"))
    jax.config.update("jax_compilation_cache_dir", folder)
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)


def cores() -> int:
    """The cores that this process may use, which under SLURM or taskset are not all of the machine's."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def on_every_core(work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """`map` on threads that the whole process shares, so `work` must not call this in turn."""
    return _threads().map(work, items)


@cache
def _threads() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(cores())


def rounded_up(size: int, least: int = 1) -> int:
    """`size` raised by at most a quarter, to one of few values, so that similar arrays share a kernel."""
    step = 1 << max(0, size.bit_length() - 3)
    return max(least, -(-size // step) * step)


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike) -> np.ndarray:
    """Zeros on a 64-byte boundary, which the CPU device then shares with NumPy in place of copying them."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.zeros(size + 64, np.uint8)
    return memory[-memory.ctypes.data % 64 :][:size].view(dtype).reshape(shape)
