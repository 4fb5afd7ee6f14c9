"""One small file for each system with everything that its training depends on.

DVC cannot choose a stage's dependencies by a param, so a `train` stage depends on its plan, and the plan
changes exactly when the system's settings, features, labels or folds do.
"""

from cogspeech.corpus.records import Corpus
from cogspeech.features.export import checked_paths
from cogspeech.runtime.store import digest
from cogspeech.study import staleness
from cogspeech.study.folder import Artifacts, Study, read_json, write_json
from cogspeech.study.params import Params, Section
from cogspeech.systems.presets import TRAINED
from cogspeech.systems.specs import Spec, resolve_systems, scores_cv, seeds_of
from cogspeech.training.inputs import inputs_digest
from cogspeech.training.splits import FULL, Part, load_parts, make_parts


class Plan(Section):
    spec: Spec | None = None  # None for a system that is not chosen, or is left out
    left_out: str | None = None
    seeds: int = 0
    kept_seeds: int = 0  # those whose weights are saved
    parts: list[Part] = []
    labels: str = ""  # this and the next are digests
    inputs: str = ""

    @property
    def ids(self) -> list[str]:
        return sorted({id for part in self.parts for id in (*part.train, *part.held_out)})


def labels_digest(corpus: Corpus) -> str:
    """A test label is no part of it."""
    return digest([(r.id, r.speaker, r.target) for r in corpus.labelled("train")])


def load_plan(system: str, artifacts: Artifacts) -> Plan:
    return Plan.model_validate(read_json(artifacts.plan(system)))


def made_from(params: Params, artifacts: Artifacts) -> dict[str, str]:
    return staleness.of_params(
        params, [name for name in Params.model_fields if name != "ensembles"]
    ) | staleness.of_corpus(artifacts)


def check_inputs(study: Study, corpus: Corpus) -> None:
    """For a stage that is run alone, with `dvc repro --single-item`."""
    staleness.check_corpus(study, "the corpus")
    if staleness.record_of(study.artifacts.corpus, "the corpus"):
        specs = [spec for spec in resolve_systems(study.params, corpus).values() if isinstance(spec, Spec)]
        for name in {name for spec in specs for name in spec.features}:
            checked_paths(name, study)
        if load_parts(study.artifacts.splits) != make_parts(corpus, study.params.split):
            raise staleness.Stale("the folds", "params.yaml (split) or the labels changed after they were made")


def check_trained(system: str, artifacts: Artifacts) -> None:
    what = f"the fits of {system}"
    staleness.compare(what, staleness.record_of(artifacts.fits(system), what), plan_record(system, artifacts))


def plan_record(system: str, artifacts: Artifacts) -> dict[str, str]:
    return {"its settings or inputs": digest(read_json(artifacts.plan(system)))}


def write_plans(params: Params, corpus: Corpus, artifacts: Artifacts) -> None:
    staleness.begin(artifacts.plans)
    parts = load_parts(artifacts.splits)
    parts = [part for part in parts if part.name == FULL or scores_cv(params, corpus)]
    ids = set(Plan(parts=parts).ids)
    recordings = [recording for recording in corpus.recordings if recording.id in ids]
    resolved = resolve_systems(params, corpus)
    for name in TRAINED:
        spec = resolved.get(name)
        if isinstance(spec, Spec):
            seeds = seeds_of(name, params)
            plan = Plan(
                spec=spec,
                seeds=seeds,
                kept_seeds=1 if spec.recipe == "paper" and not params.train.keep_all_seeds else seeds,
                parts=parts,
                labels=labels_digest(corpus),
                inputs=inputs_digest(spec, recordings, artifacts),
            )
        else:
            plan = Plan(left_out=spec)
        write_json(artifacts.plan(name), plan.model_dump(mode="json"))
    staleness.finish(artifacts.plans, made_from(params, artifacts))
