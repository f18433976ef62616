"""Seeded round trips of every format, and fuzzing. Set JTT_FUZZ_CASES for a longer run."""

import io
import os
import random

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

import jtt
from jtt.corpus.formats import switchboard, switchboard_bulk
from tests.corpus import files

CASES = int(os.environ.get("JTT_FUZZ_CASES", 120))
PIECES = [
    *b'" , ; \t \n < > [ ] { } : - . _ \\ \x15 \x00 \xff = ! & * 0 9'.split(b" "),
    *b"1e12 nan -1 1e999 <NA> 99999999999999999999999 \xc2\xb2 \xd9\xa3 \xed\xa0\x80 null ../".split(b" "),
    b" ",
]
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=15)


@st.composite
def talks(draw):
    names = st.text("abXY7éü李", max_size=5)
    talk = {}
    for initial in "AB":
        steps = draw(
            st.lists(st.tuples(st.integers(1, 9000), st.integers(100, 9000)), min_size=1, max_size=8)
        )
        times = np.cumsum(steps).reshape(-1, 2)
        talk[initial + draw(names)] = [tuple(span) for span in times.tolist()]
    return talk


def oracle_activity(talk):
    frames = max(end for spans in talk.values() for _, end in spans) // 100
    return [[any(s <= 100 * t + 50 < e for s, e in spans) for t in range(frames)] for spans in talk.values()]


def check(conversation, talk):
    assert files.spans_of(conversation) == list(talk.values())
    assert conversation.activity.tolist() == oracle_activity(talk)


@pytest.mark.parametrize("name", files.BOTH_PARTIES)
@seeded
@given(talks(), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]), st.sampled_from(["\n", "\r\n"]))
def test_a_file_of_both_parties_round_trips(tmp_path_factory, name, talk, encoding, newline):
    content = files.BOTH_PARTIES[name](talk).replace("\n", newline).encode(encoding)
    path = files.write(tmp_path_factory.mktemp("trip"), {name: content})
    check(*jtt.load_corpus(path, speakers=() if name.endswith("json") else tuple(talk)), talk)


@pytest.mark.parametrize("names", files.ONE_PARTY)
@seeded
@given(talks())
def test_a_file_per_party_round_trips_and_so_does_its_prepared_form(tmp_path_factory, names, talk):
    folder = tmp_path_factory.mktemp("trip")
    files.write(folder, dict(zip(names, map(files.ONE_PARTY[names], talk.values()), strict=True)))
    check(*(corpus := jtt.load_corpus(folder)), talk)
    jtt.save_corpus(corpus, folder / "prepared")
    check(*jtt.load_corpus(folder / "prepared"), talk)


def mutations(content, cases):
    rng = random.Random(0)
    for _ in range(cases):
        data = bytearray(content)
        for _ in range(rng.randint(1, 3)):
            start = rng.randrange(len(data) + 1)
            copied = data[(source := rng.randrange(len(data) + 1)) : source + rng.randrange(40)]
            piece = rng.choice([rng.choice(PIECES), rng.choice(PIECES), copied, rng.randbytes(1), b""])
            data[start : start + rng.choice([0, len(piece), len(piece), 1, 5, 30])] = piece
        yield bytes(data)


def seed_files(folder):
    """A good file of each kind, by name."""
    contents = {name: write().encode() for name, write in files.BOTH_PARTIES.items()}
    contents |= {names[0]: write(files.SPANS[0]).encode() for names, write in files.ONE_PARTY.items()}
    contents["manifest.csv"] = b"conversation,annotation,audio,speaker_a,split\nx,ok.rttm,ok.wav,Ann,dev\n"
    files.write(folder, {"ok.rttm": files.rttm(), "ok.wav": files.sound()})
    jtt.save_corpus(jtt.load_corpus(folder), folder / "prepared")
    soundfile.write(wav := io.BytesIO(), files.sound()[:120] * 99, 1000, format="WAV")
    return contents | {"call.npz": (folder / "prepared/ok.npz").read_bytes(), "call.wav": wav.getvalue()}


@pytest.mark.filterwarnings("error")
def test_damaged_files_give_a_corpus_or_an_error_that_names_a_file(tmp_path):
    for name, content in seed_files(tmp_path).items():
        refused = 0
        for damaged in mutations(content, CASES):
            (tmp_path / name).write_bytes(damaged)
            try:
                jtt.summarise(jtt.load_corpus(tmp_path / name))
            except jtt.JttError as error:
                assert name in str(error), damaged
                refused += 1
        assert refused, name


def test_word_files_read_in_bulk_as_they_do_line_by_line(tmp_path):
    tokens = [*sorted(switchboard.NOT_SPEECH), "[laughter-yes]", "[a/b]", "[[vocalized-noise]", "<b>", "i"]
    content = "".join(f"u\t{7**n % 9999}.125000  12345.{n:06} {token}\n" for n, token in enumerate(tokens))
    damaged = [content.encode(), *mutations(content.encode(), 5 * CASES)]
    windows = (data.replace(b"\r", b"").replace(b"\n", b"\r\n") for data in damaged)
    files.write(tmp_path, {f"{index}-word.text": data for index, data in enumerate(windows)})
    regular = switchboard_bulk.read_regular(sorted(tmp_path.iterdir()))
    assert tmp_path / "0-word.text" in regular
    assert 10 < len(regular) < len(damaged)
    for path, annotation in regular.items():
        np.testing.assert_equal(annotation, switchboard.read(path), str(path.read_bytes()))
