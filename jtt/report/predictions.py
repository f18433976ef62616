"""A model's forecasts as a table per conversation, and drawn over the speech bars."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from jtt.corpus.conversation import Conversation, Corpus
from jtt.corpus.framing import MICROSECONDS, Framing
from jtt.corpus.names import file_stem
from jtt.corpus.output import new_folder
from jtt.models.model import Model, as_model

HEADER = b"time,p_a,p_b,speech_a,speech_b\n"
DECIMALS = 8


def write_predictions(
    model: Model | str | Path, corpus: Corpus | Sequence[Conversation], out: str | Path, *, plots: int = 3
) -> None:
    """Write `CONVERSATION.csv` into a new folder, and `CONVERSATION.png` for the first `plots` of them.

    A row holds the start of a frame in seconds, each party's probability as forecast at that time, and
    whether each then spoke in that frame.
    """
    model = as_model(model)
    conversations = model.checked(corpus)
    with new_folder(Path(out)) as folder:
        for index, (conversation, forecast) in enumerate(
            zip(conversations, model.predict_all(conversations), strict=True)
        ):
            stem = file_stem(conversation.name)
            (folder / f"{stem}.csv").write_bytes(_table(conversation, forecast, model.framing))
            if index < plots and conversation.frames:
                # matplotlib takes a second to import, which tables alone need not pay.
                from jtt.report.figures import save_chart
                from jtt.report.forecasts import forecast_chart

                save_chart(forecast_chart(model, conversation, forecast), folder / f"{stem}.png")


def _table(conversation: Conversation, forecast: np.ndarray, framing: Framing) -> bytes:
    """Formatted a column at a time, which is ten times faster than a number at a time."""
    places = len(f"{framing.step_us % MICROSECONDS:06}".rstrip("0"))
    time = np.arange(conversation.frames) * framing.step_us // 10 ** (6 - places)
    probabilities = np.rint(forecast.astype(float) * 10**DECIMALS).astype(np.int32)
    columns = [
        (time, places),
        *((p, DECIMALS) for p in probabilities),
        *((q, 0) for q in conversation.activity.view(np.uint8)),
    ]
    rows = [row for column in columns for row in (*_digits(*column), ord(","))]
    return HEADER + np.array(np.broadcast_arrays(*rows[:-1], ord("\n")), np.uint8).T.tobytes().replace(
        b"\0", b""
    )


def _digits(numbers: np.ndarray, places: int) -> list[np.ndarray | int]:
    """The characters of `numbers / 10**places` from left to right, with 0 in place of leading zeros."""
    characters: list[np.ndarray | int] = []
    for place in range(max(places + 1, len(str(numbers.max(initial=0))))):
        characters += [ord(".")] * (0 < place == places)
        characters.append((numbers % 10 + ord("0")) * ((numbers > 0) | (place <= places)))
        numbers = numbers // 10
    return characters[::-1]
