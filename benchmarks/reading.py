"""Reading: WAV files to energies, Switchboard's word files, prepared corpora, and the speech detector."""

import os
import tempfile
import tracemalloc
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np
import soundfile

import jtt
from benchmarks.result import Result, Skipped, real_data, timed
from jtt.corpus.formats.switchboard import NOT_SPEECH
from jtt.corpus.simulator import RATE
from jtt.features.detector import Detector

REPEATS = 3
RECORDINGS, RECORDING_SECONDS = 20, 1800
GAINS_DB, CROSSTALK_DB, NOISE_DB = (-20, 10), -15, -20


def run() -> list[Result]:
    """Every figure that can be measured here. Those that lack librosa or real corpora are left out."""
    results = []
    for benchmark in (wav_to_energies, long_recording, switchboard, detector_agreement):
        with suppress(Skipped), tempfile.TemporaryDirectory() as folder:
            results += benchmark(Path(folder))
    return results


def wav_to_energies(folder: Path) -> list[Result]:
    try:
        import librosa
    except ImportError:
        raise Skipped("librosa is not installed") from None
    manifest = jtt.write_simulation(folder, RECORDINGS, RECORDING_SECONDS)
    paths = sorted(folder.glob("*.wav"))
    # The peer reads no annotation, so jtt gets the shortest one.
    (folder / "short.rttm").write_text("SPEAKER x 1 0 1 <NA> <NA> a\nSPEAKER x 1 1 1 <NA> <NA> b\n")
    manifest.write_text("audio,annotation\n" + "".join(f"{path.name},short.rttm\n" for path in paths))

    def rms(path: Path) -> list[np.ndarray]:
        samples, rate = soundfile.read(path, dtype="float32")
        # A channel at a time and without padding is three times faster than librosa's plain call.
        framing = {"frame_length": rate // 5, "hop_length": rate // 10, "center": False}
        return [librosa.feature.rms(y=channel, **framing) for channel in samples.T]

    def peer() -> None:
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            list(pool.map(rms, paths))

    rms(paths[0])
    seconds = {"librosa": _best(peer), "jtt": _best(lambda: jtt.load_corpus(manifest, channels="keep"))}
    hours = RECORDINGS * RECORDING_SECONDS / 3600
    return [
        Result(
            "WAV files to energies, against soundfile and librosa",
            seconds["librosa"] / seconds["jtt"],
            "x",
            must=4,
            aim=8,
            details={f"{name}_seconds": value for name, value in seconds.items()},
            method=f"{hours:g} simulated stereo hours at 8 kHz in {RECORDINGS} 16-bit files. Both use a "
            f"thread per core, and neither compiles anything. Best of {REPEATS}.",
        )
    ]


def long_recording(folder: Path) -> list[Result]:
    minute = soundfile.read(next(jtt.write_simulation(folder, 1, 60).parent.glob("*.wav")), dtype="int16")[0]

    def cost(hours: int) -> tuple[float, float]:
        path = folder / f"{hours}.wav"
        with soundfile.SoundFile(path, "w", RATE, 2) as file:
            for _ in range(60 * hours):
                file.write(minute)
        seconds = _best(lambda: jtt.load_corpus(path))
        tracemalloc.start()
        jtt.load_corpus(path)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return seconds, peak / 2**20

    return [
        Result(
            f"{what} to read a 10-hour recording, over that for 1 hour",
            long / short,
            "times",
            must=12,
            lower_is_better=True,
            details={f"1_hour_{unit}": short, f"10_hours_{unit}": long},
            method="Simulated stereo at 8 kHz, with detection. Memory is the peak of Python and NumPy.",
        )
        for what, unit, short, long in zip(
            ("Time", "Memory"), ("seconds", "mib"), cost(1), cost(10), strict=True
        )
    ]


def switchboard(folder: Path) -> list[Result]:
    manifest = real_data("switchboard/all.csv")
    paths = sorted(manifest.parent.glob("words/*-word.text"))

    def words(path: Path) -> list[tuple[float, float]]:
        with path.open() as file:
            return [
                (float(s), float(e)) for _, s, e, token in map(str.split, file) if token not in NOT_SPEECH
            ]

    def plain() -> None:
        for path in paths:
            words(path)

    loop, ours = _best(plain, 2), _best(lambda: jtt.load_corpus(manifest), 2)
    jtt.save_corpus(corpus := jtt.load_corpus(manifest), folder)
    prepared_seconds = _best(lambda: jtt.load_corpus(folder))
    split, split_seconds = timed(lambda: jtt.split_corpus(corpus))
    return [
        Result(
            f"Switchboard's {len(paths):,} word files, against a plain split loop",
            loop / ours,
            "x",
            must=1,
            details={"loop_seconds": loop, "jtt_seconds": ours},
            method="The loop only parses. jtt also checks, merges and cuts into frames, using two threads.",
        ),
        Result("Switchboard, prepared", prepared_seconds, "s", aim=1, lower_is_better=True),
        Result(
            f"Kept by a speaker-disjoint split of Switchboard's {len(corpus):,}",
            len(split),
            "conversations",
            must=1900,
            details={"seconds": split_seconds},
        ),
    ]


def detector_agreement(_: Path) -> list[Result]:
    hits = detector_hits(real_data("harper-valley"))
    agreement = {name: float(flags.mean()) for name, flags in hits.items()}
    return [
        Result(
            "Detector's agreement with the annotation, on degraded Harper Valley calls",
            100 * min(share for name, share in agreement.items() if name != "clean"),
            "%",
            must=94,
            details=agreement,
            method=f"Gains of {GAINS_DB[0]} to +{GAINS_DB[1]} dB per channel, crosstalk at {CROSSTALK_DB} dB "
            f"and white noise at {NOISE_DB} dB, in the worse of two orders. The thresholds were chosen on "
            "these calls.",
        )
    ]


def detector_hits(folder: Path) -> dict[str, np.ndarray]:
    """By condition, whether the detector agrees with the annotation on each frame of each party."""
    hits: dict[str, list[np.ndarray]] = {}
    rng = np.random.default_rng(2020)
    for conversation in jtt.load_corpus(folder / "split.csv", audio=False):
        samples, rate = soundfile.read(folder / f"calls/{conversation.name}.flac", dtype="float32")
        detector = Detector(rate)
        for name, degraded in _conditions(samples, conversation.activity, rate, rng):
            activity = detector.step(detector.init(), degraded)[1]
            hits.setdefault(name, []).append((activity == conversation.activity).ravel())
    return {name: np.concatenate(flags) for name, flags in hits.items()}


def _conditions(
    samples: np.ndarray, activity: np.ndarray, rate: int, rng: np.random.Generator
) -> Iterator[tuple[str, np.ndarray]]:
    speech = activity.repeat(rate // 10, axis=1)
    level = np.array([samples[: speech.shape[1], party][speech[party]].std() for party in (0, 1)])
    gains = 10 ** (rng.uniform(*GAINS_DB, 2) / 20)
    noise = rng.standard_normal(samples.shape, np.float32) * level * 10 ** (NOISE_DB / 20)
    leak = samples[:, ::-1] * 10 ** (CROSSTALK_DB / 20)
    yield "clean", samples
    yield "gain_after_crosstalk", (samples + noise + leak) * gains
    yield "gain_before_crosstalk", (samples + noise) * gains + leak * gains[::-1]


def _best(work: Callable[[], object], repeats: int = REPEATS) -> float:
    return min(timed(work)[1] for _ in range(repeats))
