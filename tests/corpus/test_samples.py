"""Public sample files against the values that other readers find."""

import csv
from collections import defaultdict

import pytest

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
