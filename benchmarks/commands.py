"""Every command as a whole process, with an empty and then a warm compilation cache."""

import os
import shlex
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import jtt
from benchmarks.corpora import switchboard
from benchmarks.result import Result, real_data, timed

CALL, HARPER, SWITCHBOARD, TENFOLD = "a 30 s call", "Harper Valley", "Switchboard", "ten Switchboards"
RAGGED = "300 simulated calls, each of another length"
SPLIT = (HARPER, SWITCHBOARD, TENFOLD)
FIGURE_1 = "--models=mlp,ngram --conditioning=ui,ci --context=1-10 --hidden=1,2,4,8 --schedule=complete"
CASES = {
    "--help": [""],
    "demo": [""],
    "bench": [""],
    "inspect": [CALL, *SPLIT],
    "prepare --out=OUT": [CALL, *SPLIT],
    "predict --model=switchboard --out=OUT": [CALL, *SPLIT],
    "evaluate --model=switchboard --out=OUT": [CALL, *SPLIT],
    "synchrony --out=OUT": [HARPER, SWITCHBOARD],
    "study --out=OUT": [HARPER, SWITCHBOARD],
    "sweep --out=OUT": [*SPLIT, RAGGED],
    f"sweep --out=OUT {FIGURE_1}": [SWITCHBOARD],
    "sweep --out=OUT --features=q+z-floor5 --hidden=5,200 --context=1,50": [HARPER],
    "sweep --out=OUT --hidden=5,200 --context=1,50": [SWITCHBOARD],
    "sweep --out=OUT --features=q+z-floor5 --hidden=5 --seeds=3": [HARPER, RAGGED],
    "sweep --out=OUT --features=q+z-floor5 --hidden=5 --seeds=2000": [HARPER],
    "sweep --out=OUT --models=esn --seeds=200": [HARPER],
}


def run() -> list[Result]:
    with tempfile.TemporaryDirectory() as folder:
        corpora = _corpora(Path(folder))
        return [
            _timed(command, name, corpora.get(name)) for command, names in CASES.items() for name in names
        ]


def _corpora(folder: Path) -> dict[str, Path]:
    real, calls = switchboard(), jtt.simulate_corpus(300, 70)
    repeated = [replace(c, name=f"{c.name}-{copy}") for copy in range(10) for c in real]
    ragged = [
        jtt.Conversation(
            c.name,
            c.activity[:, : 2 * (50 + i)],
            {"energy": c.features["energy"][:, : 2 * (50 + i)]},
            split=c.split,
        )
        for i, c in enumerate(calls)
    ]
    jtt.save_corpus(replace(real, conversations=repeated), folder / "tenfold")
    jtt.save_corpus(replace(calls, conversations=ragged), folder / "ragged")
    return {
        CALL: jtt.write_simulation(folder / "call", conversations=1, seconds=30),
        HARPER: real_data("harper-valley/split.csv"),
        SWITCHBOARD: real_data("switchboard/split.csv"),
        TENFOLD: folder / "tenfold",
        RAGGED: folder / "ragged",
    }


def _timed(command: str, name: str, corpus: Path | None) -> Result:
    def seconds(cache: str) -> float:
        with tempfile.TemporaryDirectory() as scratch:
            arguments = [*shlex.split(command), *[f"--corpus={corpus}"] * bool(corpus)]
            environment = os.environ | {"JAX_COMPILATION_CACHE_DIR": cache}
            line = [sys.executable, "-m", "jtt", *arguments]
            return timed(
                lambda: subprocess.run(line, cwd=scratch, env=environment, capture_output=True, check=True)
            )[1]

    with tempfile.TemporaryDirectory() as cache:
        cold = seconds(cache)
        details = (
            {} if name == TENFOLD or not any(Path(cache).iterdir()) else {"warm seconds": seconds(cache)}
        )
    label = command.replace(" --out=OUT", "") + f", on {name}" * bool(name)
    print(f"{label}: {cold:.1f} s", *details.values(), file=sys.stderr)
    return Result(label, cold, "s", details=details)
