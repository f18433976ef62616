"""Folders and manifests: which files belong together, and who is on which channel."""

import numpy as np
import pytest

import jtt
from jtt import JttError
from tests.corpus import files
from tests.corpus.files import SPANS, TALK, spans_of

RTTM, SOUND = files.rttm(), files.sound()
ANN, BOB = ({label: spans} for label, spans in TALK.items())
MANIFEST = (
    "conversation,annotation,audio,speaker_a,speaker_b,split\nfirst,in/call.rttm,in/call.wav,Ann,Bob,dev\n"
)
CALL = {"in/call.rttm": RTTM, "in/call.wav": SOUND}

LAYOUTS = {
    "beside": {"call.rttm": RTTM, "call.wav": SOUND, "README.txt": "Notes", "._call.rttm": b"\0"},
    "subfolders": {"rttm/call.rttm": RTTM, "audio/Call.FLAC": SOUND},
    "kind words": {"call_labels.txt": files.audacity(), "call_audio.wav": SOUND},
    "recording id": {"output.rttm": RTTM, "call.wav": SOUND},
    "A and B": {"call_A.wav": SOUND[:, 0], "call_B.wav": SOUND[:, 1], "call.eaf": files.eaf()},
    "roles": {
        "call_patient.TextGrid": files.textgrid(BOB),
        "call_doctor.TextGrid": files.textgrid({"words": SPANS[0], "phones": SPANS[0]}),
        "call.wav": SOUND,
    },
    "a folder per call": {
        "call/agent.wav": SOUND[:, 0],
        "call/customer.wav": SOUND[:, 1],
        "call/agent.rttm": files.rttm(ANN),
        "call/customer.rttm": files.rttm(BOB),
    },
    "words as labels": {
        "call-L.csv": "start,end,label\n0.5,1,so\n1,1.75,then\n3.25,4,yes\n",
        "call-R.csv": "start,end,label\n2,3.5,well\n",
        "call.wav": SOUND,
    },
}
MANIFESTS = {
    "clean": MANIFEST,
    "semicolons and a byte-order mark": MANIFEST.replace(",", ";").encode("utf-8-sig"),
    "UTF-16 with tabs": MANIFEST.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "title and empty rows": "Our calls,,,,,\n\n" + MANIFEST.replace("\n", "\n,,,,,\n"),
    "header case": MANIFEST.replace("speaker_a", " Speaker A ")
    .replace("audio", "AUDIO")
    .replace("dev", "Val"),
    "Windows paths": MANIFEST.replace("in/", ".\\in\\"),
}
BAD_ROWS = {
    "x,gone.rttm,,,,": "gone.rttm: No such file",
    "x,in,,,,": "not a known kind",
    "x,in/call.rttm,in/call.rttm,,,": "cannot be read as audio",
    "x,in/call.rttm,mono.wav,,,": "mono audio.*--ignore_audio",
    "x,long.rttm,in/call.wav,,,": r"long.rttm, line 4: .* far past the end of call.wav",
    "x,in/call.rttm,,Ann,Cat,": "no 'Cat'; found speech of 'Ann', 'Bob'",
    "x,in/call.rttm,,,,tran": "Did you mean 'train'",
    "x,C:\\calls\\call.rttm,,,,": "Windows drive",
    "x,,,,,": "neither an annotation nor audio",
    "FIRST,in/call.rttm,,,,": "repeated",
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_folder_pairs_its_files(read, layout):
    conversation = read(LAYOUTS[layout])
    assert conversation.name in ("call", "output")
    assert spans_of(conversation) == SPANS
    assert conversation.features["energy"][:, [10, 25]].argmax(axis=0).tolist() == [0, 1]
    assert conversation.speakers == (None, None)


def test_switchboards_tree_is_read_by_its_word_files_and_split_by_a_file(load, tmp_path):
    contents = {"AAREADME.text": "About", "sets.csv": "conversation,split\nsw2005,test\n"}
    for call in ("2001", "2005"):
        for side, spans in zip("AB", SPANS, strict=True):
            contents[f"20/{call}/sw{call}{side}-ms98-a-word.text"] = files.words(spans)
            contents[f"20/{call}/sw{call}{side}-ms98-a-trans.text"] = "u 0.0 4.0 [noise] yes yes\n"
    assert [(c.name, spans_of(c)) for c in load(contents)] == [("sw2001", SPANS), ("sw2005", SPANS)]
    listed = load(contents, split_file=tmp_path / "sets.csv")
    assert [(c.name, c.split) for c in listed] == [("sw2005", "test")]
    assert listed.notes == ("1 of 2 conversations are not in sets.csv: left out.",)
    with pytest.raises(JttError, match="line 2: the corpus has no conversation 'sw9'"):
        load({"sets.csv": "conversation,split\nsw9,dev\n"}, split_file=tmp_path / "sets.csv")


def test_two_annotations_of_one_call_need_a_choice(load, read):
    with pytest.raises(JttError, match=r"call\.eaf, .*call\.rttm: .*--exclude"):
        load({"call.rttm": RTTM, "call.eaf": files.eaf()})
    assert spans_of(read({"call.rttm": RTTM}, exclude="*.eaf")) == SPANS


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ({"call.rttm": RTTM, "other.wav": SOUND}, "other.wav: no annotation"),
        ({"call_A.rttm": files.rttm(ANN)}, "needs two parties.*annotation_b"),
        ({"call_1.wav": SOUND[:, 0], "call_2.wav": SOUND[:, 1]}, "mono audio.*audio_b"),
        ({"x_agent.eaf": files.eaf(), "x_caller.eaf": files.eaf()}, "for one party.*'Ann', 'Bob'.*tier_a"),
        ({"call.wav": SOUND[:, [0, 0]]}, "both channels are the same"),
        ({"call.csv": files.table(), "other.csv": "who;when\n"}, "other.csv, line 1: expected"),
        ({"notes.txt": "Nothing here"}, "found no conversations.*notes.txt"),
    ],
)
def test_a_folder_that_leaves_doubt_says_what_settles_it(load, contents, message):
    with pytest.raises(JttError, match=message):
        load(contents)


def test_two_whole_conversations_that_are_named_like_sides_are_noted(load):
    corpus = load({"pair1a.rttm": RTTM, "pair1b.rttm": RTTM})
    assert len(corpus) == 2
    assert "pair1a and pair1b" in corpus.notes[0]


def test_a_mono_mix_in_a_folder_gives_only_the_duration(load):
    corpus = load({"call.rttm": RTTM, "call.wav": SOUND.mean(axis=1)})
    assert [(c.frames, c.features) for c in corpus] == [(50, {})]
    assert "mono mix" in corpus.notes[0]


def test_labels_are_people_only_when_the_user_says_so(read):
    assert read({"call.rttm": RTTM}).speakers == (None, None)
    assert read({"call.rttm": RTTM}, labels_are_speakers=True).speakers == ("Ann", "Bob")


def test_parties_without_a_given_order_follow_the_channels_and_say_so(load):
    corpus = load({"call.rttm": RTTM, "call.wav": SOUND[:, ::-1]})
    assert [(c.labels, spans_of(c)) for c in corpus] == [(("Bob", "Ann"), SPANS[::-1])]
    assert "swapped" in corpus.notes[0]


def test_a_given_order_that_contradicts_the_channels_is_refused(read):
    contents = {"manifest.csv": MANIFEST, **CALL, "in/call.wav": SOUND[:, ::-1]}
    with pytest.raises(JttError, match=r"other way round.*--channels=match"):
        read(contents)
    assert read(contents, channels="match").speakers == ("Bob", "Ann")
    assert read(contents, channels="keep").speakers == ("Ann", "Bob")


@pytest.mark.parametrize("form", MANIFESTS)
def test_a_manifest_as_spreadsheets_save_it(read, form):
    conversation = read({"manifest.csv": MANIFESTS[form], **CALL})
    assert (conversation.name, conversation.speakers, conversation.split) == ("first", ("Ann", "Bob"), "dev")
    assert (spans_of(conversation), conversation.frames) == (SPANS, 50)


@pytest.mark.parametrize("row", BAD_ROWS)
def test_a_bad_row_is_named_and_skipped_only_on_request(load, row):
    contents = {"manifest.csv": f"{MANIFEST}{row}\n", **CALL, "mono.wav": SOUND[:, 0]}
    contents["long.rttm"] = RTTM + files.rttm({"Bob": [(60_000, 61_000)]})
    with pytest.raises(JttError, match=BAD_ROWS[row]) as caught:
        load(contents)
    assert "manifest.csv, line 3" in str(caught.value)
    corpus = load(contents, skip_bad=True)
    assert len(corpus) == 1
    assert corpus.notes[0].startswith("Skipped: ")


def test_all_bad_files_are_listed_in_one_go(load):
    bad = {"x.rttm": "SPEAKER\n", "y.eaf": "<a", "z.rttm": RTTM, "z.wav": b"RIFF"}
    with pytest.raises(JttError, match=r"(?s)3 problems.*x\.rttm, line 1.*y\.eaf, line 1.*z\.wav"):
        load({"good.rttm": RTTM, **bad})


def test_a_party_who_never_speaks_on_a_silent_channel_is_finite_and_noted(load):
    corpus = load({"manifest.csv": MANIFEST, "in/call.rttm": files.rttm(ANN), "in/call.wav": SOUND * [1, 0]})
    (conversation,) = corpus
    assert not conversation.activity[1].any()
    np.testing.assert_allclose(conversation.features["energy"][1], -10)
    assert "A party never speaks in 1 of 1 conversations." in corpus.notes


def test_a_missing_corpus_is_named(tmp_path):
    with pytest.raises(JttError, match="gone: no such file or folder"):
        jtt.load_corpus(tmp_path / "gone")
