from dataclasses import replace
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest

import jtt
from jtt.analysis.scores import Score
from jtt.analysis.verdicts import Claim, in_words
from jtt.report.figures import Chart, label, render, series
from jtt.report.page import MOST_ROWS, Page, Table, write_page
from tests.study.conftest import HOSTILE, Document

TEXT = '<b>x</b> & "$a_$" \\frac 日本'
LINE = Chart("line", TEXT, TEXT, lambda figure: figure.subplots().set_title(label(TEXT + "\0")), (3, 2))


def read(path):
    return Document(path.read_text("utf-8"))


@pytest.fixture(scope="module")
def corpus():
    rng = np.random.default_rng(0)
    runs = (rng.random((10, 2, 40)) < 0.4).repeat(5, axis=2)
    return jtt.Corpus(
        [jtt.Conversation(f"c{index}", own, speakers=HOSTILE) for index, own in enumerate(runs)]
    )


@pytest.fixture(scope="module")
def results(corpus):
    return jtt.sweep(
        corpus, jtt.Grid("ngram", conditioning=("ui", "ci"), context=(1, 2), target=("next", "0.2"))
    )


def test_text_stays_text_everywhere_on_a_page(tmp_path):
    table = Table(TEXT, [{TEXT: TEXT}], TEXT)
    texts = {"findings": [TEXT], "notes": [TEXT], "command": TEXT, "settings": {TEXT: TEXT}}
    parts = {"claims": [Claim(TEXT, "held", TEXT, TEXT)], "charts": [LINE], "tables": [table]}
    page = read(write_page(Page("test", TEXT, **texts, **parts), tmp_path))
    assert not page.all("b")
    assert page.text.count(TEXT) == 16
    assert page.all("img")[0]["alt"] == TEXT
    assert f"{TEXT} " in ElementTree.parse(tmp_path / "figures" / "line.svg").getroot().itertext()


def test_a_page_replaces_only_its_own_earlier_self(tmp_path):
    page = Page("test", "title", [], charts=[LINE])
    write_page(page, tmp_path)
    (mine := tmp_path / "figures" / "mine.png").write_text("mine")
    write_page(replace(page, charts=[LINE._replace(name="other")]), tmp_path)
    assert sorted(path.name for path in mine.parent.iterdir()) == ["mine.png", "other.png", "other.svg"]

    with pytest.raises(jtt.JttError, match=r"mine\.png exists"):
        write_page(replace(page, charts=[LINE._replace(name="mine")]), tmp_path)
    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(jtt.JttError, match="not a report of jtt test"):
        write_page(page, tmp_path)
    assert mine.read_text() == (tmp_path / "report.html").read_text() == "mine"


def test_figures_neither_read_nor_change_the_users_settings():
    plain = render(LINE, ["png"])
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30}):
        before = matplotlib.rcParams.copy()
        assert render(LINE, ["png"]) == plain
        assert dict.items(matplotlib.rcParams) == dict.items(before)


def test_lines_differ_without_colour():
    assert len({(series(index)["marker"], series(index)["linestyle"]) for index in range(8)}) == 8


def test_a_sweeps_report_has_its_scores_targets_and_speakers(results, tmp_path):
    page = read(jtt.write_report(results, tmp_path))
    assert [figure["id"] for figure in page.all("figure")] == ["ranking", "settings", "targets"]
    expected = [result.name for result in results] + [in_words(results.best(target="0.2").test.interval())]
    assert {*expected, *HOSTILE} <= set(page.cells)
    assert not page.all("b")


def test_under_folds_the_findings_give_the_score_of_each_folds_own_choice(corpus, tmp_path):
    results = jtt.sweep(corpus, jtt.Grid("ngram", conditioning=("ui", "ci"), context=(4, 5, 6)), folds=3)
    text = read(jtt.write_report(results, tmp_path)).text
    assert f"its own dev set, test is {in_words(results.held_out().interval())}" in text


def test_one_model_with_one_dev_conversation_and_no_test_set(corpus, tmp_path):
    split = [replace(c, split="train" if index else "dev") for index, c in enumerate(corpus)]
    results = jtt.sweep(split, jtt.Grid("ngram", context=1))
    text = read(jtt.write_report(results, tmp_path)).text
    assert f"with {results.best().dev_bits:.4f} bits per frame." in text and "On test" not in text


def test_thousands_of_models_make_a_page_of_bounded_size(results, tmp_path):
    one = results.best()
    specs = jtt.Grid(context=range(1, 26), hidden=range(1, 42), seeds=2)
    many = [
        replace(one, spec=spec, dev=Score(one.dev.bits + index, one.dev.exemplars))
        for index, spec in enumerate(specs)
    ]
    report = jtt.write_report(replace(results, results=many), tmp_path)
    assert f"The first {MOST_ROWS:,} of 2,050 rows" in read(report).text
    assert report.stat().st_size < 2**20
