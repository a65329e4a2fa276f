"""RapidOCR itself, on slides and captions that are drawn at known times."""

import shutil
import threading

import av
import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image, ImageDraw, ImageFont

import vindex
from vindex.cli import main
from vindex.indexer.text.ocr import TextReader
from vindex.media import STILLS
from vindex.media.container.survey import survey
from vindex.media.text.ocr_lines import TextLine
from vindex.models.backbone import devices

pytest.importorskip("rapidocr")
SECONDS = 12
LINES = [  # start, end, text, y, size
    (0, 8, "Quarterly results", 40, 40),
    (3, 8, "Revenue grew in every region", 130, 24),
    (0, 4, "HOME 1 AWAY 0", 220, 24),
    (4, 8, "HOME 2 AWAY 0", 220, 24),
    (0, 8, "Figures are unaudited and may change", 330, 9),
    (9, 12, "The launch was delayed", 300, 28),
]


@pytest.fixture(scope="module")
def talk(tmp_path_factory):
    """A slide, and then a moving photograph with a caption."""
    path = tmp_path_factory.mktemp("talk") / "talk.mp4"
    photograph = Image.open(STILLS / "rocket.jpg").resize((900, 600))
    with av.open(str(path), "w") as output:
        stream = output.add_stream("libx264", 2, width=640, height=360)
        for time in np.arange(0, SECONDS, 0.5):
            picture = photograph.crop((20 * time, 100, 20 * time + 640, 460))
            draw = ImageDraw.Draw(picture)
            if time < 8:
                draw.rectangle((0, 0, 640, 360), "navy")
            for start, end, text, y, size in LINES:
                if start <= time < end:
                    draw.text((60, y), text, "white", ImageFont.load_default(size))
            output.mux(stream.encode(av.VideoFrame.from_image(picture)))
        output.mux(stream.encode())
    return path


def spans(library, words):
    return [(hit.start, hit.end) for hit in library.search(shown=words)]


def test_text_is_added_to_an_index_and_resumes_with_each_line_once(library, talk, monkeypatch):
    library.build(talk)
    assert spans(library, "quarterly results") == []
    monkeypatch.setattr(TextReader, "stretch_seconds", 5)
    cancel = threading.Event()
    with pytest.raises(vindex.CancelledError):
        library.build(
            talk,
            text=True,
            cancel=cancel,
            progress=lambda now: now.stage == "reading" and now.fraction and cancel.set(),
        )
    assert spans(library, "quarterly results") == [(0, 5)]
    monkeypatch.setattr(devices, "card_count", lambda: 1)
    report = library.build(talk, text=True)
    assert (report.read, report.seconds) == (1, 0)
    assert ["onnxruntime-gpu" in warning.reason for warning in report.warnings] == [True]
    for start, end, text, *_ in LINES:
        assert spans(library, text) == [(start, end)], text
    assert library.build(talk, text=True).read == 0
    asked = ["search", "--index", str(library.folder), "--shown", "quarterly resolts"]
    assert 'shown: "Quarterly results"' in CliRunner().invoke(main, asked).output
    [hit] = library.search("a rocket on a launch pad", shown="launch")
    assert (hit.start, hit.matched, hit.words) == (9, "text", "The launch was delayed")


def test_what_has_not_changed_is_not_read_again(talk, monkeypatch):
    from vindex.models.text import reader

    ocr, counts = reader.load(None), []
    read = ocr.read
    monkeypatch.setattr(
        ocr, "read", lambda picture, boxes: counts.append(len(boxes)) or read(picture, boxes)
    )
    list(
        reader.read_stretch(None, str(talk), next(filter(None, survey(str(talk)))).landmarks, 0, 8)
    )
    assert counts[5:] == [0, 0, 0]
    assert sum(counts) <= 7


def test_the_sessions_are_asked_where_they_run():
    from vindex.models.text.ocr import load

    assert load(None).runs_on("CPUExecutionProvider")
    assert not load(None).runs_on("CUDAExecutionProvider")


def test_a_file_that_cannot_be_read_costs_only_itself(library, root, monkeypatch):
    library.build(root)
    monkeypatch.setattr(TextReader, "prepare", lambda _: (root / "cat.mp4").write_text("no video"))
    report = library.build(root, text=True)
    assert (report.read, [w.path for w in report.warnings]) == (1, [str(root / "cat.mp4")])


def test_a_copy_never_gets_the_words_of_an_overwritten_file_and_redo_replaces_words(
    library, shots, tmp_path, talk, monkeypatch
):
    copy, overwritten = (shutil.copy(shots["cat"], tmp_path / name) for name in ("a.mp4", "b.mp4"))
    library.build([copy, overwritten])
    with monkeypatch.context() as patch:
        patch.setattr(TextReader, "prepare", lambda _: shutil.copy(talk, overwritten))
        report = library.build(overwritten, text=True)
    assert ["changed while it was being read" in w.reason for w in report.warnings] == [True]
    assert (report.read, spans(library, "quarterly results")) == (0, [])

    wrong = [TextLine(0, 1, "Quarterly results", 1, (0.3, 0.3, 0.7, 0.4))]
    with monkeypatch.context() as patch:  # as in an index that the released version wrote
        patch.setattr(TextReader, "recognise", lambda *_: wrong)
        library.build(copy, text=True)
    assert spans(library, "quarterly results") == [(0, 1)]
    assert library.build(copy, text=True, redo=True).read == 1
    assert spans(library, "quarterly results") == []
