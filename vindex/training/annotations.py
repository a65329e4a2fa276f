"""Timed queries and predictions, in the JSON Lines layout of QVHighlights."""

from collections.abc import Iterator
from pathlib import Path
from typing import Self, TypeVar

import pydantic
from pydantic import AliasChoices, Field

from vindex.errors import VindexError
from vindex.system import json_lines, limits


class Row(pydantic.BaseModel, frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True):
    place: str = Field(default="", exclude=True)  # the file and line, for errors


class Annotation(Row, frozen=True):
    qid: int | str
    query: str = Field(min_length=1, max_length=limits.QUERY_CHARACTERS)
    vid: str = Field(min_length=1, validation_alias=AliasChoices("vid", "video"))
    duration: pydantic.PositiveFloat | None = None
    windows: list[tuple[float, float]] = Field(
        [], validation_alias=AliasChoices("relevant_windows", "spans")
    )
    relevant_clip_ids: list[pydantic.NonNegativeInt] = []
    saliency_scores: list[list[float]] = []

    @pydantic.model_validator(mode="after")
    def _check(self) -> Self:
        for start, end in self.windows:
            # Published annotations often end a little after their video, so only starts are held.
            if not 0 <= start < min(end, self.duration or end):
                raise ValueError(f"the span [{start:g}, {end:g}] is empty or outside the video")
        if (
            len(self.relevant_clip_ids) != len(self.saliency_scores)
            or len(set(map(len, self.saliency_scores))) > 1
        ):
            raise ValueError(
                "saliency_scores needs a row of equal length for each of relevant_clip_ids"
            )
        return self

    def require_windows(self) -> None:
        if not self.windows:
            raise VindexError(f"{self.place}: there are no relevant_windows (or spans).")


class Prediction(Row, frozen=True):
    qid: int | str
    query: str = ""
    vid: str = ""
    pred_relevant_windows: list[tuple[float, float, float]]
    pred_saliency_scores: list[float] = []


Kind = TypeVar("Kind", bound=Row)


def read(path: str | Path, kind: type[Kind]) -> list[Kind]:
    """A row without a `qid` is numbered by its place in the file, from 0."""
    rows = list(_rows(path, kind))
    if not rows:
        raise VindexError(f"{path} is empty.")
    return rows


def _rows(path: str | Path, kind: type[Kind]) -> Iterator[Kind]:
    seen = set()
    for number, (place, values) in enumerate(json_lines.read(path)):
        qid = str(values.setdefault("qid", number))
        if qid in seen:
            raise VindexError(f"{place}: qid {qid} is used twice.")
        seen.add(qid)
        try:
            yield kind.model_validate(values | {"place": place})
        except pydantic.ValidationError as error:
            [first, *_] = error.errors()
            field = f"{first['loc'][0]}: " if first["loc"] else ""
            raise VindexError(
                f"{place}: {field}{first['msg'].removeprefix('Value error, ')}."
            ) from None
