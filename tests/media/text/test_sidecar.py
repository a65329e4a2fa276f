"""Subtitle files as they really come: in many formats, encodings, places and time lines."""

import os
import tracemalloc
import unicodedata
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vindex.errors import UnreadableError
from vindex.indexer.scan.walk import Scanner
from vindex.media.text import subrip
from vindex.media.text.parse import parse
from vindex.media.text.sidecar import read_file
from vindex.media.types import VideoInfo

pytestmark = pytest.mark.quick
MINUTE = VideoInfo(60, Fraction(25))
BOTH = [(1, 3, "green lantern"), (4, 6, "purple ladder")]


def srt(*cues):
    def clock(time):
        return f"{time // 3600:02}:{time // 60 % 60:02}:{time % 60:02},000"

    return "".join(
        f"{n + 1}\n{clock(start)} --> {clock(end)}\n{text}\n\n"
        for n, (start, end, text) in enumerate(cues)
    )


@pytest.fixture
def read(tmp_path):
    def cues_of(data, suffix="srt", video=MINUTE):
        path = tmp_path / f"film.{suffix}"
        path.write_bytes(data.encode() if isinstance(data, str) else data)
        [cues] = read_file(str(path), video)
        return [(round(cue.start, 2), round(cue.end, 2), cue.text) for cue in cues]

    return cues_of


VTT = "WEBVTT\n\n00:01.000 --> 00:03.000\ngreen lantern\n\n00:04.000 --> 00:06.000\npurple ladder\n"
SAVED = {
    "no blank after the header.vtt": VTT.replace("\n\n", "\n", 1),
    "no blanks at all.vtt": VTT.replace("\n\n", "\n"),
    "commas.vtt": VTT.replace(".", ","),
    "a blank line in a cue.vtt": VTT.replace("green ", "green\n\n"),
    "a break.vtt": VTT.replace("green ", "green<br>"),
    "names and notes.vtt": VTT.replace("00:04", "NOTE not said\nnor this\n\nsecond cue\n00:04"),
    "double spacing.srt": srt(*BOTH).replace("\n", "\r\r\n"),
    "old Mac.srt": srt(*BOTH).replace("\n", "\r"),
    "no blanks.srt": srt(*BOTH).replace("\n\n", "\n"),
    "two files joined.srt": "\ufeff" + srt(BOTH[0]) + "\ufeff" + srt(BOTH[1]),
    "whole seconds.srt": srt(*BOTH).replace(",000", ""),
    "styled.srt": srt((1, 3, '{\\an8}<font color="red">green</font><BR/>lantern'), BOTH[1]),
    "renamed.ass": srt(*BOTH),
    "no styles.ass": "[Script Info]\n[Events]\n"
    "Dialogue: 0,0:00:01.00,0:00:03.00,Default,,0,0,0,,{\\i1}green\\Nlantern\n"
    "Dialogue: 0,0:00:04.00,0:00:06.00,Default,,0,0,0,,purple ladder\n",
    "older.ssa": "[Script Info]\nScriptType: v4.00\n[V4 Styles]\n"
    "Style: Default,Tahoma,24,16777215,65535,65535,-2147483640,-1,0,1,1,2,2,30,30,10,0,0\n"
    "[Events]\nDialogue: Marked=0,0:00:01.00,0:00:03.00,Default,,0000,0000,0000,,green lantern\n"
    "Dialogue: Marked=0,0:00:04.00,0:00:06.00,Default,,0000,0000,0000,,purple ladder\n",
    "spruce.stl": "$FontName = Arial\n00:00:01:00 , 00:00:03:00 , green | lantern\n"
    "00:00:04:00 , 00:00:06:00 , purple ladder\n",
    "amiga.jss": "#TIMERES 100\n0:00:01.00 0:00:03.00 D green lantern\n"
    "0:00:04.00 0:00:06.00 D purple ladder\n",
    "frames.sub": "{25}{75}green|lantern\n{100}{150}{y:i}purple ladder\n",
    "own rate.sub": "{1}{1}10.0\n{10}{30}green lantern\n{40}{60}purple ladder\n",
    "youtube.sbv": "0:00:01.000,0:00:03.000\ngreen lantern\n\n"
    "0:00:04.000,0:00:06.000\npurple ladder",
    "drama.smi": "<sami><body><sync start=1000><p>green<br>lantern<sync start=3000><p>&nbsp;\n"
    "<sync start=4000><p>purple ladder<sync start=6000><p>&nbsp;</body></sami>",
    "timed.ttml": '<tt xmlns="http://www.w3.org/ns/ttml"><body><div>'
    '<p begin="00:00:01.000" end="00:00:03.000">green<br/>lantern</p>'
    '<p begin="4s" end="6s">purple ladder</p></div></body></tt>',
    "frames and ticks.itt": '<tt xmlns="http://www.w3.org/2006/10/ttaf1" xmlns:p="urn:p" '
    'p:frameRate="25" p:tickRate="10"><body><div><p begin="00:00:00:25" end="75f">green lantern</p>'
    '<p begin="40t" end="60t">purple ladder</p></div></body></tt>',
}


@pytest.mark.parametrize("name", SAVED)
def test_every_way_of_saving_gives_the_same_cues(read, name):
    assert read(SAVED[name], name.rpartition(".")[2]) == BOTH


def test_spruce_times_count_frames(read):
    assert read("00:00:01:20,00:00:03:10,^Igreen^I", "stl") == [(1.8, 3.4, "green")]


def test_a_number_or_a_sign_that_is_said_stays(read):
    cues = [(1, 2, "1984"), (2, 3, "if a < b and c > d"), (3, 4, "42")]
    assert read(srt(*cues)) == cues


FRENCH = "Où est passé le garçon ?|Il était déjà là hier soir.|Je ne sais pas, mon frère."
RUSSIAN = "Привет, как дела?|Сегодня очень хорошая погода.|Увидимся завтра утром."
GREEK = "Καλημέρα σας.|Πώς είστε σήμερα;|Είναι πολύ καλός καιρός."
JAPANESE = "今日は東京に行きます。|明日の天気はどうですか。|ありがとうございました。"


@pytest.mark.parametrize(
    ("encoding", "lines", "stray"),
    [
        ("cp1252", FRENCH + "|C\u2019est mon cœur \u2013 à 5 €.", b""),
        ("cp1252", "Var är båten?|Jag måste gå över bron.|Tack för hjälpen.", b""),
        ("cp1254", "Çocuğu gördün mü?|Teşekkür ederim.|Yar\u0131n sabah geleceğim.", b""),
        ("cp1250", "Dziękuję, to już wszystko.|Gdzie jest twój żółty płaszcz?", b""),
        ("cp1251", RUSSIAN, b""),
        ("shift_jis", JAPANESE, b""),
        ("utf-16-le", FRENCH, b""),
        ("utf-8", FRENCH, b"\xa9 2020"),
        ("mac-roman", FRENCH, b""),
        ("gb18030", "今天天气很好。|我们去公园吧。|什么|谢谢", b""),
        ("cp949", "안녕하세요. 오늘 날씨가 좋네요.|처음 뵙겠습니다.", b""),
    ],
    ids=lambda value: value if len(value) < 10 else "",
)
def test_the_encoding_is_recognised(read, encoding, lines, stray):
    cues = [(n, n + 1, line) for n, line in enumerate(lines.split("|") * 3)]
    ending = srt((50, 51, "?")).encode().replace(b"?", stray) if stray else b""
    assert read(srt(*cues).encode(encoding) + ending)[: len(cues)] == cues


@pytest.mark.parametrize("lines", [RUSSIAN, JAPANESE, GREEK], ids=["ru", "ja", "el"])
def test_a_stray_byte_that_would_garble_a_file_is_named(read, lines):
    cues = [(n, n + 1, line) for n, line in enumerate(lines.split("|"))]
    assert read(srt(*cues)) == cues
    with pytest.raises(UnreadableError, match="UTF-8, but line 15 is in another encoding"):
        read(srt(*cues, (50, 51, "@ 2020")).encode().replace(b"@", b"\xa9"))


@pytest.mark.parametrize(
    ("timecode", "duration", "origin"),
    [
        ("01:00:00:00", 60, 3600),
        ("00:59:50:00", 60, 3590),
        ("01:00:00:00", 7200, 3600),
        ("01:00:00:00", 60, 0),
        ("14:20:00:00", 60, 3600),
        (None, 60, 36000),
    ],
)
def test_cues_are_placed_whatever_they_are_timed_from(read, timecode, duration, origin):
    text = srt(*((origin + start, origin + end, words) for start, end, words in BOTH))
    assert read(text, video=VideoInfo(duration, Fraction(25), timecode)) == BOTH


def ttml(body, timing=""):
    return f'<tt xmlns="http://www.w3.org/ns/ttml" xmlns:p="urn:p" {timing}>{body}</tt>'


@pytest.mark.parametrize(
    ("timing", "time", "start"),
    [
        ('p:timeBase="smpte" p:dropMode="nonDrop"', "00:30:00:00", 1801.8),
        ('p:timeBase="smpte" p:dropMode="dropNTSC"', "00:30:00:00", 1800),
        ('p:timeBase="media"', "00:30:00:15", 1800.5),
        ("", "00:30:00:00", 1800),
        ("", "54000f", 1801.8),
    ],
)
def test_only_timecode_that_drops_no_frames_runs_slow(read, timing, time, start):
    body = f'<body><div><p begin="{time}" dur="1s">late</p></div></body>'
    text = ttml(body, f'p:frameRateMultiplier="1000 1001" {timing}')
    assert read(text, "itt", VideoInfo(3000))[0][0] == start


@pytest.mark.parametrize(
    "body",
    [
        '<div><p begin="1s" dur="2s">A</p><p begin="4s" dur="9s" end="6s">B</p></div>',
        '<div begin="1s" end="3s"><p>A</p></div><div begin="4s" dur="2000ms"><p>B</p></div>',
        '<div begin="1s"><p end="2s">A</p><div begin="2s"><p begin="1s" end="3s">B</p></div></div>',
        '<p>\n <span begin="1s" end="3s">A</span><br/><span begin="4s" dur="2s">B</span>\n</p>',
        '<p begin="1s" end="6s"><span end="2s">A</span> <span begin="3s" end="9s">B</span></p>',
        '<div begin="1s" timeContainer="seq"><p dur="2s">A</p><p begin="1s" dur="2s">B</p></div>',
        '<div timeContainer="seq"><div><p begin="1s" end="3s">A</p></div>'
        '<div><p begin="1s" end="3s">B</p></div></div>',
        '<p begin="1s" end="3s">A</p><div begin="4s" end="6s"><p begin="4s" end="6s">B</p></div>',
        '<p begin="1s" end="3s"><metadata>note</metadata>A</p><p begin="3s"/>'
        '<p begin="4s" end="6s">B<span p:ruby="text">sound</span></p>',
    ],
)
def test_ttml_may_be_timed_on_any_element(read, body):
    body = body.replace("A", "green <span>lan</span>tern").replace("B", "purple\n ladder")
    assert read(ttml(f"<body>{body}</body>"), "ttml") == BOTH


@settings(max_examples=200)
@given(
    st.lists(st.lists(st.sampled_from(["1984", "2", "in"]), min_size=1, max_size=3), min_size=1),
    st.sampled_from(["", "WEBVTT\n\n"]),
    st.booleans(),
    st.sampled_from(["\n", "\n\n"]),
)
def test_a_last_line_that_is_a_number_is_not_taken_for_a_label(texts, header, is_numbered, gap):
    blocks = (
        f"{n + 1}\n" * is_numbered + "00:01.000 --> 00:02.000\n" + "\n".join(lines)
        for n, lines in enumerate(texts)
    )
    assert [cue.text.split() for cue in subrip.cues(header + gap.join(blocks))] == texts


def test_a_large_file_takes_memory_in_proportion(tmp_path):
    path = tmp_path / "long.srt"
    cues = ((n, n + 1, f"the caf\u00e9 by the river \u2014 number {n}") for n in range(5000))
    path.write_text(srt(*cues), encoding="utf-8")
    text = path.read_text(encoding="utf-8")
    tracemalloc.start()
    [track] = parse(text, "srt", Fraction(25)).tracks
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert len(track) == 5000 and peak < 4 * path.stat().st_size


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (srt((600, 602, "late")), "begin at 600 s, and the video ends at 60 s"),
        (b"\x00\x00\x01\xba" + bytes(99), "pictures"),
        (b"850STL25.01100" + bytes(1138), "EBU STL"),
        ("WEBVTT\n", "no timed cues"),
        ("", "no timed cues"),
        (SAVED["timed.ttml"].replace("4s", "noon"), "noon"),
    ],
)
def test_a_file_that_gives_nothing_says_why(read, data, reason):
    with pytest.raises(UnreadableError, match=reason):
        read(data)


@pytest.mark.parametrize(
    ("form", "count", "is_speech"),
    [
        ("F/2.8, SS 60, ISO 100, EV 0, GPS (0.0, 0.{}, 16), D 1.00m", 1, False),
        ("FrameCnt: {}, DiffTime: 33ms\n[iso: 100] [latitude: 1.5] [longitude: 2.5]", 2, False),
        ("2024-05-01 12:00:0{} 54 km/h N51.5 W0.1", 5, False),
        ("Take {}.", 9, True),
        ("It was 3 to 2 after {} minutes.", 1, True),
    ],
)
def test_a_log_of_readings_is_not_speech(read, form, count, is_speech):
    assert bool(read(srt(*((n, n + 1, form.format(n)) for n in range(count))))) == is_speech


PAIRS = {
    "talk.mp4": "talk.srt|TALK.en.forced.SRT|talk.mp4.vtt|talk_en.srt|talk - German.ass|"
    "[pt-BR] talk.srt|Subs/talk.fr.srt|Subs/talk/2_English.srt",
    "talk 2.mp4": "talk 2.srt|talk 2 (English).srt",
    "caf\u00e9.mov": unicodedata.normalize("NFD", "caf\u00e9.srt"),
    "film/movie.mkv": "film/Subs/2_English.srt",
    "film/Subs/extra/other.mp4": "film/Subs/extra/other.srt",
    None: "talk 3.srt|talk_rehearsal.srt|talks.srt|Subs/English.srt|film/Subs/sequel.srt",
}


def test_files_go_with_the_video_that_they_name_and_the_rest_are_listed(tmp_path):
    pairs = {video: set(files.split("|")) for video, files in PAIRS.items()}
    for name in {*filter(None, pairs), *set().union(*pairs.values())}:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()

    def relative(paths):
        return {os.path.relpath(path, tmp_path).replace(os.sep, "/") for path in paths}

    scanner = Scanner()
    found = {relative([f.path]).pop(): relative(f.subtitles) for f in scanner.walk(str(tmp_path))}
    assert found | {None: relative(scanner.pairing.unused())} == pairs
    assert relative(Scanner().named(str(tmp_path / "talk.mp4")).subtitles) == pairs["talk.mp4"]
