"""What a study found, in plain sentences."""

from collections import Counter
from collections.abc import Sequence

from jtt.analysis.design import Variant
from jtt.analysis.outcome import Outcome
from jtt.analysis.scores import Interval
from jtt.analysis.verdicts import HELD, NOT_HELD, UNDECIDED, Claim, exceeds, in_words

HEARING = {"ui": "Hearing only its own party (ui)", "ci": "Hearing both parties (ci)"}
EFFECTS = {HELD: "helps", NOT_HELD: "does not help", UNDECIDED: "has no clear effect"}
CONFIRMATIONS = {HELD: "confirms it", NOT_HELD: "contradicts it", UNDECIDED: "leaves it open"}
CAUSAL, CENTRED = Variant("causal", "running"), Variant("centred", "running")
WHOLE = Variant("causal", "conversation")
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
        _alignment(outcome),
        _statistics(outcome),
        *(_saving(outcome, conditioning) for conditioning in ("ci", "ui")),
        _speech(outcome),
        _tally(claims, "claims"),
    ]


def _speech(outcome: Outcome) -> str:
    ci, ui = (in_words(outcome.completed(conditioning, None).bits()) for conditioning in ("ci", "ui"))
    return (
        f"On speech activity alone, an N-gram over {_frames(outcome.design.context)} scores {ci} bits per "
        f"frame on test when it hears both parties, and {ui} when it hears only its own."
    )


def _gain(outcome: Outcome, conditioning: str) -> str:
    best = outcome.best(conditioning)
    loud, speech = (point.scores["test"].mean for point in best)
    return (
        f"{HEARING[conditioning]}, loudness {EFFECTS[exceeds(best.gain())]}: it gains "
        f"{in_words(best.gain())} bits per frame on test, where the paper has {PAPER_GAINS[conditioning]}. "
        f"The best network on dev, on {best.loud.setting('features')}, scores {loud:.4f} against "
        f"{speech:.4f} for speech activity alone."
    )


def _alignment(outcome: Outcome) -> str:
    corpora = [outcome.splits[0].variants[variant].corpus for variant in (CAUSAL, CENTRED)]
    if all((one.activity == other.activity).all() for one, other in zip(*corpora, strict=True)):
        return (
            "Both alignments give these conversations the same labels, as they do when speech is timed only "
            "to whole frames, so this study cannot show what audio inside the predicted frame would add."
        )
    causal, centred = (outcome.variant("ci", variant).gain() for variant in (CAUSAL, CENTRED))
    added, share = _added(outcome, CENTRED), ""
    if exceeds(added) == exceeds(centred) == HELD and added.value and centred.value:
        share = f", which is {min(added.value / centred.value, 1):.0%} of that gain"
    return (
        f"With nothing from the future, the ci gain is {in_words(causal)}. Under --alignment=centred it is "
        f"{in_words(centred)}. Audio inside the predicted frame thus adds {in_words(added)}{share}."
    )


def _statistics(outcome: Outcome) -> str:
    added = in_words(_added(outcome, WHOLE))
    return f"Normalising with the whole conversation, as the paper does, changes the ci gain by {added}."


def _added(outcome: Outcome, variant: Variant) -> Interval:
    """What a look at the future adds to the gain of the best ci network."""
    return outcome.variant("ci", CAUSAL).saved().gain_over(outcome.variant("ci", variant).saved())


def _saving(outcome: Outcome, conditioning: str) -> str:
    baseline = f"{_frames(outcome.design.context)} of speech activity"
    if not (saving := outcome.saving(conditioning)) or saving.latency == 1:
        return f"For {conditioning}, loudness saves no context: no shorter one does as well as {baseline}."
    memory = f"divides memory by {saving.memory:.3g} and"
    if saving.memory <= 1:
        memory = "saves no memory but divides"
    sentence = (
        f"For {conditioning}, loudness needs {_frames(saving.context)} to do as well on dev as {baseline}, "
        f"which {memory} latency by {saving.latency:.3g} (the paper: memory by 5, latency by 10). "
        f"Test {CONFIRMATIONS[exceeds(saving.gain)]}, with a gain of {in_words(saving.gain)}."
    )
    if saving.speech_context < outcome.design.context:
        sentence += f" Speech activity itself matches that baseline with {_frames(saving.speech_context)}."
    return sentence


def _tally(claims: Sequence[Claim], what: str) -> str:
    counts = Counter(claim.verdict for claim in claims)
    listed = ", ".join(f"{counts[verdict]} {verdict}" for verdict in (HELD, NOT_HELD, UNDECIDED))
    return f"Of the paper's {len(claims)} {what}: {listed}."


def _frames(count: int) -> str:
    return f"{count} frame{'s' * (count > 1)}"
