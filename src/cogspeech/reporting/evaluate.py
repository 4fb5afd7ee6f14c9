"""The `evaluate` stage."""

from cogspeech.corpus.saved import load_corpus
from cogspeech.errors import counted
from cogspeech.evaluation.findings import score_part
from cogspeech.evaluation.results import Results
from cogspeech.evaluation.scored import gather, to_feature
from cogspeech.features.files import encode
from cogspeech.reporting import provenance, tables
from cogspeech.reporting.curves import write_plots
from cogspeech.runtime.files import digest, write_atomically, write_json, write_text
from cogspeech.study import staleness
from cogspeech.study.folder import Study
from cogspeech.systems.presets import CONTROLS
from cogspeech.systems.resolve import scores_cv, scores_test
from cogspeech.training.plans import check_trained, load_plan, made_from


def evaluate(study: Study) -> Results:
    params, artifacts, metrics = study.params, study.artifacts, study.metrics
    now = made_from(study)
    staleness.check_corpus(study, "the corpus")
    staleness.compare("the plans", staleness.record_of(artifacts.plans, "the plans"), now)
    corpus = load_corpus(artifacts.corpus)
    every_plan = {name: load_plan(name, artifacts) for name in (*params.systems, *CONTROLS)}
    plans = {name: plan for name, plan in every_plan.items() if plan.spec}
    for name in plans:
        check_trained(name, artifacts)
    left_out = {name: plan.left_out for name, plan in every_plan.items() if plan.left_out}
    ensembles = {name: list(map(params.spelt, members)) for name, members in params.ensembles.items()}
    ensembles = {name: members for name, members in ensembles.items() if set(members) <= set(plans)}
    left_out |= {name: "a member is left out" for name in params.ensembles if name not in ensembles}

    splits = {"cv": "train"} if plans and scores_cv(params, corpus) else {}
    splits |= {"test": "test"} if plans and scores_test(params, corpus) else {}
    parts = {part: gather(part, plans, ensembles, corpus, artifacts) for part in splits}
    in_use = {recording.id for split in ("train", *splits.values()) for recording in corpus.labelled(split)}
    systems = {name: provenance.describe_system(plan, corpus, artifacts, in_use) for name, plan in plans.items()}
    systems |= {name: {"sees": f"the mean of {', '.join(members)}"} for name, members in ensembles.items()}
    doubts = provenance.doubtful_transcripts(params, corpus, artifacts)
    counts = [f"{doubt}: {counted(len(ids), 'recording')}." for doubt, ids in doubts.items()]
    results = Results(
        recipe=params.recipe,
        target=corpus.target,
        classes=corpus.classes,
        synthetic=corpus.synthetic,
        layout=corpus.layout,
        split=params.split.model_dump(),
        parts={part: score_part(scored, corpus.labelled(splits[part])) for part, scored in parts.items()},
        systems=systems,
        versions=provenance.versions(),
        notes=provenance.notes(params, corpus, left_out, systems, artifacts) + counts,
        made_from=now,
    )

    scores: dict[str, dict[str, dict[str, float]]] = {}
    for name, part in results.parts.items():
        for system, row in part.rows.items():
            scores.setdefault(system, {})[name] = {metric: score.mean for metric, score in row.scores.items()}
    saved = results.model_dump(mode="json")
    write_json(metrics / "scores.json", scores)
    write_text(metrics / "results.md", tables.markdown(results))
    write_text(metrics / "results.tex", tables.latex(results))
    write_plots(metrics / "plots", plans, parts, corpus.classes, artifacts)
    write_atomically(artifacts.scored, encode(to_feature(parts, corpus, doubts), digest(saved)))
    write_json(metrics / "results.json", saved)  # last, so that it vouches for the rest
    return results
