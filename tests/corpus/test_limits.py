import os
import tracemalloc

import numpy as np
import pytest

import jtt
from jtt import JttError
from jtt.corpus import annotation
from jtt.corpus.limits import MAX_TEXT_BYTES
from tests.corpus import files

LONGEST = {"Ann": [(0, 1)], "Bob": [(1, 360_000_000)]}
PAST_A_LIMIT = {
    "time.rttm": (files.rttm({"Ann": [(0, 10**15)]}), "line 1: .*limit of 100 hours"),
    "many.rttm": ("".join(files.rttm(LONGEST, f"call{n}") for n in range(300)), "limit of 1,000,000,000"),
    "nested.eaf": ("<a>" * 9999, "nested past the limit"),
    "entities.eaf": ('<!DOCTYPE a [<!ENTITY b "cc">]><a>&b;</a>', "entity declarations"),
    "nested.json": ("[" * 200_000, "nested past the limit"),
    "count.TextGrid": (files.textgrid().replace("size = 2\nitem", "size = 1e15\nitem"), "line 44"),
    "name.rttm": (files.rttm(recording="x" * 300) + files.rttm(), "limit of 240 bytes"),
}


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_input_past_a_limit_is_refused_before_memory_is_spent(load, name):
    content, message = PAST_A_LIMIT[name]
    tracemalloc.start()
    with pytest.raises(JttError, match=message):
        load({name: content})
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**24


def test_a_huge_file_is_not_opened(tmp_path):
    os.truncate(files.write(tmp_path, {"call.rttm": ""}), MAX_TEXT_BYTES + 1)
    with pytest.raises(JttError, match="limit of 256 MiB"):
        jtt.load_corpus(tmp_path)


def test_segments_are_counted(load, monkeypatch):
    monkeypatch.setattr(annotation, "MAX_SEGMENTS", 2)
    with pytest.raises(JttError, match="more segments than the limit"):
        load({"call.rttm": files.rttm()})


def test_no_name_writes_outside_the_folder(tmp_path):
    names = ["../up", str(tmp_path / "root"), "a\\b", "..", "con", "50%2F", "李"]
    jtt.save_corpus(jtt.Corpus([jtt.Conversation(name, np.eye(2)) for name in names]), tmp_path / "out")
    assert {path.parent for path in tmp_path.rglob("*.npz")} == {tmp_path / "out"}
    assert [conversation.name for conversation in jtt.load_corpus(tmp_path / "out")] == names
