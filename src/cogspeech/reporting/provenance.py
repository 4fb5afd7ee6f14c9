"""What a reader of the scores must know about how they came about."""

from collections import Counter
from collections.abc import Iterator, Mapping
from statistics import median
from typing import Any

from cogspeech import __version__
from cogspeech.corpus.records import Corpus, Recording
from cogspeech.errors import counted
from cogspeech.features.feature import Feature
from cogspeech.features.files import feature_path, read_feature
from cogspeech.features.text import tokens
from cogspeech.runtime import hub
from cogspeech.runtime.store import library_version
from cogspeech.study.folder import Artifacts
from cogspeech.study.params import Params
from cogspeech.systems.presets import TRAINED
from cogspeech.systems.specs import scores_test
from cogspeech.training.fits import Fit
from cogspeech.training.inputs import few_words_a_minute, words_a_minute
from cogspeech.training.plans import Plan

LIBRARIES = ("torch", "transformers", "librosa", "opensmile", "scikit-learn")
FEW_WORDS = 5
ENGLISH_ENCODERS = ("google-bert/bert-base-uncased", "google-bert/bert-base-cased", "FacebookAI/roberta-base")


def versions() -> dict[str, str]:
    return {"cogspeech": __version__} | {name: library_version(name) for name in LIBRARIES}


def _full_fit(plan: Plan, artifacts: Artifacts) -> Feature:
    return read_feature(Fit(plan, plan.parts[-1], 0, artifacts).path())


def _by_class(recordings: list[Recording], corpus: Corpus) -> dict[str, int]:
    names = (corpus.classes[int(r.target)] if corpus.classes and r.target is not None else "all" for r in recordings)
    return dict.fromkeys(corpus.classes, 0) | Counter(names)


def describe_system(plan: Plan, corpus: Corpus, artifacts: Artifacts, scored_ids: set[str]) -> dict[str, Any]:
    spec, fit = plan.spec, _full_fit(plan, artifacts)
    assert spec
    cut = fit.json("cut")
    limits = {"text": "512 tokens", "chars": f"{spec.character_limit} characters"}
    applying = [limits[name] for name in spec.inputs if name in limits] + ["32 chunks"] * (spec.system == "swin_bert")
    models = spec.encoders | {name: s["model"] for name, s in spec.features.items() if "model" in s}
    return {
        "sees": TRAINED[spec.system].sees,
        "recipe": spec.recipe,
        "inputs": spec.inputs,
        "text": spec.text and spec.text.model_dump(),
        "demographics": spec.demographics,
        "built_on": spec.base,
        "models": {name: hub.public_name(model) for name, model in models.items()},
        "schedule": spec.schedule and vars(spec.schedule),
        "seeds": plan.seeds,
        "device": fit.attrs["device"],
        "cut": {
            limit: _by_class(
                [r for r in corpus.recordings if r.id in scored_ids and limit in cut.get(r.id, [])], corpus
            )
            for limit in applying
        },
    }


def _system_notes(systems: Mapping[str, dict[str, Any]], corpus: Corpus) -> Iterator[str]:
    cuts: dict[str, list[str]] = {}
    for name, about in systems.items():
        for limit, counts in about.get("cut", {}).items():
            if any(counts.values()):
                told = ", ".join(f"{label} {count}" for label, count in counts.items())
                cuts.setdefault(f"Recordings cut at {limit}: {told}", []).append(name)
    yield from (f"{told} ({', '.join(names)})." for told, names in cuts.items())
    if "swin_bert" in systems and not systems["swin_bert"]["demographics"]:
        yield "swin_bert ran without age and sex."
    used = {column for about in systems.values() for column in about.get("demographics", [])}
    if len(used) == 1:
        yield f"Of age and sex, only {min(used)} is an input."
    for column in sorted(used):
        if lacking := sum(getattr(r, column) is None for r in corpus.recordings if r.target is not None):
            yield f"With no {column}, and given the training mean in its place: {counted(lacking, 'recording')}."
    encoders = {about.get("models", {}).get("text", "").partition("@")[0] for about in systems.values()}
    if encoders & set(ENGLISH_ENCODERS) and any(r.audio.language != "en" for r in corpus.recordings):
        yield "The text encoder knows only English, and the corpus is not all English. See text.model."


def _word_counts(corpus: Corpus, artifacts: Artifacts) -> list[int]:
    paths = (feature_path(artifacts.features("transcript"), recording.id) for recording in corpus.recordings)
    return [len(tokens(" ".join(read_feature(path)["words"]))) for path in paths if path.exists()]


def doubtful_transcripts(corpus: Corpus, artifacts: Artifacts) -> dict[str, list[str]]:
    """The ids for each doubt. They stay out of metrics/, which only counts them."""
    rates = words_a_minute(corpus.recordings, artifacts)
    limit = few_words_a_minute(rates.values()) if corpus.is_speech else 0
    folder = artifacts.features("transcript")
    doubts = {
        "Almost no words were recognised, though there is speech": [id for id, rate in rates.items() if rate < limit],
        "Whisper looped, so words may be missing": [
            id for id in rates if read_feature(feature_path(folder, id)).attrs.get("looped")
        ],
    }
    return {doubt: ids for doubt, ids in doubts.items() if ids}


def notes(
    params: Params,
    corpus: Corpus,
    left_out: Mapping[str, str],
    systems: Mapping[str, dict[str, Any]],
    artifacts: Artifacts,
) -> list[str]:
    found = []
    if corpus.labelled("test") and not scores_test(params, corpus):
        found.append(
            f"The test set ({counted(len(corpus.labelled('test')), 'recording')}) is held back. "
            "Set evaluate.test to true once your choices are final."
        )
    elif not corpus.labelled("test") and any(recording.split == "test" for recording in corpus.recordings):
        found.append("The test set has no labels. Its predictions are in artifacts/fits/*/test_predictions.csv.")
    elif params.evaluate.test and not corpus.labelled("test"):
        found.append("evaluate.test is true, but the corpus has no test set.")
    for reason in dict.fromkeys(left_out.values()):
        found.append(f"Left out, since {reason}: {', '.join(name for name in left_out if left_out[name] == reason)}.")
    words = _word_counts(corpus, artifacts)
    if words and median(words) < FEW_WORDS:
        found.append(
            f"The recogniser's transcripts are nearly empty: {sum(count < FEW_WORDS for count in words)} of "
            f"{len(words)} have under {FEW_WORDS} words. Systems that read them have little to go on."
        )
    return [*found, *_system_notes(systems, corpus), *corpus.notes]
