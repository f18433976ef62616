from collections import Counter
from itertools import combinations

import numpy as np
import pytest

import jtt
from jtt import JttError

SETS = ("train", "dev", "test")


def corpus_of(pairs):
    return jtt.Corpus([jtt.Conversation(f"c{n}", np.eye(2), speakers=pair) for n, pair in enumerate(pairs)])


def sets_of(corpus):
    return {conversation.name: conversation.split for conversation in corpus}


def check_disjoint_and_proportioned(corpus, shares=(0.64, 0.19, 0.17)):
    people = [{speaker for c in corpus.subset(name) for speaker in c.speakers} for name in SETS]
    assert all(first.isdisjoint(second) for first, second in combinations(people, 2))
    assert [len(corpus.subset(name)) / len(corpus) for name in SETS] == pytest.approx(shares, abs=0.02)


TANGLED = corpus_of(np.random.default_rng(0).integers(0, 120, (300, 2)).tolist())
ONE_AGENT = corpus_of([("agent", f"caller{n}") for n in range(30)])


def test_separate_pairs_are_all_kept():
    split = jtt.split_corpus(corpus_of([(f"a{n // 2}", f"b{n}") for n in range(100)]), proportions=(2, 1, 1))
    assert len(split) == 100
    check_disjoint_and_proportioned(split, (0.5, 0.25, 0.25))


def test_tangled_speakers_cost_some_conversations_and_the_note_counts_them():
    split = jtt.split_corpus(TANGLED)
    check_disjoint_and_proportioned(split)
    assert len(split) > 220
    assert split.notes == (
        f"{300 - len(split)} of 300 conversations were dropped to keep speakers in one set.",
    )


def test_a_split_follows_its_seed_and_not_the_order_of_the_corpus():
    backwards = jtt.Corpus(TANGLED.conversations[::-1])
    assert sets_of(jtt.split_corpus(backwards, 1)) == sets_of(jtt.split_corpus(TANGLED, 1))
    assert sets_of(jtt.split_corpus(TANGLED, 2)) != sets_of(jtt.split_corpus(TANGLED, 1))


def test_one_agent_in_every_call_names_the_flag_and_training_says_what_it_did():
    with pytest.raises(JttError, match="--split_by=conversation"):
        jtt.split_corpus(ONE_AGENT)
    split = jtt.ensure_split(ONE_AGENT)
    assert Counter(sets_of(split).values()) == {"train": 19, "dev": 6, "test": 5}
    assert "split by conversation" in split.notes[0]
    assert "such as agent" in split.notes[1]


def test_a_speaker_is_shared_however_the_name_is_spelt():
    first = jtt.Conversation("one", np.eye(2), speakers=("Zoë", "x"), split="train")
    second = jtt.Conversation("two", np.eye(2), speakers=("y", "ZOE\u0308"), split="test")
    assert "such as Zoë" in jtt.ensure_split(jtt.Corpus([first, second])).notes[0]


def test_unknown_speakers_are_noted():
    assert "unknown in 3 of 3" in jtt.ensure_split(corpus_of([(None, None)] * 3)).notes[0]


def test_a_partial_split_and_a_tiny_corpus_are_refused():
    assigned = jtt.Conversation("x", np.eye(2), split="dev")
    with pytest.raises(JttError, match="30 of 31 conversations have no split"):
        jtt.ensure_split(jtt.Corpus([assigned, *ONE_AGENT]))
    with pytest.raises(JttError, match="at least 3"):
        jtt.ensure_split(corpus_of([("a", "b")] * 2))


@pytest.mark.parametrize("shared", [False, True])
def test_folds_test_every_conversation_once(shared):
    corpus = ONE_AGENT if shared else corpus_of([(f"a{n // 2}", f"b{n}") for n in range(30)])
    folds = jtt.folds(corpus, 3)
    assert Counter(c.name for fold in folds for c in fold.subset("test")) == Counter(c.name for c in corpus)
    assert all(len(fold.subset(name)) for fold in folds for name in SETS)
    assert all(bool(fold.notes) == shared for fold in folds)


def test_switchboard_keeps_most_of_its_conversations(test_data, tmp_path):
    split = jtt.write_split(test_data / "switchboard/all.csv", tmp_path / "new/split.csv")
    assert len(split) >= 1900
    check_disjoint_and_proportioned(split)
    assert sets_of(jtt.load_corpus(tmp_path / "new/split.csv")) == sets_of(split)


def test_the_recipe_gives_the_documented_split_of_a_folder(test_data, pytestconfig):
    recipe = pytestconfig.rootpath / "recipes/switchboard-split.csv"
    corpus = jtt.load_corpus(test_data / "switchboard/words", split_file=recipe)
    exemplars = [sum(c.activity.size for c in corpus.subset(name)) for name in SETS]
    assert exemplars == [11_442_174, 2_135_006, 1_897_662]
