"""One small file for each system, with everything that its training depends on.

DVC cannot choose a stage's dependencies by a param, so a `train` stage depends on its plan, and the plan
changes when the system's settings, code, features, labels or folds do.
"""

from collections.abc import Sequence

from cogspeech.corpus.records import Corpus, Recording
from cogspeech.corpus.saved import load_corpus
from cogspeech.features.export import checked_paths
from cogspeech.runtime.code import source_digest
from cogspeech.runtime.files import digest, read_json, remove_all_but, write_json
from cogspeech.settings import Settings
from cogspeech.study import staleness
from cogspeech.study.artifacts import Artifacts
from cogspeech.study.folder import Study
from cogspeech.systems.descriptions import describe, seeds_of
from cogspeech.systems.presets import CONTROLS
from cogspeech.systems.resolve import resolve_systems, scores_cv
from cogspeech.systems.specs import Spec
from cogspeech.training.inputs import inputs_digest
from cogspeech.training.splits import FULL, Split, make_splits


class Plan(Settings):
    spec: Spec | None = None
    left_out: str | None = None  # why there is no spec
    seeds: int = 0
    kept_seeds: int = 0  # those whose weights are saved
    splits: list[Split] = []
    data: str = ""  # this and the next are digests
    code: str = ""

    def recordings(self, corpus: Corpus) -> list[Recording]:
        return _recordings(self.splits, corpus)


def _recordings(splits: Sequence[Split], corpus: Corpus) -> list[Recording]:
    ids = {id for split in splits for id in (*split.train, *split.held_out)}
    return [recording for recording in corpus.recordings if recording.id in ids]


def data_digest(spec: Spec, splits: Sequence[Split], corpus: Corpus, artifacts: Artifacts) -> str:
    """A test label is no part of it."""
    labels = [(r.id, r.speaker, r.target, r.label, r.age, r.sex, r.context) for r in corpus.labelled("train")]
    inputs = [inputs_digest(each, _recordings(splits, corpus), artifacts) for each in spec.with_base]
    return digest([labels, inputs, corpus.synthetic, corpus.is_speech, corpus.audio_choices()])


def code_digest(spec: Spec) -> str:
    """Of all that the stage runs. That is more than a fit's key holds, so the stage may run and fit nothing."""
    heads = [module for each in spec.with_base for module in each.heads()[0].modules()]
    return source_digest(["cogspeech.training.train", *heads])


def load_plan(system: str, artifacts: Artifacts) -> Plan:
    return Plan.model_validate(read_json(artifacts.plan(system)))


def control_names(artifacts: Artifacts) -> list[str]:
    """They depend on the corpus, which decides the covariates."""
    names = sorted(path.stem for path in artifacts.control_plans.glob("*.json"))
    return [*(name for name in CONTROLS if name in names), *(name for name in names if name not in CONTROLS)]


def planned(study: Study) -> dict[str, Plan]:
    return {name: load_plan(name, study.artifacts) for name in (*study.params.systems, *control_names(study.artifacts))}


def made_from(study: Study) -> dict[str, str]:
    return staleness.of_study(study) | staleness.of_code()


def plan_record(system: str, artifacts: Artifacts) -> dict[str, str]:
    return {"its settings, code or inputs": digest(read_json(artifacts.plan(system)))}


def check_trained(system: str, artifacts: Artifacts) -> None:
    what = f"the fits of {system}"
    record = staleness.record_of(artifacts.fits(system), what)
    if not record:
        raise staleness.Stale(what, "there are none yet")
    staleness.compare(what, record, plan_record(system, artifacts))


def write_plans(study: Study) -> None:
    """The stage. It checks its inputs, since `dvc repro --single-item` runs it on whatever is there."""
    params, artifacts = study.params, study.artifacts
    staleness.check_corpus(study, "the corpus")
    corpus = load_corpus(artifacts.corpus)
    resolved = resolve_systems(params, corpus)
    specs = [each for spec in resolved.values() if isinstance(spec, Spec) for each in spec.with_base]
    if staleness.record_of(artifacts.corpus, "the corpus"):
        for name in {name for spec in specs for name in spec.features}:
            checked_paths(name, study)
    splits = make_splits(corpus, params.split)
    write_json(artifacts.splits, [split.model_dump() for split in splits])
    splits = [split for split in splits if split.name == FULL or scores_cv(params, corpus)]
    staleness.begin(artifacts.plans)
    for name, spec in resolved.items():
        plan = Plan(left_out=spec) if isinstance(spec, str) else None
        if isinstance(spec, Spec):
            seeds = seeds_of(describe(name, params), params)
            keeps_one = spec.heads()[0].fine_tunes and not params.train.keep_all_seeds
            plan = Plan(
                spec=spec,
                seeds=seeds,
                kept_seeds=1 if keeps_one else seeds,
                splits=splits,
                data=data_digest(spec, splits, corpus, artifacts),
                code=code_digest(spec),
            )
        write_json(artifacts.plan(name), plan and plan.model_dump(mode="json"))
    remove_all_but(artifacts.plans, [artifacts.plans / staleness.RECORD, *map(artifacts.plan, resolved)])
    remove_all_but(artifacts.control_plans, map(artifacts.plan, resolved))
    staleness.finish(artifacts.plans, made_from(study))
