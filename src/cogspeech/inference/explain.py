"""`cogspeech explain`: what moved one system's output for one recording, as a page."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from cogspeech.corpus.records import Recording
from cogspeech.corpus.saved import load_corpus
from cogspeech.errors import UserError
from cogspeech.evaluation.results import SYNTHETIC
from cogspeech.features.chunks import CHUNK_STEP
from cogspeech.inference import shapley
from cogspeech.inference.cohort import Cohort, with_given
from cogspeech.inference.model import Model, as_cells, not_predicted
from cogspeech.inference.workspace import Workspace
from cogspeech.reporting import pages
from cogspeech.runtime.components import lab_faults
from cogspeech.runtime.parallel import progress
from cogspeech.study.staleness import Stale, check_corpus
from cogspeech.systems.head import VECTOR
from cogspeech.systems.specs import Input
from cogspeech.training.calibration import with_prior
from cogspeech.training.inputs import columns_of, stored, text_of

TITLES = {
    "text": "words",
    "chars": "frame-level characters",
    "image": "spectrogram image",
    "mel": "spectrogram",
    "egemaps": "eGeMAPS",
    "measures": "readable measures",
    "demographics": "age and sex",
    "sex": "sex (1 is female)",
}
FEATURES_SHOWN = 12
TIME_BINS = 100


@dataclass(frozen=True)
class Explanation:
    recording: Recording
    prediction: np.ndarray
    towards: int  # the class whose log-odds are explained: the positive one of two, else the predicted one
    start: float
    end: float
    shares: dict[str, float]  # each input's part of end - start
    words: list[tuple[str, float]]
    features: list[tuple[str, float, float]]  # name, value, attribution
    over_time: dict[str, tuple[np.ndarray | None, np.ndarray, float]]  # picture, attribution, seconds covered


def _by_word(text: str, checkpoint: str, tokens: np.ndarray) -> list[tuple[str, float]]:
    from cogspeech.features.checkpoints import tokenizer

    spans = tokenizer(checkpoint)(text, truncation=True, max_length=len(tokens), return_offsets_mapping=True)
    words = list(re.finditer(r"[\u4e00-\u9fff]|[^\s\u4e00-\u9fff]+", text))
    owners = np.searchsorted([word.end() for word in words], [end for _, end in spans.offset_mapping])
    sums = np.bincount(owners, tokens.sum(1), minlength=len(words))
    return [(word[0], float(total)) for word, total in zip(words, sums, strict=False)]


def _over_time(
    values: dict[str, np.ndarray],
    parts: dict[str, np.ndarray],
    inputs: Mapping[str, Input],
    recording: Recording,
    space: Workspace,
) -> dict[str, tuple[np.ndarray | None, np.ndarray, float]]:
    found: dict[str, tuple[np.ndarray | None, np.ndarray, float]] = {}
    if "image" in parts:
        found["image"] = values["image"][0], parts["image"].sum((0, 1)), recording.audio.duration_s
    if "mel" in parts:
        mel = stored(inputs["mel"], recording, space.artifacts)
        frames = np.zeros(len(mel["mel"]))
        for index, chunk in enumerate(parts["mel"].sum(2)):  # a short chunk repeats its frames
            start = index * CHUNK_STEP
            np.add.at(frames, start + np.arange(len(chunk)) % min(len(chunk), len(frames) - start), chunk)
        found["mel"] = mel["mel"].T, frames, recording.audio.duration_s
    if "chars" in parts:
        found["chars"] = (
            None,
            parts["chars"].sum(1),
            len(parts["chars"]) * stored(inputs["chars"], recording, space.artifacts).attrs["frame_s"],
        )
    return found


def find_recording(model: Model, target: str, given: dict[str, Any]) -> Cohort:
    """A file, or the id of one of the study's recordings."""
    study = model.study
    if not Path(target).is_file() and study and study.artifacts.corpus.is_dir():
        for known in load_corpus(study.artifacts.corpus).recordings:
            if known.id == target:
                check_corpus(study, "the corpus")
                audio = replace(known.audio, path=str(study.corpus_root / known.audio.path))
                return with_given(replace(known, audio=audio), as_cells(given), model.cards, model.store)
    if not Path(target).is_file():
        raise UserError(f'"{target}" is neither a file nor the id of a recording in this study.')
    return model.gather([Path(target)], given)


def explain(model: Model, cohort: Cohort, tables: Mapping[str, str] | None = None) -> Explanation:
    if len(model.members) > 1:
        members = ", ".join(member.card.spec.system for member in model.members)
        raise UserError(f"{model.name} is an ensemble. Explain one of its members: {members}.")
    for name, why in model.older.items():
        raise Stale(f"{name}'s model", why)
    if len(cohort.recordings) > 1:
        raise UserError("explain takes one recording.")
    system, spec = model.members[0], model.card.spec
    if "counts" in spec.slots:
        raise UserError(f"{model.name} counts words, and cannot be explained.")
    with model.workspace(cohort, tables) as space:
        predictions = model.run(space)
        if cohort.faults:
            raise not_predicted(cohort)
        (recording,) = cohort.recordings
        values: dict[str, np.ndarray] = {}
        for card in reversed(model.cards):
            values |= space.examples(card.spec, card.columns, embedded=False)[recording.id].values
        values.pop("rows", None)
        towards = 1 if len(spec.classes) == 2 else int(predictions[0].argmax())
        if spec.heads()[0].uses_torch:
            from cogspeech.inference.attribution import attribute

            with progress("integrated gradients (minutes on a CPU)"):
                attribution = attribute(system, values, towards)
            parts, start, end = attribution.by_input, attribution.start, attribution.end
        else:
            with lab_faults():
                part, start, end = shapley.attribute(system.fits, system.calibrations, values[VECTOR], towards)
            parts = {VECTOR: part}

        inputs = {each.name: (card, each) for card in model.cards for each in card.spec.inputs if each.slot in parts}
        features: list[tuple[str, float, float]] = []
        shares, taken = {}, 0
        for name, (card, each) in inputs.items():
            columns = card.columns.get(name) or columns_of(card.spec, recording, space.artifacts).get(name, [])
            own = slice(taken, taken := taken + len(columns)) if each.slot == VECTOR else slice(None)
            shares[name] = float(parts[each.slot][own].sum(dtype=float))
            if columns and not each.encoder:
                titles = [TITLES.get(column, column) for column in columns]
                features += zip(titles, values[each.slot][own].tolist(), parts[each.slot][own].tolist(), strict=True)
        by_slot = {each.slot: each for _, each in inputs.values()}
        text = text_of(spec, by_slot["text"], recording, space.artifacts) if "text" in parts else ""
        return Explanation(
            recording,
            predictions[0],
            towards,
            start,
            end,
            shares,
            words=_by_word(text, by_slot["text"].encoder or "", parts["text"]) if text else [],
            features=sorted(features, key=lambda row: -abs(row[2])),
            over_time=_over_time(values, parts, by_slot, recording, space),
        )


def _colours(values: Sequence[float]) -> list[str]:
    return [pages.ORANGE if value > 0 else pages.BLUE for value in values]


def _bars(labels: Sequence[str], values: Sequence[float], unit: str) -> Figure:
    figure = pages.new_figure(0.26 * len(labels) + 0.6)
    axes = figure.add_subplot(xlabel=unit)
    axes.barh(labels[::-1], values[::-1], color=_colours(values[::-1]))
    axes.axvline(0, color=pages.GREY, linewidth=0.8)
    return figure


def _timeline(picture: np.ndarray | None, values: np.ndarray, seconds: float, unit: str) -> Figure:
    figure = pages.new_figure(1.7 if picture is None else 3.2)
    *above, axes = figure.subplots(1 + (picture is not None), sharex=True, squeeze=False)[:, 0]
    for top in above:
        top.imshow(picture, origin="lower", aspect="auto", cmap="gray_r", extent=(0, seconds, 0, 1))
        top.set(yticks=[], ylabel="frequency (Mel)")
    edges = np.unique(np.linspace(0, len(values), TIME_BINS + 1).astype(int))
    sums, times = np.add.reduceat(values, edges[:-1]), edges * seconds / len(values)
    axes.bar(times[:-1], sums, np.diff(times), align="edge", color=_colours(sums.tolist()))
    axes.set(xlim=(0, seconds), xlabel="seconds", ylabel=unit)
    return figure


def page(model: Model, found: Explanation) -> str:
    spec = model.card.spec
    unit = "log-odds" if spec.classes else spec.target
    whole = sum(map(abs, found.shares.values())) or 1
    strongest = max((abs(value) for _, value in found.words), default=0) or 1
    features = found.features[:FEATURES_SHOWN]
    best = found.prediction.argmax()
    return pages.render(
        "explanation.html",
        found=found,
        system=spec.system,
        synthetic=SYNTHETIC if model.card.synthetic else "",
        answer=f"{spec.classes[best]} (probability {with_prior(found.prediction, model.card.prior)[best]:.2f})"
        if spec.classes
        else f"{spec.target} {found.prediction[0]:.1f}",
        direction=spec.classes[found.towards] if spec.classes else f"a higher {spec.target}",
        unit=unit,
        seen=model.seen_in_training(Cohort([found.recording]))[0],
        total=sum(found.shares.values()),
        shares=_bars(
            [f"{TITLES.get(n, n)} ({abs(v) / whole:.0%})" for n, v in found.shares.items()],
            list(found.shares.values()),
            unit,
        ),
        words=[
            (word, value, f"{_colours([value])[0]}{round(170 * abs(value) / strongest):02x}")
            for word, value in found.words
        ],
        timelines={TITLES[name]: _timeline(*series, unit) for name, series in found.over_time.items()},
        features=features
        and _bars([f"{name} = {value:.3g}" for name, value, _ in features], [row[2] for row in features], unit),
    )
