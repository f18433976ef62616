import errno
import os
import signal

import pytest

import jtt
from jtt.cli.main import main
from jtt.training import supervision

# Three groups, one after another, of which each network takes many short runs.
FLAGS = [
    "--features=q+z-floor5,q+z-speech,q+z",
    "--context=3",
    "--hidden=3",
    "--optimizer=adam",
    "--effort=5",
]
FLAGS += ["--workers=1", "--noreport"]
HASTY = """
from jtt.training import fitting, supervision
from jtt.cli.main import main
supervision.CHECKPOINT_SECONDS, fitting.RUN_SECONDS = 0, 0.005
main()
"""


@pytest.fixture(scope="module")
def undisturbed(calls, tmp_path_factory):
    out = tmp_path_factory.mktemp("undisturbed")
    main(["sweep", f"--corpus={calls}", f"--out={out}", *FLAGS])
    return (out / "results.csv").read_text()


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_sweep_goes_on_to_the_same_results(
    calls, tmp_path, undisturbed, spawn, wait_until, jtt_cli, monkeypatch, how
):
    command = "sweep", f"--corpus={calls}", f"--out={tmp_path}", *FLAGS
    # A test runner in the background has Ctrl-C ignored, which a child would inherit.
    process = spawn("-c", f"import signal; signal.signal(2, signal.default_int_handler){HASTY}", *command)
    wait_until(lambda: (tmp_path / "results.csv").exists() and any(tmp_path.glob("checkpoints/*.npz")))
    process.send_signal(signal.SIGSTOP)
    assert "Another jtt run" in jtt_cli(*command).err
    process.send_signal(how)
    process.send_signal(signal.SIGCONT)
    assert "Traceback" not in process.communicate()[1] and process.returncode in (130, -signal.SIGKILL)

    turns, restore = [], supervision.Supervisor.restore
    monkeypatch.setattr(
        supervision.Supervisor, "restore", lambda *a: turns.append((at := restore(*a)).turn) or at
    )
    assert "already done" in jtt_cli(*command).err
    assert turns[0] > 0
    assert (tmp_path / "results.csv").read_text() == undisturbed
    assert not [*tmp_path.glob("checkpoints/*"), *tmp_path.rglob("*.partial")]


@pytest.mark.parametrize("room", [0, 3, 4, 7, 9])
def test_a_full_disk_loses_nothing(calls, tmp_path, undisturbed, jtt_cli, monkeypatch, room):
    command, files = ("sweep", f"--corpus={calls}", f"--out={tmp_path}", *FLAGS), iter(range(room))

    def fsync(file):
        if next(files, None) is None:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fsync)
        outcome = jtt_cli(*command)
    assert outcome.code and "No space left" in outcome.err
    assert jtt_cli(*command).code == 0
    assert (tmp_path / "results.csv").read_text() == undisturbed
    assert len([jtt.load_model(path) for path in tmp_path.glob("models/*")]) == 3
