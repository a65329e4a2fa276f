"""`build --text` against RapidOCR, as it comes, on every second. Both run on one core."""

import time
from pathlib import Path

from rapidfuzz import fuzz

from benchmarks.measure import show
from vindex.media.container.survey import survey
from vindex.media.text.ocr_lines import TextLine, joined
from vindex.models.text import reader

_SURE, _LETTERS = 0.9, 4  # Below these, most of what RapidOCR reads is texture.


def main(bench):
    """On every eighth video or, with more than one round, on all."""
    reader.load(None)
    import rapidocr

    models = Path(rapidocr.__file__).with_name("models")
    plain = rapidocr.RapidOCR(
        params={
            "Global.log_level": "critical",
            "EngineConfig.onnxruntime.intra_op_num_threads": 1,
            **{
                f"{step}.model_path": str(next(models.glob(f"*_{step.lower()}_*.onnx")))
                for step in ("Det", "Cls", "Rec")
            },
        }
    )
    ours = theirs = found = wanted = 0
    for path in sorted(bench.kit.glob("data/real/videos/*"))[1 :: 8 if bench.rounds == 1 else 1]:
        facts = next(filter(None, survey(str(path))))
        whole = str(path), facts.landmarks, 0, facts.footage.duration
        began = time.process_time()
        *_, lines = reader.read_stretch(None, *whole)
        between = time.process_time()
        every = joined(
            TextLine(start, end, text, score, (0, 0, 0, 0))
            for start, end, picture in reader.pictures(*whole)
            if (result := plain(picture)).txts
            for text, score in zip(result.txts, result.scores, strict=True)
            if score >= _SURE and sum(map(str.isalnum, text)) >= _LETTERS
        )
        ours, theirs = ours + between - began, theirs + time.process_time() - between
        wanted += len(every)
        found += sum(any(_holds(line, wanted) for line in lines) for wanted in every)
    show("CPU time", f"{theirs / ours:.1f}x ({theirs:.0f} s, {ours:.0f} s)")
    show("lines found", f"{found / wanted:.0%} of {wanted}")


def _holds(line, other):
    is_alike = other.letters in line.letters or fuzz.ratio(line.letters, other.letters) >= 80
    return is_alike and line.start < other.end + 1 and other.start < line.end + 1
