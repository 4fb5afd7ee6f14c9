"""Typed settings, and how a slip in them is told."""

import difflib
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


def lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _as_list(value: Any) -> Any:
    return [] if value is None else [value] if isinstance(value, str) else value


Lower = BeforeValidator(lower)
Listed = BeforeValidator(_as_list)
Word = Annotated[str, Lower]
Words = Annotated[list[Word], Listed]
SampleRate = Annotated[int, Field(ge=8000, le=192_000)]


def suggest(word: str, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(word.lower(), [name for name in known if name != word], n=1)
    return f" (did you mean {close[0]}?)" if close else ""


def slips(error: ValidationError, known: Iterable[str], within: str = "") -> Iterator[str]:
    """One line for each, which starts with the key. `known` has the keys that a misspelt one may have meant."""
    each: Mapping[str, Any]
    for each in error.errors():
        key = (
            ".".join(
                filter(
                    None,
                    [within, *(str(part) for part in each["loc"] if not re.search(r"\[|^constrained-", str(part)))],
                )
            )
            or "the file"
        )
        if each["type"] == "extra_forbidden":
            yield f"{key}: unknown key{suggest(str(each['loc'][-1]), known)}"
        elif each["type"] == "missing":
            yield f"{key}: missing"
        elif each["type"] in ("model_type", "dict_type"):
            yield f"{key}: should hold `key: value` pairs, or {{}} for none"
        else:
            found = "" if isinstance(each["input"], dict) else f" (found {each['input']!r})"
            yield f"{key}: {each['msg'].removeprefix('Value error, ')}{found}"
