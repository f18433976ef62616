"""Draw the first layer of a saved network as a Hinton diagram.

    jtt hinton --model=runs/first/models/mlp_q_ui_c10_j4_s0.npz --out=weights.pdf

A row is a hidden unit, the most important first, and a column a frame, the newest on the right. Black is
positive and white negative. A mixture gives a diagram for each of its networks.
"""

from absl import flags

import jtt
from jtt.cli import training_flags


def define(values: flags.FlagValues) -> None:
    flags.DEFINE_string("model", None, "A model's .npz file.", flag_values=values)
    flags.DEFINE_string("out", None, "A new .png, .svg or .pdf file.", flag_values=values)
    flags.DEFINE_integer("units", 32, "The most hidden units to draw for a network.", flag_values=values)


def run(values: flags.FlagValues) -> None:
    model, out = (training_flags.required(values, name) for name in ("model", "out"))
    jtt.draw_hinton(jtt.load_model(model), out, values.units)
