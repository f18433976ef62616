"""Public sample files against the values that other readers find."""

import csv
from collections import defaultdict

import numpy as np
import pytest

import jtt
from jtt.corpus.audio import open_audio
from jtt.corpus.formats import read_annotation
from jtt.corpus.segments import merge, total_us


def test_every_sample_gives_its_expected_speech(test_data):
    expected = defaultdict(list)
    with (test_data / "formats/expected.tsv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
            expected[row["file"]].append(row)
    assert len(expected) == 20
    for name, rows in expected.items():
        annotation = read_annotation(test_data / "formats" / name)
        for row in rows:
            tiers = annotation.get(row["recording"]) or annotation[""]
            # Tiers that share a name are numbered from the second on, in the order of the rows.
            tier = next(t for t in tiers if t.label.partition(" (")[0] == row["speaker_or_tier"])
            tiers.remove(tier)
            assert (tier.segments[:, 1] > tier.segments[:, 0]).sum() == int(row["n_segments"]), row
            assert total_us(tier.segments) / 1e6 == pytest.approx(float(row["speech_s_sum"]), abs=6e-4), row
            union = total_us(merge(tier.segments)) / 1e6
            assert union == pytest.approx(float(row["speech_s_union"]), abs=6e-4), row
        assert not any(total_us(tier.segments) for tiers in annotation.values() for tier in tiers), name


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("rttm/sample.rttm", ("speaker90", "speaker91")),
        ("eaf/file02.eaf", ("Aleph Alpha", "Bet Beta")),
        ("chat/file01.cha", ("BertramKIBBEL", "MS. A")),
        ("vad_list", ("0", "1")),
        ("audacity", ("CRER", "SP")),
        ("nxt", ("g", "f")),
    ],
)
def test_a_sample_of_two_parties_is_a_corpus(test_data, name, labels):
    assert [c.labels for c in jtt.load_corpus(test_data / "formats" / name)] == [labels]


def test_a_consultation_is_paired_from_among_other_textgrids(test_data):
    corpus = jtt.load_corpus(test_data / "formats/textgrid", skip_bad=True)
    (summary,) = jtt.summarise(corpus)
    assert summary.speech_seconds == pytest.approx((295.003, 216.174), abs=6e-4)
    assert sum("found speech of" in note for note in corpus.notes) == 7


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("rttm/debug.train.rttm", "'MÉO069', 'MEE068', 'MEE067'.*--speakers.*trn00"),
        ("rttm/md_test1.ref.rttm", "'spkr1r', 'spkr2r', 'spkr3r'"),
        ("rttm/meeteval_ref.rttm", "'Alice', but a conversation needs two.*recordingB"),
        ("chat/KB0RE001.cha", "'KB0PSUN'.*--speakers"),
        ("audio/123_2ulaw_shn.sph", "sph2pipe"),
    ],
)
def test_any_other_sample_says_what_it_holds(test_data, name, message):
    with pytest.raises(jtt.JttError, match=message):
        jtt.load_corpus(test_data / "formats" / name)


def test_sphere_gives_the_samples_of_its_reference(test_data):
    def samples(name):
        return next(open_audio(test_data / "formats/audio" / name).blocks(10**6))

    np.testing.assert_array_equal(samples("123_2alaw.sph"), samples("123_2alaw.wav"))
    assert samples("stereo.sph").shape[1] == samples("123_2ulaw.wav").shape[1] == 2


def test_harper_valley_fits_its_channels_and_shares_speakers(test_data):
    corpus = jtt.load_corpus(test_data / "harper-valley/split.csv")
    assert len(corpus) == 42
    assert [note.partition(" (")[0] for note in corpus.notes] == ["Speakers recur across sets"]
