"""What a build was asked to do, checked once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from vindex.errors import VindexError
from vindex.models.backbone import DEFAULT_SPEECH_MODEL
from vindex.system import arguments, extras


@dataclass(frozen=True)
class Options:
    include: Sequence[str] = ()
    exclude: Sequence[str] = ()
    retry_failed: bool = False
    download: bool = False  # Index online-only files too.
    settle_seconds: float = 0.0  # A file that changed this recently is left for next time.
    confine: Sequence[str] | None = None
    device: str | None = None
    scheduler: str | None = None
    speech: str | None = None  # a Whisper model
    language: str | None = None
    text: bool = False
    redo: bool = False  # Transcribe or read again the videos that were done before.


def options_of(given: Mapping[str, Any], settle_seconds: float = 0.0) -> Options:
    def patterns(values: Any) -> list[str]:
        return [arguments.name(pattern) for pattern in arguments.several("A pattern", values)]

    def optional(value: Any) -> str | None:
        return arguments.name(value) if value else None

    wanted, confine = given.get("speech"), given.get("confine")
    if given.get("redo") and not (wanted or given.get("text")):
        raise VindexError("Say what to redo: give speech, text or both along with redo.")
    if wanted:
        extras.require("speech", "Transcription", "faster_whisper", "transformers")
    if given.get("text"):
        extras.require("text", "Reading text", "rapidocr")
    if given.get("scheduler"):
        extras.require("cluster", "A scheduler", "distributed")
    if confine is not None:
        confine = [arguments.location(folder) for folder in arguments.several("confine", confine)]
    return Options(
        include=patterns(given.get("include", ())),
        exclude=patterns(given.get("exclude", ())),
        retry_failed=bool(given.get("retry_failed")),
        download=bool(given.get("download")) and not given.get("dry_run"),
        settle_seconds=settle_seconds,
        confine=confine,
        device=optional(given.get("device")),
        scheduler=optional(given.get("scheduler")),
        speech=DEFAULT_SPEECH_MODEL if wanted is True else optional(wanted),
        language=optional(given.get("language")),
        text=bool(given.get("text")),
        redo=bool(given.get("redo")),
    )
