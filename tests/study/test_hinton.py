import numpy as np
import pytest
from matplotlib.figure import Figure

import jtt
from jtt.analysis.weights import first_layer, newest_share
from jtt.features.contexts import Inputs
from jtt.models.model import Component
from jtt.models.ngram import NGram
from jtt.report.hinton import hinton_chart


def model_of(weights, output, inputs):
    weights = np.array(weights, np.float32)
    network = jtt.Network(weights, np.zeros(len(weights), np.float32), np.float32(output), np.float32(0))
    return jtt.Model("net", (Component(network, inputs),))


def test_a_weight_is_drawn_at_the_feature_party_and_age_that_it_reads():
    inputs = Inputs("q+pitch", "ci", 3)
    pitch = np.zeros((2, 8))
    pitch[1, 2] = 1
    conversation = jtt.Conversation("c", np.zeros((2, 8)), {"pitch": pitch})
    # The entry of the input vector for the partner's pitch three frames ago.
    model = model_of(np.eye(inputs.width)[[11]], [1], inputs)
    assert np.argwhere(model.predict(conversation) > 0.6).tolist() == [[0, 5]]
    drawn = {
        (b.party, b.feature): b.weights.tolist() for b in first_layer(model.components[0]) if b.weights.any()
    }
    assert drawn == {("partner", "pitch"): [[1, 0, 0]]}


def test_the_diagram_follows_the_papers_caption():
    # The newest frame is the first input. The second unit matters more.
    model = model_of([[8, -2, 0.01], [-1, 0, 0.25]], [0.5, -3], Inputs("q", "ui", 3))
    hinton_chart([model]).draw(figure := Figure())
    (axes,) = figure.axes
    squares = {}
    for collection in axes.collections:
        shade = "white" if collection.get_facecolor()[0, 0] else "black"
        for box in (path.get_extents() for path in collection.get_paths()):
            centre = tuple(box.get_points().mean(axis=0).round().tolist())
            squares[centre] = shade, round(box.width * box.height / 0.81, 3)
    assert squares == {
        (2, 0): ("white", 1),
        (0, 0): ("black", 0.25),
        (2, 1): ("black", 1),
        (1, 1): ("white", 0.25),
    }
    assert axes.lines[0].get_xydata().tolist() == [[1, 0], [0, 1]]
    assert axes.yaxis_inverted()
    assert newest_share(model, 1) == pytest.approx(2 / 2.50125)


def test_the_command_draws_any_network_and_overwrites_nothing(jtt_cli, tmp_path):
    inputs = Inputs("q+memory+$a_$", "ci", 2)
    weights = np.random.default_rng(0).normal(size=(40, inputs.width))
    model_of(weights, np.ones(40), inputs).save(tmp_path / "net.npz")
    flags = f"--model={tmp_path / 'net.npz'}", f"--out={tmp_path / 'net.svg'}"
    assert jtt_cli("hinton", *flags).code == 0
    drawing = (tmp_path / "net.svg").read_text("utf-8")
    assert "$a_$" in drawing and "memory" in drawing and "32 of 40 units" in drawing
    again = jtt_cli("hinton", *flags, "--units=2")
    assert again.code == 1 and "does not exist yet" in again.err
    assert (tmp_path / "net.svg").read_text("utf-8") == drawing


def test_an_ngram_has_no_diagram(tmp_path):
    ngram = NGram(np.zeros((1, 2), np.int32), np.zeros(1), np.zeros(1))
    with pytest.raises(jtt.JttError, match="holds no network"):
        jtt.draw_hinton(jtt.Model("counts", (Component(ngram, Inputs()),)), tmp_path / "a.png")
