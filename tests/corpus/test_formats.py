"""Each format as real files have it, and as it breaks."""

import re

import pytest

from jtt import JttError
from tests.corpus import files
from tests.corpus.files import SPANS, TALK, spans_of

RTTM, TEXTGRID, EAF, TABLE = files.rttm(), files.textgrid(), files.eaf(), files.table()
SHORT_TEXTGRID = "\n".join(re.findall(r"= (.*)", TEXTGRID))
CHILD_TIER = """<TIER TIER_ID="words" PARENT_REF="Ann"><ANNOTATION>
<ALIGNABLE_ANNOTATION TIME_SLOT_REF1="ts500" TIME_SLOT_REF2="untimed"/></ANNOTATION></TIER>"""

SAME_TALK = {
    "comments.rttm": ";; made by hand\nSPKR-INFO call 1 <NA> <NA> <NA> unknown Ann <NA>\n" + RTTM,
    "lexemes.rttm": RTTM + "LEXEME call 1 0.0 9.0 hello lex Cat <NA>\n\n",
    "tabs.rttm": RTTM.replace(" ", "\t"),
    "eight_fields.rttm": RTTM.replace(" <NA> <NA>\n", "\n"),
    "confidence.rttm": RTTM.replace(" <NA> <NA>\n", " 0.9 <NA>\n"),
    "called_na.rttm": RTTM.replace("Bob", "NA"),
    "spaced_id.rttm": files.rttm(recording="my call 2"),
    "spaced_id_bare_na.rttm": files.rttm(recording="call 2").replace("<NA>", "NA"),
    "channels.rttm": RTTM.replace("1 2.000", "2 2.000").replace("Ann", "<NA>").replace("Bob", "<NA>"),
    "old_mac.rttm": RTTM.replace("\n", "\r"),
    "utf16.TextGrid": TEXTGRID.encode("utf-16"),
    "utf16be.TextGrid": ("\ufeff" + TEXTGRID).encode("utf-16-be"),
    "bom.TextGrid": TEXTGRID.replace("\n", "\r\n").encode("utf-8-sig"),
    "short.TextGrid": SHORT_TEXTGRID,
    "lines.TextGrid": TEXTGRID.replace('"yes"', '"he said ""no""\nxmin = 7 ! item [2]:\n"'),
    "tight.TextGrid": TEXTGRID.replace(" [", "[").replace(" = ", "="),
    "numbers.TextGrid": TEXTGRID.replace("xmin = 0\n", "xmin = -0\n").replace("= 0.5", "= 5e-01"),
    "overlap.TextGrid": TEXTGRID.replace("xmin = 1.75", "xmin = 1.7499999"),
    "points.TextGrid": SHORT_TEXTGRID.replace("\n2\n", '\n3\n"TextTier"\n"tones"\n0\n4\n1\n2.5\n"H*"\n', 1),
    **{
        f"silence{index}.TextGrid": files.textgrid(silence=label)
        for index, label in enumerate(["sil", "sp", "[silence]", "<sil>", " ", "SIL", "<p:>", "(0.3)"])
    },
    "children.eaf": files.eaf(more=CHILD_TIER).replace(
        "<TIME_ORDER>", '<TIME_ORDER><TIME_SLOT TIME_SLOT_ID="x"/>'
    ),
    "empty_tier.eaf": files.eaf(TALK | {"notes": []}),
    "synchronised.eaf": files.eaf(
        {label: [(start - 200, end - 200) for start, end in spans] for label, spans in TALK.items()},
        header='<MEDIA_DESCRIPTOR MIME_TYPE="audio/x-wav" TIME_ORIGIN="200"/>',
    ),
    "participants.txt": files.elan_export().replace("\t\t", "\tP 1\t").replace("yes", '"so'),
    "no_text.txt": files.elan_export().replace("yes", ""),
    "elan.csv": '"Ann","",500,1750,1250,"a, b"\n"Bob","",2000,3500,1500,""\n"Ann","",3250,4000,750,"c"\n',
    "elan_all_forms.txt": "".join(
        f"{label}\t\t00:00:0{s / 1000:.3f}\t{s / 1000}\t{s}\t00:00:0{e / 1000:.3f}\t{e / 1000}\t{e}\tyes\n"
        for s, e, label in files.rows(TALK)
    ),
    "ms.csv": "speaker,start_ms,end_ms\nAnn,500,1750\nBob,2000,3500\nAnn,3250,4000\n",
    "begin.tsv": TABLE.replace("speaker,start,end", "Tier,Begin Time - ss.msec,End Time (s)").replace(
        ",", "\t"
    ),
    "onset.csv": "onset,duration,Speaker ID\n0.5,1.25,Ann\n2,1.5,Bob\n3.25,.75,Ann\n",
    "clock.csv": re.sub(r"(\d\.\d+)", r"00:00:0\1", TABLE),
    "semicolons.csv": TABLE.replace(",", ";").replace(".", ","),
    "spreadsheet.csv": ("My study,,\n,,\n" + TABLE.title().replace(",", ", ") + ",,\n").encode("utf-16"),
    "joined.csv": TABLE.replace("Bob", "speaker,start,end\nBob"),
    "silent_rows.csv": TABLE.replace("end\n", "end,text\nBob,0,2,[silence]\nsil,1.75,2\n"),
    "frequencies.txt": files.audacity().replace("Ann\n", "Ann\n\\\t100.0\t3000.0\n"),
    "point_label.txt": files.audacity() + "1.000000\t1.000000\tdoor\n",
    "quoted.txt": '"5e-1"\t"1.75"\t"Ann"\n2,0\t3,5\tBob\n3.25\t4\tAnn\n',
    "bullets.cha": "@Participants broken\n*Ann:\tso \x15500_1000\x15 then \x151000_1750\x15\n"
    "\t(0.3) \x151750_3250\x15\n\tyes \x153250_4000\x15\n%mor:\tn|x| \x15bad\x15\n"
    "*Bob:\tthat is\n\t&=laughs . \x152000_3500\x15\n*Cat:\tuntimed .\n",
    "unsorted.rttm": files.rttm({"Ann": [(3250, 4000), (900, 1750), (1900, 1900)]})
    + files.rttm({"Bob": [(2000, 3500)], "Ann": [(500, 1200)]}),
}

BROKEN = {
    "backwards.csv": (TABLE.replace("2.0,3.5", "3.5,2.0"), "line 3: the segment ends at 2 s"),
    "backwards.rttm": (RTTM.replace("1.500", "-1.500"), "line 2: the segment ends"),
    "garbled.rttm": (RTTM.replace("2.000", "2.0O0"), "line 2: '2.0O0' is not a time"),
    "garbled_spaced.rttm": (files.rttm(recording="a 1").replace("1.500", "x"), "line 2: 'x' is not"),
    "short.rttm": (RTTM + "SPEAKER call 1 0.5\n", "line 4: expected"),
    "nan.csv": (TABLE.replace("3.5", "nan"), "line 3: nan s"),
    "blank.csv": (TABLE.replace("3.5", ""), "line 3: a time is missing"),
    "nobody.csv": (TABLE.replace("Bob", ""), "line 3: the speaker cell is empty"),
    "open_quote.csv": (TABLE.replace("Bob", '"Bob'), "line 3: a quote"),
    "unit.csv": ("speaker,start,end\nAnn,500,1750\nBob,2000,3500\n", "--time_unit=ms"),
    "unit.txt": ("500\t1750\tAnn\n2000\t3500\tBob\n", "--time_unit=ms"),
    "unit.tsv": ("Ann\t\t500.0\t1750.0\t\nBob\t\t2000.0\t3500.0\t\n", "--time_unit=ms"),
    "thousands.csv": ("speaker;start_ms;end_ms\nAnn;500;1.750\nBob;2.000;3.500\n", "line 3: 2.000 ms"),
    "garbled.txt": (files.audacity().replace("2.000000", "two"), "line 2: 'two'"),
    "garbled.TextGrid": (TEXTGRID.replace("xmax = 1.75", "xmax = 1.7x5"), "line 21: '1.7x5'"),
    "cut.TextGrid": (TEXTGRID[:-20], "line 42"),
    "miscounted.TextGrid": (TEXTGRID.replace("size = 2\nitem", "size = 1\nitem"), "more tiers"),
    "levels.TextGrid": (files.textgrid({"words": SPANS[0], "phones": SPANS[0]}), "one speaker"),
    "unnamed_levels.TextGrid": (files.textgrid({"x": SPANS[0], "y": SPANS[0]}), "one speaker"),
    "third.eaf": (files.eaf(TALK | {"gesture": [(0, 500)]}), "'Ann', 'Bob', 'gesture'.*--speakers"),
    "cut.eaf": (EAF[:-30], "line 18: broken XML"),
    "unaligned.eaf": (EAF.replace(' TIME_VALUE="500"', ""), "line 13: .* no start time"),
    "bullet.cha": (files.chat().replace("2000_", "2000-"), "line 4: '2000-3500'"),
    "pair.json": ("[[[0, 1]],\n[[2]]]", "line 2: expected"),
    "binary.rttm": (b"\x00\x01\x81\x8d", "not text"),
    "empty.rttm": ("", "found no speech"),
}


@pytest.mark.parametrize("name", SAME_TALK)
def test_a_file_as_people_keep_it_reads_as_the_clean_one(read, name):
    assert spans_of(read({name: SAME_TALK[name]})) == SPANS


@pytest.mark.parametrize("name", BROKEN)
def test_a_broken_file_is_named_with_its_fault(read, name):
    content, message = BROKEN[name]
    with pytest.raises(JttError, match=f"{name}.*{message}"):
        read({name: content})


@pytest.mark.parametrize("name", ["unit.csv", "unit.txt", "unit.tsv"])
def test_the_flag_settles_an_unnamed_unit(read, name):
    assert spans_of(read({name: BROKEN[name][0]}, time_unit="ms")) == [[(500, 1750)], [(2000, 3500)]]


def test_one_rttm_holds_many_recordings(load):
    later = {"Ann": [(0, 100)], "Cat": [(100, 900)]}
    first, second = load({"all.rttm": files.rttm(later, "two") + files.rttm(TALK, "one")})
    assert (first.name, spans_of(first)) == ("one", SPANS)
    assert (second.name, second.labels, second.frames) == ("two", ("Ann", "Cat"), 9)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_names_survive_any_usual_encoding(read, encoding):
    talk = {"MÉO069": SPANS[0] * 30, "Åsa": SPANS[1] * 30}
    assert read({"call.cha": files.chat(talk).encode(encoding)}).labels == tuple(talk)


def test_the_user_names_two_of_several_tiers(read):
    conversation = read({"third.eaf": BROKEN["third.eaf"][0]}, speakers=("Bob", "Ann"))
    assert spans_of(conversation) == SPANS[::-1]
    assert conversation.repairs == ("left out 'gesture', which is neither party",)


def test_a_second_spelling_of_a_party_is_not_left_out(read):
    with pytest.raises(JttError, match=r"'ANN'.*Spell each party one way"):
        read({"call.csv": TABLE.replace("Ann", "ANN", 1)}, speakers=("Ann", "Bob"))
    accents = TABLE.replace("Ann", "Anne\u0301", 1).replace("Ann,", "Ann\u00e9,")
    assert spans_of(read({"call.csv": accents}, speakers=("Anne\u0301", "Bob"))) == SPANS


def test_a_tiny_time_in_a_textgrid_is_read(read):
    assert read({"call.TextGrid": TEXTGRID.replace("= 0.5", "= 5e-05")}).segments[0][0, 0] == 50


def test_repairs_are_reported(read):
    late = files.rttm({"Bob": [(4900, 5004)]})
    conversation = read({"call.rttm": SAME_TALK["unsorted.rttm"] + late, "call.wav": files.sound()})
    assert conversation.repairs == (
        "Ann: dropped 1 segment of no length or time",
        "Ann: merged segments that overlap by 0.3 s",
        "Bob: clipped 0.004 s outside the recording",
    )
    assert spans_of(conversation)[1][-1] == (4900, 5000)


def test_a_trailing_silence_counts_towards_the_duration(read):
    first, second = next(iter(files.ONE_PARTY))
    assert read({first: files.words(SPANS[0]), second: "x 0.000000 6.050000 [silence]\n"}).frames == 60
