import os
import struct

import numpy as np
import pytest
import soundfile

import jtt
from jtt import JttError
from jtt.features import measuring
from tests.corpus import files
from tests.corpus.test_energy import oracle

RTTM = {"call.rttm": files.rttm()}
HEADER_BYTES = 44


@pytest.mark.parametrize(
    ("name", "subtype", "rate"),
    [
        ("call.wav", "FLOAT", 8000),
        ("call.wav", "PCM_24", 48000),
        ("call.wav", "PCM_16", 11025),
        ("call.wav", "PCM_U8", 16000),
        ("call.flac", "PCM_16", 44100),
        ("call.aiff", "PCM_16", 22050),
        ("call.ogg", "VORBIS", 16000),
        ("call.mp3", "MPEG_LAYER_III", 16000),
        ("call.sph", "ULAW", 8000),
        ("call.sph", "ALAW", 8000),
    ],
)
def test_any_encoding_and_rate_gives_the_oracles_energy(read, tmp_path, monkeypatch, name, subtype, rate):
    monkeypatch.setattr(measuring, "BLOCK_SAMPLES", 9999)
    kind = "NIST" if name.endswith("sph") else None
    soundfile.write(tmp_path / name, files.sound(rate=rate), rate, subtype, format=kind)
    expected = oracle(soundfile.read(tmp_path / name)[0], rate)
    np.testing.assert_allclose(read(RTTM).features["energy"], expected, atol=1e-5)


def test_a_file_per_party_may_differ_in_rate_and_length(read, tmp_path):
    shorter = files.sound(rate=16000, seconds=4.25)[:, 1:]
    soundfile.write(tmp_path / "call_B.wav", shorter, 16000, "FLOAT")
    conversation = read({"call_A.wav": files.sound()[:, 0], **RTTM})
    padded = np.pad(shorter, ((0, 12000), (0, 0)))
    np.testing.assert_allclose(conversation.features["energy"][1:], oracle(padded, 16000), atol=1e-5)
    assert conversation.repairs == ("padded call_B.wav with 0.75 s of silence",)


def with_data_size(tmp_path, size):
    data = files.write(tmp_path, {"call.wav": files.sound()}).read_bytes()
    return data[: HEADER_BYTES - 4] + struct.pack("<I", size) + data[HEADER_BYTES:]


@pytest.mark.parametrize("size", [0, 150_000])
def test_a_header_that_hides_samples_is_refused_with_its_repair(read, tmp_path, size):
    with pytest.raises(JttError, match=r"160,000 follow.*sox --ignore-length"):
        read({"call.wav": with_data_size(tmp_path, size), **RTTM})


def test_a_file_too_long_for_its_header_is_not_read_short(tmp_path):
    os.truncate(files.write(tmp_path, {"call.wav": with_data_size(tmp_path, 0xFFFFFFFF)}), 5 * 2**30)
    with pytest.raises(JttError, match="sox --ignore-length"):
        jtt.load_corpus(tmp_path)


def test_an_open_ended_header_and_trailing_metadata_are_fine(read, tmp_path):
    assert read({"call.wav": with_data_size(tmp_path, 0xFFFFFFFF), **RTTM}).frames == 50
    tagged = with_data_size(tmp_path, 160_000) + b"LIST" + struct.pack("<I", 500) + bytes(500)
    assert read({"call.wav": tagged, **RTTM}).frames == 50


def test_a_file_that_is_cut_short_is_noted(load, tmp_path):
    corpus = load({"call.wav": with_data_size(tmp_path, 200_000), **RTTM})
    assert corpus.notes == ("An audio file is shorter than its header says in 1 of 1 conversations.",)


def test_a_flac_file_that_is_cut_short_is_refused(read, tmp_path):
    data = files.write(tmp_path, {"call.flac": files.sound()}).read_bytes()
    with pytest.raises(JttError, match=r"call\.flac: (damaged|ends) after"):
        read({"call.flac": data[: len(data) // 2], **RTTM})


def test_shorten_gets_its_conversion_command(read):
    header = b"NIST_1A\n   1024\nsample_coding -s27 ulaw,embedded-shorten-v2.00\nend_head\n"
    with pytest.raises(JttError, match=r"sph2pipe -p -f wav '.*my call\.sph' '.*my call\.wav'"):
        read({"my call.sph": header.ljust(2000)})


def test_samples_that_are_not_numbers_are_refused(tmp_path):
    samples = files.sound()
    samples[777, 0] = np.nan
    soundfile.write(tmp_path / "call.wav", samples, 8000, "FLOAT")
    with pytest.raises(JttError, match="not finite"):
        jtt.load_corpus(tmp_path)
