"""Score a saved model on a new, labelled corpus, beside controls that are cross-validated in that corpus."""

from dataclasses import replace

import numpy as np

from cogspeech.corpus.records import Corpus
from cogspeech.corpus.validate import too_few_speakers
from cogspeech.errors import counted
from cogspeech.evaluation.findings import score_part
from cogspeech.evaluation.results import Results
from cogspeech.evaluation.scored import Scored, shown_name
from cogspeech.inference.cohort import Cohort
from cogspeech.inference.model import Model
from cogspeech.inference.workspace import Workspace
from cogspeech.study.folder import default_params
from cogspeech.study.params import Params, TranscriptParams
from cogspeech.systems.linear import fit_linear
from cogspeech.systems.presets import CONTROLS
from cogspeech.systems.specs import Spec, make_spec, why_left_out
from cogspeech.training.splits import FULL, make_parts


def _params_like(spec: Spec) -> Params:
    """The defaults, with the model's recogniser and text source."""
    params = default_params()
    transcript = TranscriptParams(**spec.features.get("transcript", params.transcript.model_dump()))
    text = params.text.model_copy(update={"source": spec.text.source} if spec.text else {})
    return params.model_copy(update={"transcript": transcript, "text": text})


def _control_runs(corpus: Corpus, params: Params, space: Workspace) -> dict[str, np.ndarray]:
    position = {recording.id: index for index, recording in enumerate(corpus.recordings)}
    targets = np.array([recording.target for recording in corpus.recordings])
    runs = {}
    for name in CONTROLS:
        spec = make_spec(name, params, corpus)
        examples = {} if why_left_out(spec, corpus) else space.examples(spec, embedded=False)
        if len(examples) < len(position):
            continue
        run = np.empty((len(position), spec.outputs))
        for part in (part for part in make_parts(corpus, params.split) if part.name != FULL):
            train, held_out = ([examples[id] for id in ids] for ids in (part.train, part.held_out))
            predicted = fit_linear(spec, train, targets[[position[id] for id in part.train]], held_out)[1]
            run[[position[id] for id in part.held_out]] = predicted
        runs[shown_name(name, spec.outputs)] = run[None, None]
    return runs


def score_cohort(model: Model, rows: np.ndarray, space: Workspace) -> Results | None:
    """None if the recordings have no labels."""
    cohort, spec, params = space.cohort, model.card.spec, _params_like(model.card.spec)
    if not any(r.target is not None or (r.label and spec.classes) for r in cohort.recordings):
        return None
    seen = model.seen_in_training(cohort)
    heard = {recording.speaker for recording, flag in zip(cohort.recordings, seen, strict=True) if flag}
    waiting = {
        recording.speaker for recording, flag in zip(cohort.recordings, model.held_back(cohort), strict=True) if flag
    }
    kept = [i for i, r in enumerate(cohort.recordings) if r.target is not None and r.speaker not in heard | waiting]
    recordings = [replace(cohort.recordings[index], split="train") for index in kept]

    notes = list(cohort.notes)
    if heard:
        known = sum(recording.speaker in heard for recording in cohort.recordings)
        notes.append(
            f"Not scored, since the model was trained on them or their speakers: {counted(known, 'recording')}."
        )
    if held := sum(recording.speaker in waiting - heard for recording in cohort.recordings):
        notes.append(
            f"Not scored, since they are the test set, which is held back: {counted(held, 'recording')}. "
            "Set evaluate.test to true in the study once your choices are final."
        )
    if unknown := sum(recording.target is None for recording in cohort.recordings):
        notes.append(f"Not scored, for a missing label or one that the model lacks: {counted(unknown, 'recording')}.")
    runs = {model.name: rows[kept][None, None]}
    if kept and too_few_speakers(recordings, spec.classes, params.split.folds):
        notes.append(f"Too few speakers to cross-validate the controls in {params.split.folds} folds.")
    elif kept:
        corpus = Corpus(recordings, target=spec.target, classes=spec.classes)
        runs |= _control_runs(corpus, params, replace(space, cohort=Cohort(recordings)))
        notes.append("The controls are cross-validated within these recordings.")
    return Results(
        recipe=spec.recipe or "linear",
        target=spec.target,
        classes=spec.classes,
        synthetic=model.card.synthetic,
        parts={"new": score_part(Scored.of(recordings, spec.outputs, runs), recordings)} if kept else {},
        systems={model.name: {"text": spec.text and spec.text.model_dump()}},
        notes=notes,
    )
