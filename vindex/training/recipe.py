"""A training run's configuration, read from TOML and checked once."""

import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import pydantic

from vindex.eatr.config import LossConfig, ModelConfig, Schedule
from vindex.errors import VindexError

_BUILT_IN = Path(__file__).with_name("recipes")


class Data(pydantic.BaseModel, extra="forbid", frozen=True, allow_inf_nan=False):
    """Paths are relative to the working folder."""

    annotations: str = ""
    video: list[str] = []  # folders of <vid>.npz, joined side by side
    text: str = ""  # a folder of qid<qid>.npz
    most_frames: pydantic.PositiveInt = 75  # A longer video is sampled evenly, never cut.
    most_words: pydantic.PositiveInt = 32
    round_to: pydantic.NonNegativeFloat = 0  # seconds that predicted times are multiples of
    clips: str = ""
    model: str = ""  # the backbone that `clips` are for
    windows: pydantic.PositiveInt = 8_000  # simulated for each epoch
    index: str | None = None


class Recipe(pydantic.BaseModel, extra="forbid", frozen=True, allow_inf_nan=False):
    kind: Literal["paper", "default", "fine-tune"]
    data: Data
    model: ModelConfig = ModelConfig()
    loss: LossConfig = LossConfig()
    schedule: Schedule = Schedule()

    @property
    def labels(self) -> Path:
        data = self.data
        return (
            Path(data.clips, "captions.jsonl") if self.kind == "default" else Path(data.annotations)
        )

    @pydantic.model_validator(mode="after")
    def _check(self) -> "Recipe":
        model, schedule = self.model, self.schedule
        sizes = (
            model.width,
            model.heads,
            model.feedforward,
            model.depth,
            model.slots,
            model.iterations,
        )
        if (
            min(*sizes, schedule.epochs, schedule.batch) < 1
            or schedule.learning_rate <= 0
            or schedule.seed < 0
        ):
            raise ValueError(
                "sizes, counts and the learning rate must be above 0, and the seed at least 0"
            )
        if model.width % model.heads or model.width % 2:
            raise ValueError("model.width must be even, and a multiple of model.heads")
        if not (0 <= model.dropout < 1 and 0 <= model.input_dropout < 1):
            raise ValueError("dropout must be from 0 to under 1")
        if self.kind == "paper" and (model.aligned or not self.data.video):
            raise ValueError("a paper model needs data.video, and cannot be aligned")
        if self.kind == "fine-tune" and model != ModelConfig():
            raise ValueError("fine-tuning keeps the shape of the index's grounder: leave out model")
        return self


def read(name: str, overrides: Sequence[str] = ()) -> Recipe:
    built_in = {path.stem: path for path in sorted(_BUILT_IN.glob("*.toml"))}
    path = Path(name) if Path(name).is_file() else built_in.get(name)
    if path is None:
        raise VindexError(
            f"There is no file {name}. Give a TOML file, or one of: {', '.join(built_in)}."
        )
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (ValueError, OSError) as error:
        raise VindexError(f"Cannot read {path} as TOML in UTF-8: {error}.") from None
    return checked(name, values, overrides)


def checked(name: str, values: dict[str, Any], overrides: Sequence[str]) -> Recipe:
    for override in overrides:
        key, has_value, text = override.partition("=")
        section, has_section, setting = key.strip().partition(".")
        if not (has_value and has_section and isinstance(values.setdefault(section, {}), dict)):
            raise VindexError(
                f"--set {override}: expected SECTION.SETTING=VALUE, as in model.slots=6."
            )
        # Pydantic reads numbers and truth values from text. Only the list needs splitting.
        values[section][setting] = text.split(",") if key == "data.video" else text
    try:
        return Recipe.model_validate(values)
    except pydantic.ValidationError as error:
        [first, *_] = error.errors()
        where = ".".join(map(str, first["loc"]))
        is_unknown = first["type"] in ("extra_forbidden", "unexpected_keyword_argument")
        parts = (
            name,
            where,
            "no such setting" if is_unknown else first["msg"].removeprefix("Value error, "),
        )
        raise VindexError(": ".join(filter(None, parts)) + ".") from None
