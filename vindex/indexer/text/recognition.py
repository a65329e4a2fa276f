"""Recognises the speech and the on-screen text that a build was asked for."""

from collections.abc import Sequence

from vindex.indexer.options import Options
from vindex.indexer.text.ocr import read_text
from vindex.indexer.text.transcription import transcribe
from vindex.indexer.writer import Writer
from vindex.records import Report


def recognise(writer: Writer, report: Report, paths: Sequence[str], options: Options) -> None:
    transcribe(writer, report, paths, options)
    if options.text:
        read_text(writer, report, paths, options.device)
