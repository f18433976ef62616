"""A model's forecasts as a table per conversation, and drawn over the speech bars."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from jtt.corpus.conversation import Conversation, Corpus
from jtt.corpus.framing import MICROSECONDS, Framing
from jtt.corpus.names import file_stem
from jtt.corpus.output import new_folder
from jtt.models.model import Model, as_model

HEADER, ROW = "time,p_a,p_b,speech_a,speech_b\n", "%.15g,%.6g,%.6g,%d,%d\n"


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
            (folder / f"{stem}.csv").write_text(_table(conversation, forecast, model.framing))
            if index < plots and conversation.frames:
                # matplotlib takes a second to import, which tables alone need not pay.
                from jtt.report.figures import save_chart
                from jtt.report.forecasts import forecast_chart

                save_chart(forecast_chart(model, conversation, forecast), folder / f"{stem}.png")


def _table(conversation: Conversation, forecast: np.ndarray, framing: Framing) -> str:
    time = np.arange(conversation.frames) * framing.step_us / MICROSECONDS
    cells = np.vstack([time, forecast, conversation.activity]).T.ravel().tolist()
    return HEADER + ROW * conversation.frames % tuple(cells)
