"""Score a saved model on a new, labelled corpus, beside controls that are cross-validated in that corpus."""

from dataclasses import replace

import numpy as np

from cogspeech.corpus.records import Corpus
from cogspeech.corpus.validate import too_few_speakers
from cogspeech.errors import counted
from cogspeech.evaluation.findings import score_part
from cogspeech.evaluation.in_memory import cross_validated
from cogspeech.evaluation.metrics import Clinic
from cogspeech.evaluation.results import Results
from cogspeech.evaluation.scored import Scored
from cogspeech.features.extractors import feature_specs
from cogspeech.inference.cohort import Cohort
from cogspeech.inference.model import Model
from cogspeech.inference.workspace import Workspace
from cogspeech.study.params import Params
from cogspeech.systems.resolve import resolve_controls
from cogspeech.systems.specs import Spec
from cogspeech.training.inputs import transcript_of


def _params_like(spec: Spec) -> Params:
    """The defaults, with the model's recogniser and text source."""
    own = {"transcript": spec.features[name].settings} if (name := transcript_of(spec)) else {}
    return Params.model_validate(own | {"text": {"source": spec.text.source} if spec.text else {}})


def _control_runs(corpus: Corpus, params: Params, space: Workspace) -> dict[str, np.ndarray]:
    specs = [
        spec for spec in resolve_controls(params, corpus, feature_specs(params)).values() if isinstance(spec, Spec)
    ]
    examples = {spec.system: (spec.heads(), list(space.examples(spec).values())) for spec in specs}
    whole = {name: pair for name, pair in examples.items() if len(pair[1]) == len(corpus.recordings)}
    return cross_validated(corpus, params, whole).by_recording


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
    prior = None if model.card.prior is None else np.tile(model.card.prior, (1, len(kept), 1))
    return Results(
        recipe=spec.heads()[0].describe().get("recipe", spec.head),
        target=spec.target,
        classes=spec.classes,
        synthetic=model.card.synthetic,
        parts={"new": score_part(Scored.of(recordings, spec.outputs, runs, prior=prior, clinic=Clinic()), recordings)}
        if kept
        else {},
        systems={model.name: {"text": spec.text and spec.text.model_dump()}},
        notes=notes,
    )
