"""Whole studies. They share compiled kernels, so they are quickest in one process."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import jtt
from jtt.analysis.design import ROWS, VARIANTS, Design
from tests.study.conftest import HOSTILE, Document, read_csv, small_corpus

SMALL = {"context": 2, "hidden": (2, 4), "rows": (26, 38)}
FIGURES = ["figure1", "figure2", "figure3", "figure4", "figure5", "breakdown"]
# The report forbids scripts, so a page around it asks the browser what became of it.
PROBE = """<iframe src="{report}" onload="
const page = this.contentDocument;
document.getElementById('found').textContent = JSON.stringify({{
  figures: [...page.querySelectorAll('figure')].map(f => [f.id, f.querySelector('img').naturalWidth]),
  claims: [...page.querySelectorAll('#claims tbody tr')].filter(row => row.offsetHeight).length,
  cells: [...page.querySelectorAll('td')].map(cell => cell.textContent),
  bold: page.querySelectorAll('b').length,
}})"></iframe><pre id="found"></pre>"""


@pytest.fixture(scope="module")
def corpus():
    return small_corpus()


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    return tmp_path_factory.mktemp("study")


@pytest.fixture(scope="module")
def study(corpus, out):
    found = jtt.study(corpus, out, **SMALL)
    jtt.write_report(found, out, command="jtt study --corpus='<i>.csv'")
    return found


@pytest.fixture(scope="module")
def noise(corpus):
    """A study of the same speech, with energies that are noise."""
    rng = np.random.default_rng(0)
    noisy = [replace(c, features={"energy": rng.normal(-4, 1, c.activity.shape)}) for c in corpus]
    return jtt.study(replace(corpus, conversations=noisy), **SMALL)


def without_audio(corpus):
    return replace(corpus, conversations=[replace(c, features={}) for c in corpus])


def contents(folder, pattern="*"):
    return {
        path: (path.stat().st_mtime_ns, path.read_bytes()) for path in folder.rglob(pattern) if path.is_file()
    }


def test_the_default_design_is_the_papers():
    assert len(list(Design().networks(audio=True))) == 392
    assert len(list(Design().completed())) == 20 + 80
    assert sum(row.fused for row in ROWS.values()) == 11
    labels = [ROWS[number].label for number in (1, 8, 15, 18, 23, 33, 36, 38, 39)]
    assert labels == [
        *("q", "z-speech", "z-floor6", "z-gated2", "mix(q, e)", "mix(q, z-floor6)"),
        *("q+e-speech-mean", "q+z-floor5", "q+z-gated5"),
    ]


def test_fewer_rows_keep_what_they_need_and_leave_other_claims_untested(study):
    assert study.design.rows == (1, 8, 26, 38)
    untested = [claim for claim in study.claims if claim.ours == "not tested: its rows were left out"]
    assert len(untested) == 7 and {claim.verdict for claim in untested} == {"undecided"}
    for rows in ([1], [40]):
        with pytest.raises(jtt.JttError, match="rows must"):
            Design(rows=rows)


def test_a_gain_is_found_where_loudness_carries_information(study):
    assert all(study.best(conditioning).gain().low > 0.02 for conditioning in ("ui", "ci"))
    assert study.claims[3].verdict == "held"
    assert "loudness helps" in study.findings[0]


def test_no_gain_is_found_where_it_carries_none(noise):
    assert all(noise.best(conditioning).gain().low <= 0 for conditioning in ("ui", "ci"))
    assert noise.claims[3].verdict != "held"
    assert noise.claims[4].verdict == "not held"
    assert "loudness helps" not in str(noise)


def test_centred_alignment_inflates_the_gain_and_the_findings_say_so(study):
    causal, _, centred, _ = (study.variant("ci", variant) for variant in VARIANTS)
    assert centred.gain().low > causal.gain().high
    share = 1 - causal.gain().value / centred.gain().value
    assert f"{share:.0%} of that gain" in study.findings[2]


def test_each_row_is_chosen_on_dev(study, out):
    rows = [row for row in read_csv(out / "results.csv") if row["experiment"] == "figure2"]
    assert len(rows) == 2 * (3 * 2 + 1)
    for key in {(row["row"], row["conditioning"]) for row in rows}:
        own = [row for row in rows if (row["row"], row["conditioning"]) == key]
        (chosen,) = (row for row in own if row["chosen"] == "True")
        assert float(chosen["dev_bits"]) == min(float(row["dev_bits"]) for row in own)


def test_other_test_conversations_change_no_choice(study, corpus, out, tmp_path):
    def reversed_in_time(c):
        energy = c.features["energy"][:, ::-1]
        return replace(c, activity=c.activity[:, ::-1], features={"energy": energy}, segments=None)

    changed = [reversed_in_time(c) if c.split == "test" else c for c in corpus]
    jtt.study(replace(corpus, conversations=changed), tmp_path, **SMALL)
    first, second = (read_csv(folder / "results.csv") for folder in (out, tmp_path))
    for column in ("name", "chosen", "baseline", "parts", "dev_bits"):
        assert [row[column] for row in first] == [row[column] for row in second]
    assert all(one["test_bits"] != other["test_bits"] for one, other in zip(first, second, strict=True))


def test_saved_models_give_the_scores_in_the_table(study, corpus, out):
    rows = read_csv(out / "results.csv")
    fused = next(row for row in rows if row["row"] == "26")
    centred = next(row for row in rows if row["alignment"] == "centred" and row["features"] != "q")
    assert "--alignment=centred" in centred["acausal"] and not fused["acausal"]
    for row in (fused, centred):
        test = corpus.realigned(row["alignment"]).subset("test")
        speech = np.hstack([conversation.activity for conversation in test])
        forecast = np.hstack(jtt.load_model(out / row["file"]).predict_all(test)).astype(float)
        bits = -np.log2(np.where(speech, forecast, 1 - forecast)).mean()
        assert bits == pytest.approx(float(row["test_bits"]), abs=2e-5)
    assert all((out / row["file"]).exists() for row in rows)


def test_every_score_and_gain_has_its_interval(study, out):
    for row in read_csv(out / "results.csv") + read_csv(out / "figures.csv"):
        for name in ("dev_bits", "test_bits", "dev_gain", "test_gain"):
            assert float(row[f"{name}_low"]) <= float(row[name]) <= float(row[f"{name}_high"])


@pytest.mark.parametrize("conditioning", ["ui", "ci"])
def test_the_saving_follows_from_figure_5(study, noise, conditioning):
    for found in (study, noise):
        pairs = {context: found.shortened(conditioning, context) for context in (1, 2)}
        baseline = pairs[2].speech.scores["dev"].mean
        reaching = [context for context in pairs if pairs[context].loud.scores["dev"].mean <= baseline]
        saving = found.saving(conditioning)
        if not reaching:
            assert saving is None
            continue
        features = len(pairs[1].loud.setting("features").split("+"))
        assert saving[:3] == (reaching[0], 2 / (reaching[0] * features), 2 / reaching[0])
    assert study.saving(conditioning).context == 1


def test_a_stopped_study_trains_only_what_it_lacks(study, corpus, out, tmp_path):
    copy = shutil.copytree(out, tmp_path / "copy")
    shutil.rmtree(copy / "centred-running")
    (copy / "results.csv").unlink()
    before = contents(copy, "*.npz")
    assert str(jtt.study(corpus, copy, **SMALL)) == str(study)
    assert before.items() < contents(copy, "*.npz").items()
    assert (copy / "results.csv").read_bytes() == (out / "results.csv").read_bytes()


def test_a_folder_of_other_results_is_refused_and_left_alone(study, corpus, out):
    before = contents(out)
    attempts = {
        "context was 2": lambda: jtt.study(corpus, out, **SMALL | {"context": 3}),
        "audio was True": lambda: jtt.study(without_audio(corpus), out, **SMALL),
        "schedule was auto": lambda: jtt.study(corpus, out, training=jtt.Training("paper"), **SMALL),
        "folds was None": lambda: jtt.study(corpus, out, folds=2, **SMALL),
        "command was study": lambda: jtt.sweep(corpus, jtt.Grid("ngram"), out),
        "not a report of jtt sweep": lambda: jtt.write_report(study.splits[0].completed, out),
    }
    for cause, attempt in attempts.items():
        with pytest.raises(jtt.JttError, match=cause):
            attempt()
    assert contents(out) == before


def test_a_corpus_without_a_test_set_is_refused_before_anything_is_written(corpus, tmp_path):
    with pytest.raises(jtt.JttError, match="needs a test set"):
        jtt.study([c for c in corpus if c.split != "test"], tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_chromium_shows_the_figures_and_tables(study, out, browse, tmp_path):
    alone = shutil.copy(out / "report.html", tmp_path)
    (probe := tmp_path / "probe.html").write_text(PROBE.format(report=Path(alone).name))
    found = json.loads(browse(probe).text)
    assert [name for name, width in found["figures"] if width > 300] == FIGURES
    assert found["claims"] == len(study.claims)
    assert {*HOSTILE, *(ROWS[n].label for n in study.design.rows)} <= set(found["cells"])
    assert found["bold"] == 0


def test_the_report_stands_alone_and_its_figures_are_saved(study, out):
    page = Document((out / "report.html").read_text("utf-8"))
    links = [
        value for _, attributes in page.tags for key, value in attributes.items() if key in ("src", "href")
    ]
    assert len(links) == len(FIGURES) and all(link.startswith("data:") for link in links)
    assert "simulated" in page.text and "jtt study --corpus='<i>.csv'" in page.text
    assert not page.all("b") + page.all("i") + page.all("script")
    for name in FIGURES:
        for kind, magic in {"png": b"\x89PNG", "pdf": b"%PDF", "svg": b"<?xml"}.items():
            assert (out / "figures" / f"{name}.{kind}").read_bytes().startswith(magic)


def test_no_cell_of_any_csv_is_a_formula(study, out):
    cells = {cell for path in out.rglob("*.csv") for row in read_csv(path) for cell in row.values()}
    assert len(cells) > 400
    assert all(np.isfinite(float(cell)) for cell in cells if cell.startswith(tuple("=+-@")))


def test_one_conversation_a_set_gives_a_report_and_no_verdict_that_needs_an_interval(corpus, tmp_path):
    few = [replace(c, split={0: "dev", 1: "test"}.get(index, "train")) for index, c in enumerate(corpus)]
    found = jtt.study(few, training=jtt.Training(statistics="conversation"), **SMALL)
    assert {claim.verdict for claim in found.claims} == {"undecided"}
    text = Document(jtt.write_report(found, tmp_path).read_text("utf-8")).text
    assert "--statistics=conversation let models see past" in text and "nan" not in text


def test_folds_test_every_conversation_once(corpus, tmp_path):
    found = jtt.study(without_audio(corpus), tmp_path, folds=2, context=2, hidden=(2, 4))
    assert found.row("ci", 1).scores["test"].exemplars.tolist() == [800] * 24
    rows = read_csv(tmp_path / "results.csv")
    assert {row["fold"] for row in rows} == {"1", "2"}
    assert all((tmp_path / row["file"]).exists() for row in rows)
    assert "pooled over 2 folds" in jtt.write_report(found, tmp_path).read_text("utf-8")


def test_the_command_says_what_it_left_out_without_audio(corpus, jtt_cli, tmp_path):
    partly = [replace(c, features={}) if index else c for index, c in enumerate(corpus)]
    jtt.save_corpus(replace(corpus, conversations=partly), tmp_path / "corpus")
    recipe = Path(__file__).parents[2] / "recipes" / "paper.flags"
    flags = [f"--corpus={tmp_path / 'corpus'}", f"--out={tmp_path / 'out'}", "--context=2", "--hidden=4"]
    code, printed, _ = jtt_cli("study", f"--flagfile={recipe}", *flags)
    assert code == 0
    assert "Audio is missing for 23 of 24 conversations" in printed and "leaves out" in printed

    page = Document((tmp_path / "out" / "report.html").read_text("utf-8"))
    assert [figure["id"] for figure in page.all("figure")] == ["figure1", "figure4"]
    assert "--schedule=paper" in page.text and "--statistics=conversation" in page.text
    claims = read_csv(tmp_path / "out" / "claims.csv")
    assert ["needs audio" in claim["ours"] for claim in claims] == [False] * 3 + [True] * 14
    schedules = {row["experiment"]: row["schedule"] for row in read_csv(tmp_path / "out" / "results.csv")}
    assert schedules == {"figure1": "complete", "figure2": "paper", "figure4": "paper"}
