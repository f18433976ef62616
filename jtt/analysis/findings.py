"""What a study found, in plain sentences."""

from collections import Counter
from collections.abc import Iterator, Sequence

from jtt.analysis.design import Variant
from jtt.analysis.outcome import Outcome
from jtt.analysis.scores import Interval
from jtt.analysis.verdicts import HELD, NOT_HELD, UNDECIDED, Claim, exceeds, in_words

HEARING = {"ui": "Hearing only its own party (ui)", "ci": "Hearing both parties (ci)"}
PAPER_GAINS = {"ui": 0.033, "ci": 0.034}


def findings_of(outcome: Outcome, claims: Sequence[Claim]) -> list[str]:
    if outcome.without_audio:
        left_out = (
            f"{outcome.without_audio} So this study leaves out rows 2 to 39 of Figures 2 and 3, the loudness "
            "network of Figure 4, Figure 5, and what the gain is made of."
        )
        return [_speech(outcome), _tally(claims[:3], "claims about Figure 1"), left_out]
    return [
        *(_gain(outcome, conditioning) for conditioning in ("ci", "ui")),
        *_look_ahead(outcome),
        *(_saving(outcome, conditioning) for conditioning in ("ci", "ui")),
        _speech(outcome),
        _tally(claims, "claims"),
    ]


def _speech(outcome: Outcome) -> str:
    ci, ui = (in_words(outcome.completed(conditioning, None).bits()) for conditioning in ("ci", "ui"))
    return (
        f"On speech activity alone, an N-gram over {_frames(outcome.design.context)} scores {ci} bits per frame "
        f"on test when it hears both parties, and {ui} when it hears only its own."
    )


def _gain(outcome: Outcome, conditioning: str) -> str:
    best = outcome.best(conditioning)
    effect = {HELD: "helps", NOT_HELD: "does not help", UNDECIDED: "has no clear effect"}[
        exceeds(best.gain())
    ]
    return (
        f"{HEARING[conditioning]}, loudness {effect}: {best.loud.setting('features')}, the best on dev, scores "
        f"{best.loud.bits().value:.4f} bits per frame on test against {best.speech.bits().value:.4f} for speech "
        f"activity alone, a gain of {in_words(best.gain())}. The paper has {PAPER_GAINS[conditioning]}."
    )


def _look_ahead(outcome: Outcome) -> Iterator[str]:
    """What each look at the future adds to the gain of the best ci network."""
    causal = outcome.variant("ci", Variant("causal", "running"))

    def added(variant: Variant) -> tuple[Interval, Interval]:
        other = outcome.variant("ci", variant)
        return other.gain(), causal.saved().gain_over(other.saved())

    if alignments_coincide(outcome):
        yield "Both alignments give these conversations the same labels, so they cannot show what look-ahead adds."
    else:
        gain, extra = added(Variant("centred", "running"))
        share = ""
        if exceeds(extra) == HELD and exceeds(gain) == HELD and gain.value and extra.value:
            share = f", so {min(extra.value / gain.value, 1):.0%} of that gain is hearing and not foresight"
        yield (
            f"With nothing from the future the ci gain is {in_words(causal.gain())}. Under --alignment=centred, "
            f"where the last energy window reaches into the predicted frame, it is {in_words(gain)}. That audio "
            f"adds {in_words(extra)}{share}."
        )
    _, extra = added(Variant("causal", "conversation"))
    yield f"Normalising with the whole conversation, as the paper does, changes the ci gain by {in_words(extra)}."


def alignments_coincide(outcome: Outcome) -> bool:
    """As they do where speech starts and stops only at the edges of frames."""
    causal, centred = (
        outcome.splits[0].variants[Variant(a, "running")].corpus for a in ("causal", "centred")
    )
    return all((one.activity == other.activity).all() for one, other in zip(causal, centred, strict=True))


def _saving(outcome: Outcome, conditioning: str) -> str:
    baseline = f"{_frames(outcome.design.context)} of speech activity"
    if not (saving := outcome.saving(conditioning)):
        return f"For {conditioning}, no context with loudness does as well on dev as {baseline}, so nothing is saved."
    test = {HELD: "confirms it", NOT_HELD: "contradicts it", UNDECIDED: "leaves it open"}[
        exceeds(saving.gain)
    ]
    sentence = (
        f"For {conditioning}, loudness needs {_frames(saving.context)} to do as well on dev as {baseline}, which "
        f"divides memory by {saving.memory:.2g} and latency by {saving.latency:.3g} (the paper: 5 and 10). Test "
        f"{test}, with a gain of {in_words(saving.gain)}."
    )
    if saving.speech_context < outcome.design.context:
        sentence += (
            f" But speech activity alone already matches that baseline with {_frames(saving.speech_context)}."
        )
    return sentence


def _tally(claims: Sequence[Claim], what: str) -> str:
    counts = Counter(claim.verdict for claim in claims)
    listed = ", ".join(f"{counts[verdict]} {verdict}" for verdict in (HELD, NOT_HELD, UNDECIDED))
    return f"Of the paper's {len(claims)} {what}: {listed}."


def _frames(count: int) -> str:
    return f"{count} frame{'s' * (count > 1)}"
