import csv
import json
import os
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor

import jax
import pytest

import jtt
from jtt.training import cluster

GRID = [
    *jtt.Grid(("mlp", "ngram"), ("q", "q+z-floor5", "q+z", "q+z-speech"), context=3, hidden=(1, 5)),
    *jtt.Grid("esn", context=3, units=20, connectivity=0.2),
]


def test_results_agree_across_one_two_and_four_devices(calls, tmp_path, spawn):
    # Enough units for several packs, so that how they are dealt depends on the devices.
    flags = (
        "--features=z-floor5",
        "--context=2",
        "--hidden=2,48",
        "--seeds=8",
        "--effort=0.3",
        "--device=cpu",
        "--noreport",
    )
    scores = []
    for devices in (1, 2, 4):
        out, environment = tmp_path / str(devices), os.environ | {"JAX_NUM_CPU_DEVICES": str(devices)}
        process = spawn(
            "-m",
            "jtt",
            "sweep",
            "--corpus",
            calls,
            "--out",
            out,
            f"--workers={devices}",
            *flags,
            env=environment,
        )
        assert process.wait() == 0, process.stderr.read()
        assert json.loads((out / "run.json").read_text())["device"] == f"{devices} x cpu"
        with (out / "results.csv").open() as file:
            scores.append({row["name"]: float(row["dev_bits"]) for row in csv.DictReader(file)})
    assert scores[1] == pytest.approx(scores[0], abs=0.001)
    assert scores[2] == pytest.approx(scores[0], abs=0.001)


@pytest.mark.skipif(jax.default_backend() == "gpu", reason="there is a GPU")
def test_a_missing_gpu_is_an_error(jtt_cli, calls, tmp_path):
    outcome = jtt_cli("sweep", "--corpus", calls, "--out", tmp_path / "run", "--device=gpu")
    assert outcome.code and "--device=gpu" in outcome.err and not (tmp_path / "run").exists()


def test_a_cluster_gives_the_local_results_even_if_a_worker_is_killed(
    small_corpus, tmp_path, spawn, wait_until
):
    quiet, file = {"stderr": subprocess.DEVNULL, "cwd": tmp_path}, tmp_path / "scheduler.json"
    local = "--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"
    spawn("-m", "dask", "scheduler", "--port=0", f"--scheduler-file={file}", *local, **quiet)
    wait_until(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
    address = json.loads(file.read_text())["address"]
    workers = [
        spawn("-m", "dask", "worker", address, "--nthreads=1", "--no-nanny", *local, **quiet)
        for _ in range(2)
    ]
    expected = jtt.sweep(small_corpus, GRID, resources=jtt.Resources(workers=2)).rows()
    resources = jtt.Resources(scheduler=address)

    with cluster.distributed.Client(address, set_as_default=False) as client, ThreadPoolExecutor(1) as pool:
        client.wait_for_workers(2, timeout=60)
        assert jtt.sweep(small_corpus, GRID, resources=resources).rows() == expected
        assert not any(
            name.startswith("jtt")
            for names in client.run(lambda dask_worker: list(dask_worker.plugins)).values()
            for name in names
        )

        running = pool.submit(jtt.sweep, small_corpus, GRID, tmp_path / "run", resources=resources)
        wait_until(lambda: all(client.processing().values()))
        workers[0].kill()
        assert not running.done()
        assert running.result(timeout=120).rows() == expected
        assert len(client.nthreads()) == 1


def test_an_unreachable_scheduler_is_an_error(jtt_cli, calls, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.5)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        outcome = jtt_cli("sweep", "--corpus", calls, "--out", tmp_path, f"--scheduler={address}")
    assert outcome.code and f"No Dask scheduler answers at --scheduler={address}" in outcome.err
