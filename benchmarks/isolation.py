"""A benchmark in a process of its own, with an empty compilation cache."""

import importlib
import multiprocessing
import os
import tempfile
from concurrent.futures import ProcessPoolExecutor

import jtt
from benchmarks.result import Result, Skipped


def run_alone(name: str) -> list[Result]:
    # These would tie the peers' BLAS to kernels for an older processor.
    for variable in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(variable, None)
    with tempfile.TemporaryDirectory() as cache:
        os.environ["JAX_COMPILATION_CACHE_DIR"] = cache
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            return pool.submit(_run, name).result()


def _run(name: str) -> list[Result]:
    if name != "gpu":
        os.environ["JAX_PLATFORMS"] = "cpu"
    jtt.tune_runtime()
    try:
        benchmark = importlib.import_module(f"benchmarks.{name}")
    except ModuleNotFoundError as error:
        raise Skipped(f"{error.name} is not installed; install jtt's `bench` extra") from None
    return benchmark.run()
