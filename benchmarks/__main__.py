"""Time jtt beside its peers: python -m benchmarks [--only=training,live] [--json]

Each benchmark runs in a process of its own with an empty compilation cache. The exit status is 1 if a figure
misses its "must".
"""

import json
import sys
from dataclasses import asdict
from typing import Any

from absl import app, flags
from tabulate import tabulate

from benchmarks.isolation import run_alone
from benchmarks.result import Result, Skipped
from jtt.machine import describe_machine

BENCHMARKS = ("training", "counted", "reservoirs", "reading", "scaling", "live", "lstm", "turns", "gpu")
ON_REQUEST = ("commands",)
ONLY = flags.DEFINE_list("only", list(BENCHMARKS), f"The benchmarks to run. There is also {ON_REQUEST[0]}.")
JSON = flags.DEFINE_bool("json", False, "Print JSON in place of the tables.")
flags.register_validator(
    ONLY, lambda names: set(names or ()) <= {*BENCHMARKS, *ON_REQUEST}, "See --help for the names."
)


def main(arguments: list[str]) -> int:
    if arguments[1:]:
        raise app.UsageError(f"Unexpected argument {arguments[1]!r}.")
    results: list[Result] = []
    skipped = {}
    for name in ONLY.value:
        print(f"Running {name}.", file=sys.stderr)
        try:
            results += run_alone(name)
        except Skipped as reason:
            skipped[name] = str(reason)
    machine = describe_machine()
    if JSON.value:
        rows = [asdict(result) | {"holds": result.holds} for result in results]
        print(json.dumps({"machine": machine, "results": rows, "skipped": skipped}, indent=2, default=float))
    else:
        _show(machine, results, skipped)
    return int(not all(result.holds for result in results))


def _show(machine: dict[str, Any], results: list[Result], skipped: dict[str, str]) -> None:
    for result in results:
        details = [f"  {name}: {_brief(value)}" for name, value in result.details.items()]
        print("\n".join([result.name, *[f"  {result.method}"] * bool(result.method), *details, ""]))
    rows = [(r.name, r.value, r.unit, r.must, r.aim, "" if r.holds else "MISSED") for r in results]
    print(tabulate(rows, ["", "measured", "unit", "must", "aim", ""], floatfmt=".4g"))
    print("", _brief(machine), *(f"Skipped {name}: {reason}." for name, reason in skipped.items()), sep="\n")


def _brief(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name} {_brief(part)}" for name, part in value.items())
    return f"{value:.5g}" if isinstance(value, float) else str(value)


if __name__ == "__main__":
    app.run(main)
