"""A system as params.yaml describes it: a preset or a head, with `like`, its inputs and its settings."""

import itertools
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any, get_args, get_origin

from pydantic import PositiveInt, ValidationError

from cogspeech.errors import UserError
from cogspeech.runtime.components import find
from cogspeech.settings import Listed, Settings, slips, suggest
from cogspeech.study.params import Params, TextParams, TextSource, unusable
from cogspeech.systems.head import Head
from cogspeech.systems.presets import CONTROLS, HEADS, SYSTEMS, control_entry, is_control

MOST_CANDIDATES = 100


class Common(Settings):
    """The keys that are not a head's own."""

    head: str
    inputs: Annotated[list[str], Listed]
    sees: str | None = None
    seeds: PositiveInt | None = None
    source: TextSource | None = None
    pauses: bool | None = None
    model: str | None = None
    transcript: str | None = None


@dataclass(frozen=True)
class Description:
    name: str
    common: Common
    heads: list[Head]
    text: TextParams
    own_keys: set[str]  # those that the user wrote for this very system


def _entry(name: str, params: Params, path: tuple[str, ...] = ()) -> dict[str, Any]:
    """What `like` names, with the user's settings for that, and then this system's own."""
    key, presets = name.lower(), SYSTEMS | CONTROLS
    own = {setting.lower(): value for setting, value in params.settings.get(key, {}).items() if value is not None}
    if key in path:
        raise UserError(f"settings.{path[0]}.like leads back to {key}")
    if like := own.pop("like", None):
        if str(like).lower() not in (*presets, *params.settings):
            raise UserError(
                f'settings.{key}.like: "{like}" is not a system{suggest(str(like), [*SYSTEMS, *params.settings])}'
            )
        inherited = _entry(str(like), params, (*path, key))
    else:
        inherited = dict(control_entry(key) if is_control(key) else presets.get(key, {}))
    if "head" not in inherited | own:
        raise UserError(
            f'"{name}" is not a system{suggest(name, SYSTEMS)}. To define it, give settings.{key} a `like` or a `head`'
        )
    if own.get("head", inherited.get("head")) != inherited.get("head"):
        inherited = {setting: value for setting, value in inherited.items() if setting in Common.model_fields}
    if "inputs" in own:
        inherited.pop("sees", None)
    options = [entry["options"] for entry in (inherited, own) if isinstance(entry.get("options"), dict)]
    return inherited | own | ({"options": options[0] | options[1]} if len(options) == 2 else {})


def _typed(value: Any) -> Any:
    """params.yaml is read as text, and no field says what type an estimator's option has."""
    if isinstance(value, list | dict):
        return (
            [_typed(item) for item in value]
            if isinstance(value, list)
            else {_typed(k): _typed(v) for k, v in value.items()}
        )
    for number in (int, float) if isinstance(value, str) and re.search(r"\d", value) else ():
        with suppress(ValueError):
            return number(value)
    return {"true": True, "false": False, "none": None}.get(str(value).lower(), value)


def _holds_a_list(annotation: Any) -> bool:
    return (get_origin(annotation) or annotation) in (list, tuple, set) or any(map(_holds_a_list, get_args(annotation)))


def _combinations(settings: dict[str, Any], fixed: set[str]) -> Iterator[dict[str, Any]]:
    """A list of values, for a setting that takes one, is a choice to make."""

    def choices(key: str, value: Any) -> list[Any]:
        if key == "options" and isinstance(value, dict):
            return list(_combinations(_typed(value), set()))
        return value if isinstance(value, list) and value and key not in fixed else [value]

    product = itertools.product(*itertools.starmap(choices, settings.items()))
    return (dict(zip(settings, values, strict=True)) for values in itertools.islice(product, MOST_CANDIDATES + 1))


def describe(name: str, params: Params) -> Description:
    within = f"settings.{name.lower()}"
    try:
        entry = _entry(name, params)
    except UserError as error:
        raise unusable([str(error)]) from None
    if str(entry["head"]).startswith("sklearn."):
        entry |= {"head": "estimator", "estimator": entry["head"]}
    known = [*Common.model_fields, "like"]
    try:
        kind = find(str(entry["head"]), HEADS, Head)
        known += kind.model_fields
        is_common = {key for key in Common.model_fields if key not in kind.model_fields}
        common = Common(**{key: value for key, value in entry.items() if key in is_common})
        defaults = params.train.model_dump() | {"recipe": params.recipe}
        own = {key: defaults[key] for key in kind.inherits} | {k: v for k, v in entry.items() if k not in is_common}
        fixed = {*kind.untunable, *(key for key, field in kind.model_fields.items() if _holds_a_list(field.annotation))}
        heads = [head for settings in _combinations(own, fixed) for head in kind(**settings).choices()]
    except ValidationError as error:
        raise unusable(slips(error, known, within)) from None
    except UserError as error:
        raise unusable([f"{within}.head: {error}"]) from None
    if len(heads) > MOST_CANDIDATES:
        raise unusable([f"{within}: its lists make over {MOST_CANDIDATES} combinations; shorten them"])
    text = params.text.model_copy(update=common.model_dump(include=set(TextParams.model_fields), exclude_none=True))
    own_keys = {key.lower() for key in params.settings.get(name.lower(), {})} & is_common
    return Description(name, common, heads, text, own_keys)


def seeds_of(description: Description, params: Params) -> int:
    return description.common.seeds or (params.train.seeds if description.heads[0].is_random else 1)
