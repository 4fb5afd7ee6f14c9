from cogspeech.corpus.saved import load_corpus
from cogspeech.errors import reported
from cogspeech.features.plans import write_feature_plans
from cogspeech.study.folder import Study
from cogspeech.systems.resolve import resolve_systems

with reported():
    study = Study.here()
    corpus = load_corpus(study.artifacts.corpus)
    resolve_systems(study.params, corpus)
    write_feature_plans(study, corpus)
    (study.artifacts.root / "fits").mkdir(exist_ok=True)  # for a study with no system, which only extracts
