"""A typed, validated view of params.yaml. The file holds the defaults; an unknown key is an error."""

import difflib
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PositiveFloat,
    PositiveInt,
    StringConstraints,
    ValidationError,
    model_validator,
)
from ruamel.yaml import YAML, YAMLError

from cogspeech.errors import UserError, listing


def _lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _as_list(value: Any) -> Any:
    return [] if value is None else [value] if isinstance(value, str) else value


def _auto(value: Any) -> Any:
    return None if _lower(value) == "auto" else value


Lower = BeforeValidator(_lower)
Word = Annotated[str, Lower]
Words = Annotated[list[Word], BeforeValidator(_as_list)]
Automatic = Annotated[bool | None, BeforeValidator(_auto)]
SampleRate = Annotated[int, Field(ge=8000, le=192_000)]
TextSource = Annotated[Literal["asr", "manual"], Lower]
Recipe = Annotated[Literal["quick", "paper"], Lower]
EnsembleName = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]*$")]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


def _classes(value: Any) -> Any:
    return {label: label for label in value} if isinstance(value, list) else value


class CorpusParams(Section):
    path: Path
    layout: Word
    exclude: Annotated[list[str], BeforeValidator(_as_list)]
    target: Word
    positive: Word | None
    classes: Annotated[dict[Word, Words] | None, BeforeValidator(_classes)]
    columns: dict[Word, str]
    test_labels: Path | None
    language: Word | None
    participant_only: bool
    channel: PositiveInt | None


class TranscriptParams(Section):
    model: str
    language: Word
    window_s: float = Field(ge=2, le=120)
    overlap_s: float = Field(ge=0.2)

    @model_validator(mode="after")
    def _overlap_fits(self) -> Self:
        if 2 * self.overlap_s > self.window_s:
            raise ValueError("overlap_s must be at most half of window_s")
        return self


class ImageParams(Section):
    sample_rate: SampleRate
    n_fft: int = Field(ge=16, le=32_768)
    hop: PositiveInt
    bands: PositiveInt
    size: int = Field(ge=32, le=1024)

    @model_validator(mode="after")
    def _fits_the_window(self) -> Self:
        if self.hop > self.n_fft:
            raise ValueError(f"hop ({self.hop}) must be at most n_fft ({self.n_fft}), or sound is skipped")
        if self.bands > self.n_fft // 2:
            raise ValueError(f"bands ({self.bands}) must be at most half of n_fft ({self.n_fft})")
        return self


class MelParams(Section):
    fmin_hz: float = Field(ge=0, lt=4000)
    fmax_hz: float = Field(ge=4000, le=24_000)


class EgemapsParams(Section):
    sample_rate: SampleRate | None


class TextParams(Section):
    source: TextSource
    pauses: bool
    model: str


class EncoderParams(Section):
    image: str
    acoustic_quick: str
    acoustic_paper: str


class SplitParams(Section):
    folds: int = Field(ge=2)
    repeats: PositiveInt
    seed: int = Field(ge=0)


class TrainParams(Section):
    seeds: PositiveInt
    epochs: PositiveInt | None
    lr: PositiveFloat | None
    batch_size: PositiveInt | None
    keep_all_seeds: bool


class SystemParams(Section):
    """One system's overrides of `train` and `text`, and its own switches."""

    seeds: PositiveInt | None = None
    epochs: PositiveInt | None = None
    lr: PositiveFloat | None = None
    batch_size: PositiveInt | None = None
    source: TextSource | None = None
    pauses: bool | None = None
    model: str | None = None
    c: PositiveFloat | None = None
    chars: bool | None = None
    demographics: bool | None = None
    shortcut: bool | None = None


class EvaluateParams(Section):
    test: Automatic
    cv: Automatic


class Params(Section):
    corpus: CorpusParams
    transcript: TranscriptParams
    image: ImageParams
    mel: MelParams
    egemaps: EgemapsParams
    recipe: Recipe
    systems: Words
    ensembles: dict[EnsembleName, Words]
    text: TextParams
    encoders: EncoderParams
    split: SplitParams
    train: TrainParams
    settings: dict[Word, SystemParams]
    evaluate: EvaluateParams


def suggest(word: str, known: Any) -> str:
    close = difflib.get_close_matches(word.lower(), list(known), n=1)
    return f" (did you mean {close[0]}?)" if close else ""


def _with_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_nulls(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_nulls(item) for item in value]
    return None if _lower(value) in ("", "~", "null") else value


def _describe(error: Any) -> str:
    key = ".".join(map(str, error["loc"])) or "the file"
    if error["type"] == "extra_forbidden":
        known = {name for section in Section.__subclasses__() for name in section.model_fields}
        word = str(error["loc"][-1])
        return f"{key}: unknown key{suggest(word, known - {word})}"
    if error["type"] == "missing":
        return f"{key}: missing"
    if error["type"] in ("model_type", "dict_type"):
        return f"{key}: should hold `key: value` pairs, or {{}} for none"
    found = "" if isinstance(error["input"], dict) else f" (found {error['input']!r})"
    return f"{key}: {error['msg'].removeprefix('Value error, ')}{found}"


def parse_params(values: Any, origin: str = "params.yaml") -> Params:
    try:
        return Params.model_validate(values)
    except ValidationError as error:
        faults = map(_describe, error.errors())
        raise listing(f"{origin} cannot be used", faults, "docs/params.md lists every key.") from None


def read_params(content: bytes, origin: str) -> Params:
    try:
        # Scalars stay text until pydantic types them, so the id 007 is not read as the number 7.
        values = YAML(typ="base").load(content)
    except YAMLError as error:
        raise UserError(f"{origin} is not valid YAML (is it UTF-8, and indented with spaces?)\n{error}") from None
    return parse_params(_with_nulls(values), origin)


def load_params(path: Path) -> Params:
    return read_params(path.read_bytes(), str(path))
