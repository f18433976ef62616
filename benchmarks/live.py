"""The shipped model live, on one core: a stream's step, many streams, and what a detector's flags cost it."""

import os
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import jax
import numpy as np
import soundfile

import jtt
from benchmarks.result import Result, real_data, timed

STEPS, CALLS, RATE = 20_000, 10_000, 8000
# The target is about 0.2 ms, which is taken to be anything that rounds to it.
AIM_MS, ABOUT_MS = 0.2, 0.25


def run() -> list[Result]:
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    model, rng = jtt.load_model("switchboard"), np.random.default_rng(0)
    flags, audio = jtt.Stream(model), jtt.Stream(model, RATE)
    streams, frame = jtt.Streams(model, CALLS), round(RATE * model.framing.step_seconds)
    compiled = []
    jax.monitoring.register_event_duration_secs_listener(
        lambda event, *_, **__: compiled.append(event) if event.endswith("backend_compile_duration") else None
    )
    steps = {
        "flags": _times(lambda each: flags.push(activity=each), rng.random((STEPS, 2)) < 0.4),
        "audio": _times(audio.push, rng.integers(-3000, 3000, (STEPS, frame, 2), np.int16)),
    }
    batched = _times(lambda each: streams.step(activity=each), rng.random((200, CALLS, 2)) < 0.4)
    real_time = CALLS * model.framing.step_seconds / np.percentile(batched, 99)
    return [
        *(_latency(name, seconds) for name, seconds in steps.items()),
        Result(
            "Activity streams in real time on one core",
            real_time,
            "calls",
            CALLS,
            details=_summary(batched),
            method=f"From the 99th percentile of a step of {CALLS:,} calls.",
        ),
        Result("Compilations after a stream is made", len(compiled), "kernels", 0, lower_is_better=True),
        _detector_cost(model),
    ]


def _times(step: Callable[[Any], object], inputs: Iterable[Any]) -> np.ndarray:
    return np.array([timed(partial(step, each))[1] for each in inputs])


def _summary(seconds: np.ndarray) -> dict[str, float]:
    return {"median ms": 1000 * float(np.median(seconds)), "worst ms": 1000 * float(seconds.max())}


def _latency(name: str, seconds: np.ndarray) -> Result:
    slow = 1000 * float(np.percentile(seconds, 99))
    return Result(
        f"One stream's step on {name}, 99th percentile", slow, "ms", ABOUT_MS, AIM_MS, True, _summary(seconds)
    )


def _detector_cost(model: jtt.Model) -> Result:
    folder = real_data("harper-valley")
    corpus = jtt.load_corpus(folder / "split.csv", audio=False)
    corpus = replace(corpus, conversations=[replace(c, split=None) for c in corpus])
    recordings = {path.stem: path for path in folder.rglob("*.flac")}

    def detected(conversation: jtt.Conversation) -> jtt.Conversation:
        samples, rate = soundfile.read(recordings[conversation.name], dtype="int16")
        detector = jtt.Detector(rate)
        return jtt.Conversation(conversation.name, detector.step(detector.init(), samples)[1])

    heard = [detected(conversation) for conversation in corpus]
    each = {
        "words in, words scored": jtt.evaluate(model, corpus),
        "flags in, words scored": jtt.evaluate(model, corpus, heard=heard),
        "flags in, flags scored": jtt.evaluate(model, heard),
    }
    details = {name: {k: v.value for k, v in found.measures().items()} for name, found in each.items()}
    words, flags, _ = (found.score for found in each.values())
    cost = words.gain_over(flags)
    method = (
        "All 42 Harper Valley calls, with jtt's detector in place of the word times as the model's input."
    )
    return Result(
        "The cost of a detector's flags",
        cost.value or np.nan,
        "bits",
        details=details | {"cost": cost},
        method=method,
    )
