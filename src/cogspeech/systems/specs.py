"""Params and a corpus resolve to one specification for each system, or to the reason why it cannot run."""

from dataclasses import replace
from typing import Any

from cogspeech.corpus.records import Corpus
from cogspeech.corpus.tables import column_name
from cogspeech.corpus.validate import too_few_speakers
from cogspeech.errors import counted, listing
from cogspeech.features.extractors import check_recogniser, is_whisper, settings_of, unrecognised_languages
from cogspeech.runtime import hub
from cogspeech.study.params import Params, Recipe, Section, SystemParams, TextParams, suggest
from cogspeech.systems.presets import CONTROLS, PAPER, QUICK, SYSTEMS, TRAINED, Schedule

ENCODER_PARAMS = {"text": "text.model", "image": "encoders.image", "mel": "encoders.acoustic_{recipe}"}
FEATURE_OF = {
    **dict.fromkeys(["text", "counts", "chars", "measures"], "transcript"),
    **dict.fromkeys(["mel", "silence"], "mel"),
    "image": "image",
    "egemaps": "egemaps",
}
CHARACTER_LIMITS = {"words_chars": 3000, "swin_bert": 1024}
IMAGE_FRAMES = 9  # the deltas need as many
SCHEDULE_KEYS = ("epochs", "lr", "batch_size")


class Text(Section):
    source: str
    pauses: bool


class Spec(Section):
    """All that decides what a system computes. A saved model keeps it, and never reads params.yaml."""

    system: str
    family: str
    recipe: Recipe | None  # None for a linear model, which is the same under both
    target: str
    classes: list[str]
    inputs: list[str]
    features: dict[str, dict[str, Any]]  # each extractor's settings
    encoders: dict[str, str]  # input -> resolved checkpoint
    text: Text | None
    demographics: list[str]
    character_limit: int | None
    base: str | None  # the trained system whose features are the input "rows"
    schedule: Schedule | None
    c: float | None
    shortcut: bool = False  # a linear model on eGeMAPS is added to the fusion layer's output

    @property
    def outputs(self) -> int:
        return len(self.classes) or 1

    def encoder_param(self, name: str) -> str:
        return ENCODER_PARAMS[name].format(recipe=self.recipe)


def usable_demographics(corpus: Corpus) -> list[str]:
    """Those known for at least half of each split. The target is never an input."""
    splits = (corpus.labelled("train"), [r for r in corpus.recordings if r.split == "test"])
    return [
        column
        for column in ("age", "sex")
        if column != column_name(corpus.target)
        and all(2 * sum(getattr(r, column) is not None for r in split) >= len(split) for split in splits)
    ]


def _own(name: str, params: Params) -> SystemParams:
    return params.settings.get(name, SystemParams())


def _text(name: str, params: Params) -> TextParams:
    overrides = _own(name, params).model_dump(include=set(TextParams.model_fields), exclude_none=True)
    return params.text.model_copy(update=overrides)


def seeds_of(name: str, params: Params) -> int:
    return 1 if TRAINED[name].family == "linear" else _own(name, params).seeds or params.train.seeds


def _has_shortcut(name: str) -> bool:
    return TRAINED[name].family == "fusion" and "egemaps" in TRAINED[name].inputs


def make_spec(name: str, params: Params, corpus: Corpus) -> Spec:
    system, own, text = TRAINED[name], _own(name, params), _text(name, params)
    is_linear = system.family == "linear"
    inputs = [*system.inputs, *["chars"] * bool(own.chars)]
    demographics = usable_demographics(corpus) if "demographics" in inputs and own.demographics is not False else []
    inputs = [i for i in inputs if i != "demographics" or demographics]
    base = None
    if name == "swin_bert" and params.recipe == "paper":
        base = "acoustic_demographics" if demographics else "acoustic"
        inputs = [*(i for i in inputs if i not in ("mel", "demographics")), "rows"]

    manual = ("text", "counts") if text.source == "manual" else ()
    features = sorted({FEATURE_OF[i] for i in inputs if i in FEATURE_OF and i not in manual})
    checkpoints = {
        "text": text.model,
        "image": params.encoders.image,
        "mel": getattr(params.encoders, f"acoustic_{params.recipe}"),
    }
    schedule = None
    if not is_linear:
        overrides = {key: value for key in SCHEDULE_KEYS if (value := getattr(own, key) or getattr(params.train, key))}
        schedule = replace(QUICK if params.recipe == "quick" else PAPER[system.family], **overrides)
    return Spec(
        system=name,
        family=system.family,
        recipe=None if is_linear else params.recipe,
        target=corpus.target,
        classes=corpus.classes,
        inputs=inputs,
        features={feature: settings_of(feature, params) for feature in features},
        encoders={
            i: hub.resolve(checkpoints[i], ENCODER_PARAMS[i].format(recipe=params.recipe))
            for i in inputs
            if i in checkpoints
        },
        text=Text(source=text.source, pauses=text.pauses and not is_linear) if {"text", "counts"} & {*inputs} else None,
        demographics=demographics,
        character_limit=CHARACTER_LIMITS[name] if "chars" in inputs else None,
        base=base,
        schedule=schedule,
        c=(own.c or 1.0) if is_linear else None,
        shortcut=_has_shortcut(name) and params.recipe == "paper" and own.shortcut is not False,
    )


def _text_fault(spec: Spec, corpus: Corpus) -> str | None:
    if spec.text and spec.text.source == "manual":
        if spec.text.pauses:
            return 'pause marks come from the recogniser\'s word times, so they need text.source "asr"'
        needed = [r for r in corpus.recordings if r.target is not None or r.split == "test"]
        if lacking := [recording.id for recording in needed if recording.transcript is None]:
            return (
                f'text.source is "manual", but there is no transcript for {counted(len(lacking), "recording")} '
                "(`cogspeech check` shows which)"
            )
    audios = {recording.id: recording.audio for recording in corpus.recordings}
    if "transcript" in spec.features and (languages := unrecognised_languages(spec.features["transcript"], audios)):
        return (
            f"the recogniser does not know the corpus's language ({', '.join(languages)}); set transcript.model "
            "to one that does, such as openai/whisper-base, and text.model to a multilingual encoder"
        )
    return None


def why_left_out(spec: Spec, corpus: Corpus) -> str | None:
    if not corpus.labelled("train"):
        return "the corpus has no labels"
    if spec.system.endswith("_demographics") and not spec.demographics:
        return "the corpus has no age or sex to use"
    if "silence" in spec.inputs and 2 * sum(r.audio.has_pause for r in corpus.recordings) < len(corpus.recordings):
        return "most recordings have no pause in which the room is heard"
    if "chars" in spec.inputs and is_whisper(spec.features["transcript"]):
        return "it needs frame-level characters, and Whisper has none"
    return _text_fault(spec, corpus) if spec.system in CONTROLS else None


def _allowed_settings(name: str) -> set[str]:
    system = SYSTEMS[name]
    allowed = {"c"} if system.family == "linear" else {"seeds", *SCHEDULE_KEYS}
    allowed |= set(TextParams.model_fields) if "text" in system.inputs else set()
    allowed |= {"shortcut"} if _has_shortcut(name) else set()
    return allowed | ({"chars", "demographics"} if name == "swin_bert" else set())


def check_names(params: Params) -> None:
    named = {"systems": params.systems, "settings": params.settings}
    faults = [
        f'{key}: "{name}" is not a system{suggest(name, SYSTEMS)}'
        for key, names in named.items()
        for name in names
        if name not in SYSTEMS
    ]
    for name, own in params.settings.items():
        unused = set(own.model_dump(exclude_none=True)) - _allowed_settings(name) if name in SYSTEMS else set()
        faults += [f"settings.{name}.{key}: {name} has no such setting" for key in sorted(unused)]
    for name, members in params.ensembles.items():
        faults += [f'ensembles.{name} needs "{m}", which is not in systems' for m in members if m not in params.systems]
        if name in SYSTEMS or name.startswith("control") or len(set(members)) < 2:
            faults.append(f"ensembles.{name}: an ensemble needs a name of its own and at least two systems")
    if faults:
        raise listing("params.yaml cannot be used", faults, f"The systems are: {', '.join(SYSTEMS)}.")


def resolve_systems(params: Params, corpus: Corpus) -> dict[str, Spec | str]:
    """Each chosen system and each control, with its spec or why it is left out. Raises on any fault."""
    check_names(params)
    check_recogniser(settings_of("transcript", params))
    specs = {name: make_spec(name, params, corpus) for name in (*params.systems, *CONTROLS)}
    resolved = {name: why_left_out(spec, corpus) or spec for name, spec in specs.items()}
    faults = too_few_speakers(corpus.recordings, corpus.classes, params.split.folds)
    image = params.image
    if short := sum(r.audio.duration_s * image.sample_rate < (IMAGE_FRAMES - 1) * image.hop for r in corpus.recordings):
        faults.append(f"image.hop leaves under {IMAGE_FRAMES} frames of {counted(short, 'recording')}; lower it")
    stopped: dict[str, list[str]] = {}
    for name, spec in resolved.items():
        if isinstance(spec, str):
            continue
        if spec.base and spec.base not in specs:
            fault: str | None = f"under the paper recipe it is built on {spec.base}; add that to systems"
        elif spec.base and seeds_of(spec.base, params) < seeds_of(name, params):
            fault = f"it needs {spec.base} to have at least as many seeds"
        else:
            fault = _text_fault(spec, corpus)
        if fault:
            stopped.setdefault(fault, []).append(name)
    faults += [f"{', '.join(names)}: {fault}" for fault, names in stopped.items()]
    if params.evaluate.cv is False and not scores_test(params, corpus):
        faults.append("evaluate.cv is false and no test set is scored, so there would be no result")
    if faults:
        rest = [name for name in params.systems if not any(name in names for names in stopped.values())]
        remedy = f"Change that, or run the others: systems: [{', '.join(rest)}]" if stopped else "See docs/params.md."
        raise listing("params.yaml does not fit this corpus", faults, remedy)
    return resolved


def scores_test(params: Params, corpus: Corpus) -> bool:
    asked = params.recipe == "paper" if params.evaluate.test is None else params.evaluate.test
    return asked and bool(corpus.labelled("test"))


def scores_cv(params: Params, corpus: Corpus) -> bool:
    if params.evaluate.cv is None:
        return params.recipe == "quick" or not scores_test(params, corpus)
    return params.evaluate.cv
