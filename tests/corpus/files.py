"""Small files of each format, written from {label: [(start, end), ...]} in milliseconds."""

import json
from xml.sax.saxutils import quoteattr

import numpy as np
import soundfile

TALK = {"Ann": [(500, 1750), (3250, 4000)], "Bob": [(2000, 3500)]}


def rows(talk):
    return sorted((start, end, label) for label, spans in talk.items() for start, end in spans)


def rttm(talk=TALK, recording="call"):
    line = "SPEAKER {} 1 {:.3f} {:.3f} <NA> <NA> {} <NA> <NA>\n"
    return "".join(line.format(recording, s / 1000, (e - s) / 1000, label) for s, e, label in rows(talk))


def table(talk=TALK):
    return "speaker,start,end\n" + "".join(f"{label},{s / 1000},{e / 1000}\n" for s, e, label in rows(talk))


def audacity(talk=TALK):
    return "".join(f"{s / 1000:.6f}\t{e / 1000:.6f}\t{label}\n" for s, e, label in rows(talk))


def elan_export(talk=TALK):
    return "".join(f"{label}\t\t{s}\t{e}\t{e - s}\tyes\n" for s, e, label in rows(talk))


def chat(talk=TALK):
    lines = "".join(f"*{label}:\tyes . \x15{s}_{e}\x15\n" for s, e, label in rows(talk))
    return f"@UTF8\n@Begin\n{lines}@End\n"


def vad_list(talk=TALK):
    return json.dumps([[[s / 1000, e / 1000] for s, e in spans] for spans in talk.values()])


def with_silences(spans):
    """(start, end, is speech) in seconds, without a gap from time 0 on."""
    before = 0
    for start, end in spans:
        if start > before:
            yield before / 1000, start / 1000, False
        yield start / 1000, end / 1000, True
        before = end


def textgrid(talk=TALK, silence=""):
    text = 'File type = "ooTextFile"\nObject class = "TextGrid"\n\nxmin = 0\nxmax = 4\ntiers? <exists>\n'
    text += f"size = {len(talk)}\nitem []:\n"
    for index, (label, spans) in enumerate(talk.items(), 1):
        intervals = list(with_silences(spans))
        text += f'item [{index}]:\nclass = "IntervalTier"\nname = "{label}"\nxmin = 0\nxmax = 4\n'
        text += f"intervals: size = {len(intervals)}\n"
        for number, (start, end, speech) in enumerate(intervals, 1):
            text += f"intervals [{number}]:\nxmin = {start}\nxmax = {end}\n"
            text += f'text = "{"yes" if speech else silence}"\n'
    return text


def eaf(talk=TALK, header="", more=""):
    times = sorted({time for start, end, _ in rows(talk) for time in (start, end)})
    slots = "".join(f'<TIME_SLOT TIME_SLOT_ID="ts{time}" TIME_VALUE="{time}"/>\n' for time in times)
    annotation = (
        '<ANNOTATION><ALIGNABLE_ANNOTATION TIME_SLOT_REF1="ts{}" TIME_SLOT_REF2="ts{}">'
        "<ANNOTATION_VALUE></ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION>\n"
    )
    tiers = "".join(
        f"<TIER TIER_ID={quoteattr(label)}>\n{''.join(annotation.format(*span) for span in spans)}</TIER>\n"
        for label, spans in talk.items()
    )
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n<ANNOTATION_DOCUMENT FORMAT="3.0" VERSION="3.0">\n'
        f"<HEADER>{header}</HEADER>\n<TIME_ORDER>\n{slots}</TIME_ORDER>\n{tiers}{more}</ANNOTATION_DOCUMENT>\n"
    )


def words(spans):
    line = "sw1A-ms98-a-0001 {:.6f} {:.6f} {}\n"
    return "".join(line.format(s, e, "yes" if said else "[silence]") for s, e, said in with_silences(spans))


def timed_units(spans):
    units = (f'<{"tu" if said else "sil"} start="{s}" end="{e}"/>\n' for s, e, said in with_silences(spans))
    return f"<timed_unit_stream>\n{''.join(units)}</timed_unit_stream>\n"


BOTH_PARTIES = {
    "call.rttm": rttm,
    "call.csv": table,
    "call.txt": audacity,
    "call.tsv": elan_export,
    "call.cha": chat,
    "call.json": vad_list,
    "call.TextGrid": textgrid,
    "call.eaf": eaf,
}
ONE_PARTY = {
    ("sw2001A-ms98-a-word.text", "sw2001B-ms98-a-word.text"): words,
    ("q1ec1.g.timed-units.xml", "q1ec1.f.timed-units.xml"): timed_units,
}


def sound(talk=TALK, rate=8000, seconds=5):
    """(samples, parties) noise that is loud where each party speaks."""
    samples = np.random.default_rng(0).uniform(-1e-4, 1e-4, (int(rate * seconds), len(talk)))
    for channel, spans in enumerate(talk.values()):
        for start, end in spans:
            samples[start * rate // 1000 : end * rate // 1000, channel] *= 2000
    return samples


def write(folder, contents):
    """Write {name: text, bytes or samples at 8 kHz}, and return the first path."""
    for name, content in contents.items():
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, np.ndarray):
            soundfile.write(path, content, 8000)
        else:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / next(iter(contents))


def spans_of(conversation):
    """Both parties' segments in milliseconds."""
    return [[tuple(span) for span in (party / 1000).tolist()] for party in conversation.segments]


SPANS = list(TALK.values())
